package workflow

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Conversations keeps what shoppers and stores write to each other. While one is open, it holds its shopper's reminders.
type Conversations interface {
	// Receive keeps a message if it has to do with a reminder. If that moves the end of a conversation, it returns its cart.
	Receive(ctx context.Context, tx pgx.Tx, store shop.StoreID, message ChatNotice) (changed shop.CartID, err error)
	// QueueEnds adds a query to a batch. Once that is closed, the map says when the conversations about each cart ended, or
	// will end if they stay silent.
	QueueEnds(reads *pgx.Batch, store shop.StoreID, carts []shop.CartID) map[shop.CartID]time.Time
}

// ChatNotice is a message that a person wrote: a shopper's reply or stop, or the echo of what the merchant typed on a phone.
type ChatNotice struct {
	outbox.Notice
	Quoted  shop.MessageRef // zero unless it quotes a reminder
	Shopper []shop.Address  // every address that the shopper is known by
}

// receiveChats passes on the chat messages among some notices, and returns the handlers that plan their shoppers' carts
// again. Those take the people's locks, so a permit sees either the conversation or the notice in the inbox.
func (e *Engine) receiveChats(ctx context.Context, tx pgx.Tx, store shop.StoreID, notices []*resolvedNotice) ([]eventHandler, error) {
	var handlers []eventHandler
	for _, n := range notices {
		if n.Kind != providers.Reply && n.Kind != providers.Echo && (n.Kind != providers.OptOut || n.Text == "") {
			continue
		}
		quoted := shop.MessageRef{Cart: n.subject.Cart, Attempt: n.subject.Attempt}
		changed, err := e.config.Conversations.Receive(ctx, tx, store, ChatNotice{Notice: n.Notice, Quoted: quoted, Shopper: n.addresses})
		if err != nil {
			return nil, fmt.Errorf("keep a chat message: %w", err)
		}
		if changed != "" {
			h := conversationHandler(changed)
			h.cause = n.cause
			handlers = append(handlers, h)
		}
	}
	return handlers, nil
}

// conversationHandler plans a cart again, and its person's other carts, after a conversation about it has changed.
func conversationHandler(id shop.CartID) eventHandler {
	return eventHandler{scope: scope{carts: []shop.CartID{id}}, apply: func(u *unit) {
		if c := u.carts[id]; c != nil { // it may have been erased since
			u.advancePerson(c)
		}
	}}
}

// conversationUntil returns the end of the latest conversation with a cart's person, whichever of their carts it is about.
func (u *unit) conversationUntil(c *cart, siblings []*cart) time.Time {
	until := u.talks[c.id]
	for _, other := range siblings {
		until = later(until, u.talks[other.id])
	}
	return until
}
