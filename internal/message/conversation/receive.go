package conversation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

const (
	// maxPerDay is how many messages a conversation keeps from one side in 24 hours. The count starts again whenever the
	// team answers or closes it.
	maxPerDay = 100

	maxKeptRunes = 4096
)

// Receiver keeps the messages that arrive by callback. It implements [workflow.Conversations].
type Receiver struct {
	Hasher shop.Hasher
	Sealer shop.Sealer
	Now    func() time.Time
}

// QueueEnds implements [workflow.Conversations].
func (Receiver) QueueEnds(reads *pgx.Batch, store shop.StoreID, carts []shop.CartID) map[shop.CartID]time.Time {
	var (
		ends  = map[shop.CartID]time.Time{}
		cart  shop.CartID
		until time.Time
	)
	query := reads.Queue(db.ForEach("$2", `SELECT cart_id, open_until FROM conversations WHERE store_id = $1 AND cart_id = wanted`),
		store, sliceutil.Strings(carts))
	db.EachRow(query, []any{&cart, db.ScanTime(&until)}, func() error {
		ends[cart] = later(ends[cart], until)
		return nil
	})
	return ends
}

// Receive implements [workflow.Conversations].
func (r Receiver) Receive(ctx context.Context, tx pgx.Tx, store shop.StoreID, m workflow.ChatNotice) (shop.CartID, error) {
	now := r.Now()
	c, err := r.conversationOf(ctx, tx, store, m, now)
	if errors.Is(err, shop.ErrNotFound) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	if m.Content.Kind == providers.ContentRevoke {
		return "", r.revoke(ctx, tx, c, m)
	}
	e := r.entryOf(c, m, now)
	kept, err := db.One(ctx, tx, pgx.RowTo[int], `SELECT (`+keptTodaySQL+`) FROM conversations c WHERE store_id = $1 AND id = $4`,
		store, e.side, now, c.id)
	if err != nil {
		return "", err
	}
	until := c.openUntil
	c.hear(e, kept, now)
	if err := c.save(ctx, tx); err != nil || c.openUntil.Equal(until) {
		return "", err
	}
	return c.cart, nil
}

// keptTodaySQL counts the entries that the conversation c has from the side $2 toward maxPerDay, at the time $3.
const keptTodaySQL = `
	SELECT count(*) FROM conversation_entries
	WHERE store_id = $1 AND cart_id = c.cart_id AND conversation_id = c.id AND number > c.handled_entry
		AND side = $2 AND heard_at > $3::timestamptz - interval '24 hours'`

// hear applies a message that came by callback, given how many the conversation has kept from its side today.
func (c *row) hear(e newEntry, kept int, now time.Time) {
	opens := e.asks && !c.isOpen(now) && e.at.Add(maxSilence).After(now)
	if opens {
		c.open(e.at, now)
	}
	if e.asks || e.side == Phone {
		c.prolong(e.at, now)
	}
	if e.side == Shopper && opensWindow(e.kind) {
		c.writtenAt, c.heardAt = later(c.writtenAt, e.at), now
	}
	switch {
	case kept < maxPerDay && e.kind == Stop: // past the limit it closes nothing, or stops and questions in turn could fill the table
		c.add(e, now)
		c.close(string(Shopper), now)
	case kept < maxPerDay || opens:
		c.add(e, now)
	case kept == maxPerDay:
		c.add(newEntry{at: e.at, side: e.side, kind: Omitted, asks: e.asks}, now)
	}
}

// opensWindow reports whether a shopper's message lets the store answer. Meta does not say that a reaction or an edit does.
func opensWindow(kind Kind) bool {
	return kind != Stop && kind != Kind(providers.ContentReaction) && kind != Kind(providers.ContentEdit)
}

func asks(n providers.Notice) bool {
	return n.Kind == providers.Reply && asksForAnswer(n.Content.Kind, n.Text)
}

func sideOf(kind providers.NoticeKind) Side {
	if kind == providers.Echo {
		return Phone
	}
	return Shopper
}

func (r Receiver) entryOf(c *row, m workflow.ChatNotice, now time.Time) newEntry {
	e := newEntry{
		at: m.At, side: sideOf(m.Kind), kind: Kind(m.Content.Kind), account: m.Account, message: r.messageName(c.store, m.Content.ID),
		sealedText: r.Sealer.Seal(c.store, fmt.Appendf(nil, "%.*s", maxKeptRunes, m.Text)),
		asks:       asks(m.Notice.Notice),
	}
	if e.at.IsZero() || e.at.After(now) {
		e.at = now
	}
	if m.Kind == providers.OptOut {
		e.kind = Stop
	}
	if m.Quoted.Cart == c.cart {
		e.attempt = m.Quoted.Attempt
	}
	if m.Content.Media.ID != "" {
		e.sealedMedia = r.Sealer.Seal(c.store, []byte(m.Content.Media.ID))
	}
	return e
}

