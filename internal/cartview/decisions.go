package cartview

import (
	"slices"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/workflow"
)

// Outcome is an operator's decision, with what followed from it at once.
type Outcome struct {
	Action   workflow.Action
	Actor    string
	Sequence int // of the last change that it made

	State  workflow.State  // in which it left the cart
	Reason policy.Reason   // for that state
	Next   *outbox.Message // the reminder that it queued, or nil
}

// LastDecision reads the latest decision's outcome from the cart's history. It is zero if nobody has decided anything.
func (r Record) LastDecision() (last Outcome) {
	var now Outcome
	for _, change := range r.Changes {
		if change.Attempt == 0 {
			now.State, now.Reason = workflow.State(change.To), policy.Reason(change.Reason)
		}
		action := workflow.Action(change.Trigger)
		if !slices.Contains(workflow.Actions(), action) {
			continue
		}
		now.Action, now.Actor, now.Sequence = action, change.Actor, change.Sequence
		if i := slices.IndexFunc(r.Messages, func(m *outbox.Message) bool { return m.Attempt == change.Attempt }); i >= 0 {
			now.Next = r.Messages[i]
		}
		if last = now; last.State != workflow.Scheduled {
			last.Next = nil
		}
	}
	return last
}
