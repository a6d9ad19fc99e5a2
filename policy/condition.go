package policy

import (
	"slices"

	"github.com/awda/awda/shop"
)

// Condition limits a step to some carts, which must meet every part that it states. The zero value admits every cart. If
// it has bounds on the total, it admits only carts in a currency that they list.
type Condition struct {
	MinValue map[string]string `json:"min_value,omitzero" doc:"The least total, as a decimal, by currency code."`
	MaxValue map[string]string `json:"max_value,omitzero" doc:"The greatest total, as a decimal, by currency code."`

	// The cart must hold one of the products, or one in the categories, and its shopper must be in one of the groups.
	Selection

	Customers Audience       `json:"customers,omitzero" enum:"first_time,returning" doc:"Everyone if omitted."`
	MinOrders int            `json:"min_orders,omitzero" doc:"The least number of earlier orders."`
	MaxOrders int            `json:"max_orders,omitzero" doc:"The greatest number of earlier orders, from 1."`
	Countries []shop.Country `json:"countries,omitzero" doc:"Of the shopper's phone number, such as SA."`

	LastReminder Response `json:"last_reminder,omitzero" enum:"clicked,not_clicked" doc:"What became of the cart's last reminder."`
	BackInStock  bool     `json:"back_in_stock,omitzero" doc:"A product has sold out and come back since the cart was left."`
	PriceDropped bool     `json:"price_dropped,omitzero" doc:"A product costs less than it did after the cart was left."`
}

// Audience divides people by whether they have ordered before. The zero value means everyone.
type Audience string

// The audiences.
const (
	FirstTime Audience = "first_time"
	Returning Audience = "returning"
)

// Response is what a shopper did with a reminder. The zero value means either.
type Response string

// The responses.
const (
	Clicked    Response = "clicked"
	NotClicked Response = "not_clicked"
)

// AdmitsAll reports whether the condition asks nothing of a cart.
func (c Condition) AdmitsAll() bool {
	return len(c.MinValue)+len(c.MaxValue)+len(c.Groups)+len(c.Countries)+c.ordersToCount() == 0 && !c.asksOfProducts() && c.LastReminder == ""
}

// answer is whether a condition holds. Of several parts that must all hold, the least answer counts.
type answer int

const (
	no         answer = iota
	unreadable        // the store was asked for a fact, and did not give it
	unread            // the store has yet to be asked
	yes
)

func answerOf(holds bool) answer {
	if holds {
		return yes
	}
	return no
}

func unknown(asked bool) answer {
	if asked {
		return unreadable
	}
	return unread
}

// holds answers a condition by the facts as they are now.
func (p *planner) holds(when Condition) answer {
	if when.LastReminder != "" && p.ClickedAt.IsZero() != (when.LastReminder == NotClicked) {
		return no
	}
	return min(p.holdsOfShopper(when), p.holdsOfProducts(when, when.admits))
}

// mayHold reports whether a condition holds, or could come to while the cart stays as it is.
func (p *planner) mayHold(when Condition) bool {
	return min(p.holdsOfShopper(when), p.holdsOfProducts(when, when.covers)) != no
}

func (p *planner) holdsOfShopper(when Condition) answer {
	if !when.coversCurrency(p.Cart.Total.Currency) || !p.totalWithin(when.MinValue, when.MaxValue) {
		return no
	}
	return min(p.holdsOfOrders(when), p.holdsOfCountry(when), p.holdsOfGroups(when))
}

func (p *planner) holdsOfOrders(when Condition) answer {
	switch {
	case when.ordersToCount() == 0:
		return yes
	case p.EarlierOrders == nil:
		return unread
	}
	orders := *p.EarlierOrders
	return answerOf((when.Customers == "" || (orders > 0) == (when.Customers == Returning)) &&
		orders >= when.MinOrders && (when.MaxOrders == 0 || orders <= when.MaxOrders))
}

// ordersToCount returns how many of a person's orders must be found to answer the condition, or 0 if it does not ask.
func (c Condition) ordersToCount() int {
	switch {
	case c.MaxOrders > 0:
		return c.MaxOrders + 1
	case c.Customers != "":
		return max(1, c.MinOrders)
	default:
		return c.MinOrders
	}
}

func (p *planner) holdsOfCountry(when Condition) answer {
	switch {
	case len(when.Countries) == 0:
		return yes
	case p.CountryUnread:
		return unread
	default:
		return answerOf(slices.Contains(when.Countries, p.Country))
	}
}

func (p *planner) holdsOfGroups(when Condition) answer {
	if len(when.Groups) == 0 {
		return yes
	}
	return p.inGroups(when.Selection)
}

// holdsOfProducts answers whether one of the cart's products passes a test, unless the condition asks nothing of them.
func (p *planner) holdsOfProducts(when Condition, test func(Product) answer) answer {
	if !when.asksOfProducts() {
		return yes
	}
	return p.anyProduct(test)
}

func (c Condition) asksOfProducts() bool { return c.namesProducts() || c.BackInStock || c.PriceDropped }

// covers answers whether a product is among those that the condition is about.
func (c Condition) covers(product Product) answer {
	if !c.namesProducts() {
		return yes
	}
	return c.names(product)
}

// admits answers whether a product is one for which the step may be sent. A step's text may speak of it, so it must not
// be sold out.
func (c Condition) admits(product Product) answer {
	if product.Stock == shop.SoldOut || c.BackInStock && !product.Back || c.PriceDropped && product.Drop == (PriceDrop{}) {
		return no
	}
	return c.covers(product)
}

// coversCurrency reports whether the condition has no bounds, or has one in this currency. Without this check, a coupon
// meant for large carts would go to every cart in an unlisted currency.
func (c Condition) coversCurrency(currency string) bool {
	return len(c.MinValue)+len(c.MaxValue) == 0 || c.MinValue[currency] != "" || c.MaxValue[currency] != ""
}

// totalWithin reports whether the cart's total lies between the bounds for its currency, both included. A currency that
// is not listed has no bound. A cart without a total passes only if there are no bounds at all.
func (p *planner) totalWithin(least, most map[string]string) bool {
	total := p.Cart.Total
	if total == (shop.Money{}) {
		return len(least) == 0 && len(most) == 0
	}
	below := least[total.Currency] != "" && total.Less(amountIn(least, total.Currency))
	above := most[total.Currency] != "" && amountIn(most, total.Currency).Less(total)
	return !below && !above
}

func amountIn(amounts map[string]string, currency string) shop.Money {
	return shop.Money{Amount: amounts[currency], Currency: currency}
}
