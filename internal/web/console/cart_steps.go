package console

import (
	"cmp"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// cartStep is all that became of one step of a cart.
type cartStep struct {
	stepOfCart
	Reminders []reminder
	Passed    *passedStep
}

type stepOfCart struct{ refill, step int }

type passedStep struct {
	cartview.PassedStep
	Waits []workflow.Wait
}

// arrangeSteps groups a cart's messages, passed steps and waits by their step. It leaves out the waits for a step's own
// time, which each reminder states already, and those too short to show in minutes.
func (s *cartDetail) arrangeSteps() {
	step := func(refill, number int) *cartStep {
		key := stepOfCart{refill, number}
		if !slices.ContainsFunc(s.Steps, func(step cartStep) bool { return step.stepOfCart == key }) {
			s.Steps = append(s.Steps, cartStep{stepOfCart: key})
		}
		return &s.Steps[slices.IndexFunc(s.Steps, func(step cartStep) bool { return step.stepOfCart == key })]
	}
	for _, r := range s.Reminders {
		its := step(r.Refill, r.Step)
		its.Reminders = append(its.Reminders, r)
	}
	for _, passed := range s.Passed {
		its := step(passed.Refill, passed.Step)
		its.Passed = &passedStep{PassedStep: passed}
		// A message that was cancelled with its step would only say the same again.
		its.Reminders = sliceutil.WithoutFunc(its.Reminders, func(r reminder) bool { return r.Status == outbox.Cancelled })
	}
	for _, wait := range sliceutil.WithoutFunc(s.Waits, func(w workflow.Wait) bool {
		return w.For == shop.WaitTime || !w.Until.IsZero() && w.Until.Sub(w.From) < time.Minute
	}) {
		switch its := step(wait.Refill, wait.Step); {
		case its.Passed != nil:
			its.Passed.Waits = append(its.Passed.Waits, wait)
		case len(its.Reminders) > 0:
			last := &its.Reminders[len(its.Reminders)-1]
			last.Waits = append(last.Waits, wait)
		case wait != s.Current || wait.For.Planned():
			s.OtherWaits = append(s.OtherWaits, wait)
		}
	}
	slices.SortFunc(s.Steps, func(a, b cartStep) int { return cmp.Or(a.refill-b.refill, a.step-b.step) })
}

// NextAt returns when the last of the cart's planned waits ends, which is when its next step is to go.
func (s cartDetail) NextAt() time.Time { return s.Waits[len(s.Waits)-1].Until }
