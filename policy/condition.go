package policy

import "github.com/awda/awda/shop"

// Condition limits a step to some carts. The zero value admits all; bounds admit
// only the currencies that they list.
type Condition struct {
	MinValue  map[string]string `json:"min_value,omitzero" doc:"The least total, as a decimal, by currency code."`
	MaxValue  map[string]string `json:"max_value,omitzero" doc:"The greatest total, as a decimal, by currency code."`
	Customers Audience          `json:"customers,omitzero" enum:"first_time,returning" doc:"Everyone if omitted."`
}

// Audience divides people by whether they have ordered before. The zero value means everyone.
type Audience string

// The audiences.
const (
	FirstTime Audience = "first_time"
	Returning Audience = "returning"
)

// NeedsOrderHistory reports whether any step depends on Facts.Returning.
func (d *Document) NeedsOrderHistory() bool {
	return d.anyStep(func(step Step) bool { return step.When.Customers != "" })
}

// nextApplying returns the index of the first step from one on that applies to
// the cart, or the number of steps if none does.
func (p *planner) nextApplying(step int) int {
	for step < len(p.Steps) && !p.meets(p.Steps[step].When) {
		step++
	}
	return step
}

func (p *planner) anyStepApplies() bool { return p.nextApplying(0) < len(p.Steps) }

func (p *planner) meets(when Condition) bool {
	return (when.Customers == "" || p.Returning == (when.Customers == Returning)) &&
		when.coversCurrency(p.Cart.Total.Currency) && p.totalWithin(when.MinValue, when.MaxValue)
}

// coversCurrency reports whether the bounds, if there are any, speak of a currency.
// Otherwise a coupon meant for large carts would go to every cart in another one.
func (c Condition) coversCurrency(currency string) bool {
	return len(c.MinValue)+len(c.MaxValue) == 0 || c.MinValue[currency] != "" || c.MaxValue[currency] != ""
}

// totalWithin includes both bounds. An unlisted currency has none, and a cart
// without a total is within no bounds at all.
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