// messageName hides a provider's id for a message, since WhatsApp's has the shopper's number in it.
func (r Receiver) messageName(store shop.StoreID, id string) shop.Identifier {
	if id == "" {
		return ""
	}
	return r.Hasher.Hash(store, "message:"+id)
}

// revoke clears a message that its writer has deleted.
func (r Receiver) revoke(ctx context.Context, tx pgx.Tx, c *row, m workflow.ChatNotice) error {
	_, err := tx.Exec(ctx, `
		UPDATE conversation_entries SET kind = $6, sealed_text = NULL, sealed_media = NULL
		WHERE store_id = $1 AND cart_id = $2 AND conversation_id = $3 AND side = $4 AND message = $5`,
		c.store, c.cart, c.id, sideOf(m.Kind), r.messageName(c.store, m.Content.Original), Deleted)
	return err
}

// conversationOf locks the conversation that a message belongs to, or returns shop.ErrNotFound. That is the shopper's open
// conversation, so that she has only one on a channel. Failing that, it is the one about the reminder that she quotes, or
// about whichever is newer of her latest reminder and her latest conversation.
func (r Receiver) conversationOf(ctx context.Context, tx pgx.Tx, store shop.StoreID, m workflow.ChatNotice, now time.Time) (*row, error) {
	people := sliceutil.Map(m.Shopper, func(address shop.Address) string { return string(address.Identifier(r.Hasher, store)) })
	since := now.Add(-replyPeriod)
	recent, err := db.Collect(ctx, tx, scanRow,
		selectRows+`identifier = ANY($2) AND channel = $3 AND open_until > $4 ORDER BY open_until DESC LIMIT 1 FOR UPDATE`,
		store, people, m.Channel, since)
	if err != nil {
		return nil, err
	}
	if len(recent) > 0 {
		if recent[0].isOpen(now) {
			return recent[0], nil
		}
		since = recent[0].openUntil
	}
	reminded, err := db.One(ctx, tx, pgx.RowToStructByPos[remindedPerson], remindedSQL, store, people, m.Channel, since, m.Quoted.Cart)
	if errors.Is(err, shop.ErrNotFound) && len(recent) > 0 {
		return recent[0], nil
	}
	if err != nil {
		return nil, err
	}
	c, err := db.One(ctx, tx, scanRow, selectRows+`cart_id = $2 AND channel = $3 AND identifier IN ($4, '') FOR UPDATE`,
		store, reminded.Cart, m.Channel, reminded.Person)
	if errors.Is(err, shop.ErrNotFound) && m.Kind != providers.OptOut && m.Content.Kind != providers.ContentRevoke {
		c, err = db.One(ctx, tx, scanRow, `
			INSERT INTO conversations (store_id, cart_id, channel, identifier, active_at) VALUES ($1, $2, $3, $4, $5) RETURNING `+rowColumns,
			store, reminded.Cart, m.Channel, reminded.Person, now)
	}
	if err != nil {
		return nil, err
	}
	address := m.Shopper[slices.Index(people, string(reminded.Person))]
	c.identifier, c.sealedAddress = reminded.Person, r.Sealer.Seal(store, []byte(address))
	return c, nil
}

type remindedPerson struct {
	Cart   shop.CartID
	Person shop.Identifier
}

// remindersToSQL lists the reminders that may have reached the people $2 on the channel $3.
const remindersToSQL = `
	SELECT m.cart_id, wanted AS person, m.permitted_at FROM unnest($2::text[]) wanted,
		LATERAL (SELECT cart_id FROM cart_people WHERE store_id = $1 AND identifier = wanted OFFSET 0) p,
		LATERAL (SELECT * FROM outbox WHERE store_id = $1 AND cart_id = p.cart_id OFFSET 0) m
	WHERE m.channel = $3 AND m.status IN ('sending', 'sent', 'delivered', 'unknown')`

// remindedSQL finds the quoted cart $5, or else the cart of the latest reminder since $4.
const remindedSQL = `
	SELECT cart_id, person FROM (
		SELECT id AS cart_id, person, 'infinity'::timestamptz AS permitted_at FROM carts, unnest($2::text[]) person
		WHERE store_id = $1 AND id = $5 AND NOT erased
		UNION ALL ` + remindersToSQL + `
	) reminded WHERE permitted_at > $4 ORDER BY permitted_at DESC LIMIT 1`
