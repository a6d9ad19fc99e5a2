package conversation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/shop"
)

// maxQuotedRunes keeps a long message within what the ledger takes as evidence.
const maxQuotedRunes = 2000

var (
	sayOptedOut      = shop.NewSentence("conversation_opt_out", "The store's team opted the shopper out from a conversation.")
	sayOptedOutAfter = shop.NewSentence1[shop.Explanation]("conversation_opt_out_after",
		"The store's team opted the shopper out from a conversation. The shopper had written: $words")
)

// Close ends a conversation, so that its shopper's reminders go on. Closing it again changes nothing.
func (s Service) Close(ctx context.Context, store shop.StoreID, id ID, action Action) error {
	return db.Tx(ctx, s.Pool, func(tx pgx.Tx) error {
		c, err := lock(ctx, tx, store, id)
		if err != nil {
			return err
		}
		noteForAudit(ctx, c)
		if err := action.check(c); err != nil {
			return err
		}
		c.close(action.Actor, s.Now())
		return s.saveHandled(ctx, tx, c, action.Actor)
	})
}

// saveHandled saves a conversation that someone on the team has answered or closed, and has its shopper's carts planned again.
func (s Service) saveHandled(ctx context.Context, tx pgx.Tx, c *row, actor string) error {
	c.handledEntry = c.lastEntry
	delete(c.writers, actor)
	if err := c.save(ctx, tx); err != nil {
		return err
	}
	return s.Inbox.Put(ctx, tx, c.store, shop.ConversationChanged{Cart: c.cart})
}

// OptOut records in the consent ledger that a conversation's shopper wants no more messages, with her last words as the
// evidence. Only then does it close the conversation, so no reminder can slip in between.
func (s Service) OptOut(ctx context.Context, store shop.StoreID, id ID, actor string) error {
	c, err := load(ctx, s.Pool, store, id)
	if err != nil {
		return err
	}
	sealed, err := db.One(ctx, s.Pool, pgx.RowTo[[]byte], `
		SELECT (
			SELECT sealed_text FROM conversation_entries WHERE store_id = $1 AND cart_id = $2 AND conversation_id = $3 AND side = 'shopper'
			ORDER BY asks DESC, number DESC LIMIT 1)`, store, c.cart, id)
	if err != nil {
		return err
	}
	words, wordsErr := unseal(s.Sealer, store, sealed)
	address, addressErr := unseal(s.Sealer, store, c.sealedAddress)
	if err := errors.Join(wordsErr, addressErr); err != nil {
		return err
	}
	evidence := sayOptedOut
	if words != "" && shop.IsText(words, maxKeptRunes) {
		evidence = sayOptedOutAfter(shop.Quote(fmt.Sprintf("%.*s", maxQuotedRunes, words)))
	}
	record := consent.Record{Address: address, Channel: c.channel, Status: consent.Revoked, Source: "conversation"}.Citing(evidence)
	if err := s.Consents.Add(ctx, store, []consent.Record{record}, actor); err != nil {
		return err
	}
	return s.Close(ctx, store, id, Action{Actor: actor})
}

// NoteWriting records that someone is writing an answer, for the others to see. It lasts 20 seconds.
func (s Service) NoteWriting(ctx context.Context, store shop.StoreID, id ID, actor string) error {
	return db.Tx(ctx, s.Pool, func(tx pgx.Tx) error {
		c, err := lock(ctx, tx, store, id)
		if err != nil {
			return err
		}
		now := s.Now()
		maps.DeleteFunc(c.writers, func(_ string, at time.Time) bool { return now.Sub(at) >= writingFor })
		c.writers[actor] = now
		return c.save(ctx, tx)
	})
}
