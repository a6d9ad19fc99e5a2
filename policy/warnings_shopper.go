package policy

import (
	"maps"
	"slices"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// sampleShopper is the part of a made-up cart that decides which steps it gets.
type sampleShopper struct {
	Kind   shop.Kind
	Total  shop.Money
	Traits Traits
}

// shopperFor makes up a shopper who meets a step's condition and the policy's minimum, and if possible no exclusion and
// no earlier alternative. It starts from the least that the condition asks, and changes one thing at a time.
func (d *Document) shopperFor(step int, currency string) sampleShopper {
	when := d.Steps[step].When
	if !when.coversCurrency(currency) {
		currency = slices.Min(slices.AppendSeq(slices.Collect(maps.Keys(when.MinValue)), maps.Keys(when.MaxValue)))
	}
	best := d.leastShopper(when, currency)
	for _, change := range d.shopperChanges(when, currency) {
		other := best
		if change(&other); d.obstacles(other, step) < d.obstacles(best, step) {
			best = other
		}
	}
	return best
}

func (d *Document) leastShopper(when Condition, currency string) sampleShopper {
	s := sampleShopper{Total: shop.Money{Amount: "0", Currency: currency}, Traits: Traits{
		Selection: Selection{Products: first(when.Products), Groups: first(when.Groups)}, Orders: when.MinOrders,
		Clicks: when.LastReminder == Clicked, BackInStock: when.BackInStock, PriceDropped: when.PriceDropped,
	}}
	for _, least := range []map[string]string{d.MinCartValue, when.MinValue} {
		if least[currency] != "" && s.Total.Less(amountIn(least, currency)) {
			s.Total = amountIn(least, currency)
		}
	}
	if when.Customers == Returning {
		s.Traits.Orders = max(1, s.Traits.Orders)
	}
	if len(when.Products) == 0 {
		s.Traits.Categories = first(when.Categories)
	}
	if len(when.Countries) > 0 {
		s.Traits.Country = when.Countries[0]
	}
	return s
}

func first[ID any](ids []ID) []ID { return ids[:min(1, len(ids))] }

// shopperChanges lists the other values that a shopper might have and still meet a condition.
func (d *Document) shopperChanges(when Condition, currency string) (changes []func(*sampleShopper)) {
	const huge, abroad = "999999999", "AQ"
	totals := []string{huge}
	for _, step := range d.Steps {
		if most := step.When.MaxValue[currency]; most != "" {
			totals = append(totals, most, justAbove(most))
		}
	}
	for _, total := range totals {
		changes = append(changes, func(s *sampleShopper) { s.Total.Amount = total })
	}
	for orders := range maxOrders + 2 {
		changes = append(changes, func(s *sampleShopper) { s.Traits.Orders = orders })
	}
	for _, country := range append(slices.Clip(when.Countries), abroad) {
		changes = append(changes, func(s *sampleShopper) { s.Traits.Country = country })
	}
	return slices.Concat(changes,
		sliceutil.Map(when.Products, func(id shop.ProductID) func(*sampleShopper) {
			return func(s *sampleShopper) { s.Traits.Products = []shop.ProductID{id} }
		}),
		sliceutil.Map(when.Categories, func(id shop.CategoryID) func(*sampleShopper) {
			return func(s *sampleShopper) { s.Traits.Products, s.Traits.Categories = nil, []shop.CategoryID{id} }
		}),
		sliceutil.Map(when.Groups, func(id shop.GroupID) func(*sampleShopper) {
			return func(s *sampleShopper) { s.Traits.Groups = []shop.GroupID{id} }
		}),
		[]func(*sampleShopper){func(s *sampleShopper) { s.Traits.Clicks = !s.Traits.Clicks }})
}

// justAbove adds less than any currency's smallest coin to an amount.
func justAbove(amount string) string {
	if slices.Contains([]byte(amount), '.') {
		return amount + "0001"
	}
	return amount + ".0001"
}

// obstacles counts what keeps a shopper from a step. Failing the step's own condition outweighs all else.
func (d *Document) obstacles(s sampleShopper, step int) (count int) {
	p := planner{Document: d, Facts: SampleCart{Total: s.Total, Traits: s.Traits}.facts()}
	if s.Traits.Clicks {
		p.ClickedAt = sampleDays(1)[0]
	}
	if p.holds(d.Steps[step].When) == no || !p.totalWithin(d.MinCartValue, nil) {
		return MaxSteps + 1
	}
	if p.excluded() == yes {
		count++
	}
	for _, earlier := range d.Steps[:step] {
		if earlier.After == d.Steps[step].After && p.holds(earlier.When) == yes {
			count++
		}
	}
	return count
}
