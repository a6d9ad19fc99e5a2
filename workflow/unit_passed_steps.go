package workflow

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/awda/awda/policy"
)

// PassedStep is a step that a cart does not get. One that lies after the last step that the cart has used may still be
// sent if its cause is mended in time, and is then no longer listed.
type PassedStep struct {
	policy.PassedStep
	Refill int `json:"refill" doc:"Which of the cart's sequences it is of: 0 for the first."`
}

// notePassedSteps keeps the reason for each step that a plan leaves out, so that none is lost in silence. The entries for
// steps that the cart has gone beyond stay as they are, and the plan replaces the others.
func (u *unit) notePassedSteps(c *cart, plan *cartPlan) {
	listsSteps := plan.Verdict == policy.Send || plan.Verdict == policy.Rest || plan.Verdict == policy.Expire
	if !listsSteps || c.passedSteps == "" && plan.Passed == nil {
		return
	}
	var passed []PassedStep
	if c.passedSteps != "" {
		u.err = cmp.Or(u.err, json.Unmarshal([]byte(c.passedSteps), &passed))
	}
	used := plan.Facts.Used
	if plan.Refilled {
		used = policy.UsedStep{Refill: used.Refill + 1}
	}
	if plan.Verdict != policy.Expire { // by then every step is too late, and an earlier entry says more
		passed = slices.DeleteFunc(passed, func(p PassedStep) bool {
			return p.Refill > used.Refill || p.Refill == used.Refill && p.Step > used.Position
		})
	}
	for _, step := range plan.Passed {
		if !slices.ContainsFunc(passed, func(p PassedStep) bool { return p.Refill == used.Refill && p.Step == step.Step }) {
			passed = append(passed, PassedStep{PassedStep: step, Refill: used.Refill})
		}
	}
	encoded, err := json.Marshal(passed)
	c.passedSteps, u.err = string(encoded), cmp.Or(u.err, err)
}
