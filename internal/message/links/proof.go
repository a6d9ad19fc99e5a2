package links

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
)

// settleDoubt takes a visit as proof that its message went out, if that is in doubt. Awda shows a link's token to nobody,
// not in the console, the API or an export, so whoever has it got it from the message.
//
// It only logs a failure, since the visitor's page matters more. The cart then waits for an operator as before.
func (h Handler) settleDoubt(ctx context.Context, r *http.Request, from link, cart cartview.Record) {
	m := messageOf(cart, from)
	if m == nil || !provesSending(m.Status, suspicionOf(r, m, h.Now())) {
		return
	}
	// A message that was refused and tried again has new links. A visit to the old ones says nothing of the new try.
	contents, err := h.Carts.Contents(ctx, from.Store, cart)
	if err == nil && holds(contents[m.Attempt], tokenIn(r.URL.Path)) {
		err = h.Engine.ProveSent(ctx, from.Store, m)
	}
	if err != nil {
		h.Logger.Warn("cannot settle a message by its link", "store", from.Store, "cart", from.Cart, "error", err)
	}
}

// settleDoubtByStopLink is settleDoubt for the unsubscribe link, which outlives its cart and must work without it.
func (h Handler) settleDoubtByStopLink(ctx context.Context, r *http.Request, from link) {
	if cart, err := h.Carts.Record(ctx, from.Store, from.Cart); err == nil {
		h.settleDoubt(ctx, r, from, cart)
	}
}

// provesSending reports whether a visit settles a message in a status. After the call even a robot's does, since a preview
// or a mail scanner acts on a message that was taken. During the call, it may be the provider inspecting one that it will
// refuse.
func provesSending(status outbox.Status, suspicion Suspicion) bool {
	return status == outbox.Unknown || status == outbox.Sending && suspicion == ""
}

func holds(content providers.Message, t Token) bool {
	parts := append([]string{content.Text, content.HTML, content.UnsubscribeURL, content.Template.ButtonToken}, content.Template.Parameters...)
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(part, string(t)) })
}

// messageOf returns the message that a link belongs to, or nil.
func messageOf(cart cartview.Record, from link) *outbox.Message {
	if i := slices.IndexFunc(cart.Messages, func(m *outbox.Message) bool { return m.Attempt == from.Attempt }); i >= 0 {
		return cart.Messages[i]
	}
	return nil
}
