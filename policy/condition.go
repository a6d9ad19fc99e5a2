package policy

import "github.com/awda/awda/shop"

// Condition limits a step to some carts. The zero value admits every cart. If it has bounds on the total, it admits
// only carts in a currency that they list.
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
