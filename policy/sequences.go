package policy

import (
	"iter"
	"slices"

	"github.com/awda/awda/shop"
)

// A sequence is one list of steps. A document has its own, one for each variant, and one for unpaid orders.
type sequence struct {
	name  string // the same in each version that has the sequence
	at    path
	kind  shop.Kind
	steps []Step
}

func (d *Document) sequences() []sequence {
	all := []sequence{{Control, "steps", shop.AbandonedCart, d.Steps}}
	for i, variant := range d.Variants {
		all = append(all, sequence{variant.Name, path("variants").index(i).field("steps"), shop.AbandonedCart, variant.Steps})
	}
	return append(all, sequence{"/unpaid", "unpaid_steps", shop.UnpaidOrder, d.UnpaidSteps}) // no variant's name has a slash
}

// stepsOf returns the steps of the sequence with a name, or none if the document lacks it.
func (d *Document) stepsOf(name string) []Step {
	all := d.sequences()
	if i := slices.IndexFunc(all, func(s sequence) bool { return s.name == name }); i >= 0 {
		return all[i].steps
	}
	return nil
}

// EveryStep yields the steps of all the document's sequences, each with its path.
func (d *Document) EveryStep() iter.Seq2[string, Step] {
	return func(yield func(string, Step) bool) {
		for _, s := range d.sequences() {
			for i, step := range s.steps {
				if !yield(string(s.at.index(i)), step) {
					return
				}
			}
		}
	}
}

// OffersCoupons reports whether any step of any variant has a coupon.
func (d *Document) OffersCoupons() bool {
	return d.anyStep(func(step *Step) bool { return !step.Coupon.IsZero() })
}

// ShowsPictures reports whether any WhatsApp message is to have its product's picture.
func (d *Document) ShowsPictures() bool {
	return d.anyStep(func(step *Step) bool {
		return slices.ContainsFunc(step.Messages, func(m Message) bool { return m.Picture })
	})
}

// anyStep is called for each plan, so unlike EveryStep it copies no step and builds no path.
func (d *Document) anyStep(matches func(*Step) bool) bool {
	in := func(steps []Step) bool {
		for i := range steps {
			if matches(&steps[i]) {
				return true
			}
		}
		return false
	}
	return in(d.Steps) || in(d.UnpaidSteps) || slices.ContainsFunc(d.Variants, func(variant Variant) bool { return in(variant.Steps) })
}
