package conversation

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// maxShown is how many of a conversation's latest entries a thread has.
const maxShown = 500

// Query selects a page of conversations.
type Query struct {
	Closed bool // those that are not open, instead of those that are
	After  Position
	Limit  int
}

// Position is a place in a list. Its zero value is the start.
type Position struct {
	Rank int64 `json:"rank"`
	ID   ID    `json:"id"`
}

// Listed is a conversation in a list.
type Listed struct {
	Conversation
	Latest   Entry // without its Delivery
	Position Position
}

// The rank puts those that wait first, longest wait first, and then the others by their latest entry.
const listSQL = `
	SELECT c.*, ` + entryColumns + ` FROM (
		SELECT ` + rowColumns + `, rank FROM conversations, LATERAL (SELECT CASE
			WHEN open_until > $3 AND waiting_since IS NOT NULL THEN (extract(epoch FROM waiting_since) * 1e6)::bigint - (1::bigint << 62)
			ELSE -(extract(epoch FROM active_at) * 1e6)::bigint END) ranked (rank)
		WHERE store_id = $1 AND (open_until > $3 IS NOT TRUE) = $2 AND ($5::bigint = 0 OR (rank, id) > ($4, $5))
		ORDER BY rank, id LIMIT $6) c
	JOIN conversation_entries e ON (e.store_id, e.cart_id, e.conversation_id, e.number) = ($1, c.cart_id, c.id, c.last_entry)
	ORDER BY rank, id`

// List returns a page of conversations. Those that wait for an answer come first.
func (s Service) List(ctx context.Context, store shop.StoreID, query Query) ([]Listed, error) {
	now := s.Now()
	return db.Collect(ctx, s.Pool, func(from pgx.CollectableRow) (l Listed, err error) {
		var (
			c row
			e storedEntry
		)
		if err := from.Scan(slices.Concat(c.targets(), []any{&l.Position.Rank}, e.targets())...); err != nil {
			return l, err
		}
		if l.Conversation, err = c.show(s.Sealer, now); err != nil {
			return l, err
		}
		err = e.unseal(s.Sealer, store)
		l.Latest, l.Position.ID = e.Entry, c.id
		return l, err
	}, listSQL, store, query.Closed, now, query.After.Rank, query.After.ID, query.Limit)
}

// CountWaiting returns how many conversations wait for an answer.
func (s Service) CountWaiting(ctx context.Context, store shop.StoreID) (int, error) {
	return db.One(ctx, s.Pool, pgx.RowTo[int],
		`SELECT count(*) FROM conversations WHERE store_id = $1 AND open_until > $2 AND waiting_since IS NOT NULL`, store, s.Now())
}

// Thread is a conversation with what was said in it.
type Thread struct {
	Conversation
	Entries []Entry // oldest first, with the cart's reminders among them

	Refusal  Refusal // why it cannot be answered now; empty if it can
	OptedOut bool    // so an answer, if one may go at all, can have no link and no coupon
}

// Thread returns a conversation with its latest entries, or shop.ErrNotFound.
func (s Service) Thread(ctx context.Context, store shop.StoreID, id ID) (t Thread, err error) {
	now := s.Now()
	if err := db.Snapshot(ctx, s.Pool, func(tx pgx.Tx) error {
		c, err := load(ctx, tx, store, id)
		if err != nil {
			return err
		}
		if t.Conversation, err = c.show(s.Sealer, now); err != nil {
			return err
		}
		facts, err := s.factsOf(ctx, tx, c)
		if err != nil {
			return err
		}
		t.Refusal, t.OptedOut = facts.refusal(false, now), facts.optedOut()
		t.Entries, err = s.entries(ctx, tx, c, c.lastEntry-maxShown+1, c.lastEntry)
		return err
	}); err != nil {
		return Thread{}, err
	}
	reminders, err := s.reminders(ctx, store, t.Cart)
	t.Entries = append(reminders, t.Entries...)
	slices.SortStableFunc(t.Entries, func(a, b Entry) int { return a.heardAt.Compare(b.heardAt) })
	return t, err
}

// storedEntry is an entry as it is read.
type storedEntry struct {
	Entry
	sealedText  []byte
	chatMessage int
}

const entryColumns = `
	e.number, e.at, e.heard_at, e.side, coalesce(e.actor, ''), e.kind, e.sealed_text, e.sealed_media IS NOT NULL, coalesce(e.chat_message, 0)`

