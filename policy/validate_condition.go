package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/awda/awda/shop"
)

// maxOrders bounds the number of orders that a condition can name, so that one page of a person's orders answers it.
const maxOrders = 20

// ErrNotACountry is the problem with a code that no phone number's country has.
var ErrNotACountry = shop.NewProblem("not_a_country", `must be a country's two capital letters, such as "SA"`)

var (
	errNoOrdersAsMax    = shop.NewProblem("no_orders_as_max", "must be at least 1; for shoppers with no order, choose first-time customers")
	errMaxOrdersTooLow  = shop.NewProblem("max_orders_too_low", "must not be less than the least number of orders")
	errOrdersFirstTime  = shop.NewProblem("orders_for_first_time", "cannot be asked of first-time customers, who have no order")
	errNoEarlierStep    = shop.NewProblem("no_earlier_step", "needs a step with a shorter delay before this one")
	errAfterCatchAll    = shop.NewProblem1[int]("after_catch_all", "is that of step $step, which has no condition and so takes every cart")
	errPricePlaceholder = shop.NewProblem1[string]("price_placeholder", "may use $placeholder only in a step that requires a lower price")
)

func (p *problems) checkCondition(at path, when Condition) {
	p.checkAmounts(at.field("min_value"), when.MinValue)
	p.checkAmounts(at.field("max_value"), when.MaxValue)
	for _, code := range slices.Sorted(maps.Keys(when.MaxValue)) {
		if amountIn(when.MaxValue, code).Less(amountIn(when.MinValue, code)) {
			p.add(at.field("max_value").field(code), errMaxBelowMin)
		}
	}
	if when.Customers != "" && when.Customers != FirstTime && when.Customers != Returning {
		p.add(at.field("customers"), shop.ErrNotAChoice(fmt.Sprintf("%q or %q, or omitted for everyone", FirstTime, Returning)))
	}
	if when.LastReminder != "" && when.LastReminder != Clicked && when.LastReminder != NotClicked {
		p.add(at.field("last_reminder"), shop.ErrNotOneOf(fmt.Sprintf("%q", []Response{Clicked, NotClicked})))
	}
	for i, country := range when.Countries {
		if !country.Valid() {
			p.add(at.field("countries").index(i), ErrNotACountry)
		}
	}
	p.checkSelection(at, when.Selection)
	p.checkOrderBounds(at, when)
}

func (p *problems) checkOrderBounds(at path, when Condition) {
	least, most := at.field("min_orders"), at.field("max_orders")
	switch {
	case when.MinOrders < 0 || when.MinOrders > maxOrders:
		p.add(least, shop.ErrOutOfRange(0, maxOrders))
	case when.MinOrders > 0 && when.Customers == FirstTime:
		p.add(least, errOrdersFirstTime)
	}
	switch {
	case when.MaxOrders == 0 && p.stated[most] && p.readable(most): // it would be stored as no bound at all
		p.add(most, errNoOrdersAsMax)
	case when.MaxOrders < 0 || when.MaxOrders > maxOrders:
		p.add(most, shop.ErrOutOfRange(1, maxOrders))
	case when.MaxOrders > 0 && when.MaxOrders < when.MinOrders:
		p.add(most, errMaxOrdersTooLow)
	}
}

// checkPlaceInSequence refuses a step that no cart could get where it stands.
func (p *problems) checkPlaceInSequence(at path, steps []Step, i int) {
	step := steps[i]
	if step.When.LastReminder != "" && step.After == steps[0].After {
		p.add(at.index(i).field("when").field("last_reminder"), errNoEarlierStep)
	}
	if i > 0 && step.After == steps[i-1].After && steps[i-1].When.AdmitsAll() &&
		p.readable(at.index(i-1).field("after")) && p.readable(at.index(i-1).field("when")) {
		p.add(at.index(i).field("after"), errAfterCatchAll(i))
	}
}

// checkPrices refuses the placeholders for prices in a step that may be sent although no price has dropped.
func (p *problems) checkPrices(at path, step Step) {
	if step.When.PriceDropped {
		return
	}
	for _, field := range step.textFields(at) {
		for _, placeholder := range []string{oldPrice, newPrice} {
			if strings.Contains(field.text, placeholder) {
				p.add(field.at, errPricePlaceholder(placeholder))
			}
		}
	}
}
