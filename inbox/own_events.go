package inbox

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/shop"
)

// Awda's own events travel through the inbox too, so that the code which changes consent or a store need not know who
// acts on the change.
const (
	ownDecoder     = "awda"
	consentChanged = "consent.changed"
	accountFailed  = "account.failed"
	storeChanged   = "store.changed"
	recipientNamed = "recipient.named"
	productChanged = "product.changed"

	conversationChanged = "conversation.changed"
)

// Put queues Awda's own events, such as shop.StoreChanged, in the
// transaction that makes the change.
func (in *Inbox) Put(ctx context.Context, tx pgx.Tx, store shop.StoreID, events ...shop.Event) error {
	envelopes := make([]Envelope, len(events))
	for i, event := range events {
		e := &envelopes[i]
		switch event := event.(type) {
		case shop.ConsentChanged:
			e.Kind = consentChanged
		case shop.StoreChanged:
			e.Kind = storeChanged
		case shop.RecipientNamed: // an opt-out may already have come under one of the ids that it ties to the address
			e.Kind, e.Stops = recipientNamed, []shop.Identifier{event.Identifier}
		case shop.WatchedProductChanged:
			e.Kind = productChanged
		case shop.AccountFailed:
			e.Kind = accountFailed
		case shop.ConversationChanged: // it may have been opened again
			e.Kind, e.Stops = conversationChanged, []shop.Identifier{event.Cart.Identifier()}
		default:
			return fmt.Errorf("a %T can only come from a source", event)
		}
		body, err := json.Marshal(event)
		if err != nil {
			return err
		}
		e.Store, e.Body = store, body
		_, _ = rand.Read(e.Key[:]) // documented never to fail
	}
	_, err := in.insert(ctx, tx, in.seal(ownDecoder, envelopes))
	return err
}

func decodeOwn(kind string, body []byte) (shop.Event, error) {
	switch kind {
	case consentChanged:
		return decodeAs[shop.ConsentChanged](body)
	case storeChanged:
		return decodeAs[shop.StoreChanged](body)
	case recipientNamed:
		return decodeAs[shop.RecipientNamed](body)
	case productChanged:
		return decodeAs[shop.WatchedProductChanged](body)
	case accountFailed:
		return decodeAs[shop.AccountFailed](body)
	case conversationChanged:
		return decodeAs[shop.ConversationChanged](body)
	default:
		return nil, fmt.Errorf("unknown kind %q", kind)
	}
}

func decodeAs[E shop.Event](body []byte) (shop.Event, error) {
	var event E
	err := json.Unmarshal(body, &event)
	return event, err
}