func (e *storedEntry) targets() []any {
	return []any{
		&e.Number, db.ScanTime(&e.At), db.ScanTime(&e.heardAt), &e.From, &e.Actor, &e.Kind, &e.sealedText, &e.HasMedia, &e.chatMessage,
	}
}

// unseal fills in the entry's text. A shopper may paste her own link back, so every side's links are disabled.
func (e *storedEntry) unseal(sealer shop.Sealer, store shop.StoreID) error {
	text, err := unseal(sealer, store, e.sealedText)
	e.Text = message.WithoutTokens(text)
	return err
}

// entries returns a conversation's entries from one number to another.
func (s Service) entries(ctx context.Context, tx pgx.Tx, c *row, first, last int) ([]Entry, error) {
	answers, err := s.Outbox.Chats().List(ctx, tx, c.store, c.cart)
	if err != nil {
		return nil, err
	}
	return db.Collect(ctx, tx, func(from pgx.CollectableRow) (Entry, error) {
		var e storedEntry
		if err := from.Scan(e.targets()...); err != nil {
			return Entry{}, err
		}
		if i := slices.IndexFunc(answers, func(m *outbox.ChatMessage) bool { return m.Attempt == e.chatMessage }); i >= 0 {
			e.Delivery = deliveryOf(&answers[i].Message)
		}
		err := e.unseal(s.Sealer, c.store)
		return e.Entry, err
	}, `
		SELECT `+entryColumns+` FROM conversation_entries e
		WHERE store_id = $1 AND cart_id = $2 AND conversation_id = $3 AND number BETWEEN $4 AND $5 ORDER BY number`,
		c.store, c.cart, c.id, first, last)
}

func deliveryOf(m *outbox.Message) *Delivery {
	d := &Delivery{Status: m.Status, DeliveredAt: m.DeliveredAt, ReadAt: m.ReadAt}
	switch m.Status {
	case outbox.Cancelled:
		d.Refusal = Refusal(m.Reason)
	case outbox.Failed, outbox.Unknown:
		if d.Code = m.Reason; (providers.Result{Code: m.Reason}).WindowClosed() {
			d.Refusal = WindowClosed
		}
	default:
	}
	return d
}

// reminders returns those of a cart's reminders that did or may have reached its shopper, on any channel.
func (s Service) reminders(ctx context.Context, store shop.StoreID, cart shop.CartID) (entries []Entry, _ error) {
	record, err := s.Carts.Record(ctx, store, cart)
	if err != nil {
		return nil, err
	}
	contents, err := s.Carts.Contents(ctx, store, record)
	for _, m := range record.Messages {
		if !m.Accepted() && !m.InDoubt() {
			continue
		}
		e := Entry{At: m.PermittedAt, heardAt: m.PermittedAt, From: Awda, Kind: Text, Step: m.Step, Delivery: deliveryOf(m)}
		if content, kept := contents[m.Attempt]; kept {
			e.Reminder = new(message.Show(content, true))
			e.Text = e.Reminder.Text
		}
		entries = append(entries, e)
	}
	return entries, err
}

// Reply is something that a shopper wrote back, other than a stop.
type Reply struct {
	Conversation ID
	Attempt      int // of the reminder that it answers
	At           time.Time
	Kind         Kind
	Text         string
}

// Replies returns what a cart's shopper wrote back, oldest first. Unlike the cart's record, it may hold a name or an address.
func (s Service) Replies(ctx context.Context, store shop.StoreID, cart shop.CartID) ([]Reply, error) {
	return db.Collect(ctx, s.Pool, func(from pgx.CollectableRow) (Reply, error) {
		var (
			r Reply
			e storedEntry
		)
		if err := from.Scan(append(e.targets(), &r.Conversation, &r.Attempt)...); err != nil {
			return r, err
		}
		err := e.unseal(s.Sealer, store)
		r.At, r.Kind, r.Text = e.heardAt, e.Kind, e.Text
		return r, err
	}, `
		SELECT `+entryColumns+`, conversation_id, coalesce(attempt, 0) FROM conversation_entries e
		WHERE store_id = $1 AND cart_id = $2 AND side = 'shopper' AND kind <> $3 ORDER BY heard_at, number`, store, cart, Stop)
}
