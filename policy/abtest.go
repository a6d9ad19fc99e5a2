package policy

import (
	"slices"

	"github.com/awda/awda/shop"
)

// ErrUnknownVariant refuses a name that is neither Control nor a variant's.
var ErrUnknownVariant = shop.NewProblem("unknown_variant", "is not a variant of the policy")

// These warnings say why a document would end the A/B test in force.
var (
	errTestRemoved      = shop.NewProblem("ends_test_removed", "are removed, so publishing ends the running A/B test")
	errTestRegrouped    = shop.NewProblem("ends_test_groups", "differ in number, name or order, so publishing ends the running A/B test")
	errTestShareChanged = shop.NewProblem("ends_test_share", "moves people between groups, so publishing ends the running A/B test")
	errTestStepsChanged = shop.NewProblem("ends_test_steps", "differs from what is being tested, so publishing ends the running A/B test")
)

// HasTest reports whether the document is an A/B test.
func (d *Document) HasTest() bool { return len(d.Variants) > 0 }

// ContinuesTest reports whether an earlier document has an A/B test, and this one carries it on.
func (d *Document) ContinuesTest(earlier *Document) bool {
	return earlier.HasTest() && len(d.EndsTest(earlier)) == 0
}

// EndsTest returns a warning for each change by which the document would end the A/B test of the one in force. It
// returns none if there is no such test, or if it would go on.
//
// A test goes on while the same people get the same steps. The other rules, such as exclusions, limits and the
// holdout, apply to every group alike, so changing them leaves the comparison fair.
func (d *Document) EndsTest(inForce *Document) []shop.FieldError {
	var w warnings
	switch {
	case !inForce.HasTest():
	case !d.HasTest():
		w.add("variants", errTestRemoved)
	case !slices.Equal(d.VariantNames(), inForce.VariantNames()):
		w.add("variants", errTestRegrouped)
	default:
		w.compareTestedSteps("steps", inForce.Steps, d.Steps)
		for i, tested := range inForce.Variants {
			at := path("variants").index(i)
			if d.Variants[i].Percent != tested.Percent {
				w.add(at.field("percent"), errTestShareChanged)
			}
			w.compareTestedSteps(at.field("steps"), tested.Steps, d.Variants[i].Steps)
		}
	}
	return w
}

func (w *warnings) compareTestedSteps(at path, tested, steps []Step) {
	if len(steps) != len(tested) {
		w.add(at, errTestStepsChanged)
		return
	}
	for i := range steps {
		if len(compare(at, encoded(tested[i]), encoded(steps[i]))) > 0 {
			w.add(at.index(i), errTestStepsChanged)
		}
	}
}

// Adopt returns the document without its A/B test, and with one group's steps as its own. It reports false if the
// document tests no group of that name.
func (d *Document) Adopt(name string) (Document, bool) {
	adopted := *d.WithVariant(name)
	adopted.Variants = nil
	return adopted, d.HasTest() && slices.Contains(d.VariantNames(), name)
}
