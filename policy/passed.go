package policy

import (
	"slices"

	"github.com/awda/awda/shop"
)

// PassedStep is a step that a cart does not get, and why.
type PassedStep struct {
	Step   int    `json:"step" doc:"From 1."`
	Reason Reason `json:"reason"`
	HeldBy Reason `json:"held_by,omitempty" doc:"With too_old: the rule that would have held it until then. With no_channel: template, if so."`
}

// passedOver names the reason for each remaining step before the one at an index.
func (p *planner) passedOver(until int) (passed []PassedStep) {
	for i := p.firstRemainingStep(); i < until; i++ {
		step := PassedStep{Step: i + 1, Reason: Overtaken}
		switch channel, reachable := p.channel(i, p.usable); {
		case p.Cart == nil: // it expired before it could be read
			step.Reason = TooOld
		case !p.meets(p.Steps[i].When):
			step.Reason = ConditionNotMet
		case i < p.firstStepSinceRestore():
			step.Reason = BeforeRestore
		case !reachable:
			step.Reason = p.whyUnreachable(i, i+1)
			if step.Reason == NoChannel && p.usable(shop.WhatsApp) && p.awaitsApproval(i, shop.WhatsApp) {
				step.HeldBy = Template
			}
		case !p.due(i).Before(p.expiresAt):
			step.Reason = TooOld
		default:
			if r := p.reminder(i, channel); !r.At.Before(p.expiresAt) {
				step.Reason, step.HeldBy = TooOld, r.DelayedBy
			}
		}
		passed = append(passed, step)
	}
	return passed
}

// Passes returns why a decision passes over a step, counted from 1, or "" if it does not.
func (d Decision) Passes(step int) Reason {
	if i := slices.IndexFunc(d.Passed, func(passed PassedStep) bool { return passed.Step == step }); i >= 0 {
		return d.Passed[i].Reason
	}
	return ""
}
