package console

import (
	"slices"
	"strings"

	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// seenCart returns the cart that a form decides. The form carries its sequence number as the operator saw it, so that the
// decision is refused if the cart has changed since.
func (v *visit) seenCart() workflow.SeenCart {
	return workflow.SeenCart{Cart: v.cartID(), Seen: int(parseID(v.text("seen")))}
}

// decide applies an operator's decision about one cart.
func (v *visit) decide() error {
	note := "note[" + string(v.cartID()) + "]"
	decision := workflow.Decision{Action: workflow.Action(v.text("action")), Actor: v.Actor(), Note: v.text(note)}
	err := v.Recovery.Engine.Decide(v.ctx, v.store.ID, v.seenCart(), decision)
	return shop.RenameFields(err, func(string) string { return note })
}

// outcomeNotice names a cart, its latest decision, and what the engine recorded as following from that. It is empty if there
// has been no decision.
func (v *visit) outcomeNotice(cart cartview.Record) notice {
	outcome := cart.LastDecision()
	if outcome.Action == "" {
		return notice{}
	}
	v.about = cart.ID.Kind()
	did, because := v.t("decided."+string(outcome.Action), "ID", cart.Label()), v.term("because", outcome.Reason)
	say := func(t tone, sentences ...string) notice { return notice{Text: strings.Join(sentences, " "), Tone: t} }
	switch {
	case outcome.Action == workflow.Stop:
		if slices.ContainsFunc(cart.Messages, func(m *outbox.Message) bool { return m.Status == outbox.Sending }) {
			return say(careful, did, v.t("followed.under_way"))
		}
		return say(good, did)
	case outcome.State == workflow.ReviewRequired:
		return say(careful, did, v.t("followed.review"), because)
	case outcome.State == workflow.Observed:
		return say(good, did, v.t("followed.check"))
	case outcome.Next != nil && outcome.Next.Status == outbox.Pending && cart.Blocked != "":
		return say(careful, did, v.t("cart.blocked", "Cause", v.term("wait", cart.Blocked)))
	case outcome.Next != nil && outcome.Next.Status == outbox.Pending:
		return say(good, did, v.t("followed.step", "Step", outcome.Next.Step, "Time", v.formatTime(outcome.Next.DueAt)))
	case slices.Contains(workflow.OpenStates(), outcome.State):
		return say(good, did, v.t("followed.later"))
	case outcome.Action == workflow.MarkSent:
		return say(good, did, v.t("followed.nothing"), because)
	default:
		return say(careful, v.t("decided.in_vain", "ID", cart.Label()), because)
	}
}
