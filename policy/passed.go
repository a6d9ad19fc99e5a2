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

// passedOver names the reason for each remaining step before the one at an index, and for the alternatives that follow
// the last step used.
func (p *planner) passedOver(until int) (passed []PassedStep) {
	if used := p.Used.Position - 1; used >= 0 && used < len(p.Steps) && p.Steps[used].After == p.Used.After {
		for i := used + 1; i < p.afterAlternatives(used); i++ {
			passed = append(passed, PassedStep{Step: i + 1, Reason: Alternative})
		}
	}
	if !p.Used.Final && p.firstRemainingStep() == len(p.Steps) && len(passed) == 0 { // its own version had a step to come
		return []PassedStep{{Step: p.Used.Position + 1, Reason: PolicyChanged}}
	}
	for i := p.firstRemainingStep(); i < until; i++ {
		step := PassedStep{Step: i + 1, Reason: Overtaken}
		switch channel, reachable := p.channel(i, p.usable); {
		case p.Cart == nil: // it expired before it could be read
			step.Reason = TooOld
		case p.holds(p.Steps[i].When) == no:
			step.Reason = ConditionNotMet
		case p.holds(p.Steps[i].When) == unreadable:
			step.Reason = ConditionUnknown
		case p.repeats(i):
			step.Reason = AlreadySent
		case !p.applies(i):
			step.Reason = Alternative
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
