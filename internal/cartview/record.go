package cartview

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/pack"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Summary is where a cart stands. Like the rest of a cart's record, it holds no
// name or address.
type Summary struct {
	ID            shop.CartID
	State         workflow.State
	Reason        policy.Reason // empty in an open state
	PolicyVersion int
	Arm           policy.Arm   // empty until it is first eligible
	Order         shop.OrderID // that converted it
	Total         shop.Money   // at its latest read
	CheckoutURL   string
	Bill          shop.Bill // at its latest read, if it stands for an unpaid order
	HeardAt       time.Time
	LastActivity  time.Time
	ChangedAt     time.Time
	Sequence      int  // of its latest change, or its messages'
	Erased        bool // it is an erased shopper's, so nothing else is kept of it
}

// Record is all that is known of a cart. Its lists are oldest first.
type Record struct {
	Summary
	Waiting
	Messages []*outbox.Message
	Changes  []Change
	Reads    []Read
}

// Outcome returns the class of the provider's answer, if a message's reason is that provider's code.
func (r Record) Outcome(m *outbox.Message) (outcome string) {
	for _, change := range r.Changes {
		if change.Attempt == m.Attempt && change.Reason == m.Reason && change.Outcome != "" {
			outcome = change.Outcome
		}
	}
	return outcome
}

// Change is an entry of a cart's history.
type Change struct {
	Sequence      int
	At            time.Time
	Attempt       int    // of the message that changed; 0 if the cart did
	From, To      string // states, or a message's statuses
	Reason        string
	Outcome       string // the class of the provider's answer, if the reason is its code
	Actor         string
	Trigger       string
	PolicyVersion int
	Read          int             // the number of the cart's latest read at the time; 0 if none
	Facts         json.RawMessage // what the planner was told and decided, if it was asked
	Note          string
}

// Read is one read of a cart from its store.
type Read struct {
	Number   int
	At       time.Time
	Trigger  string
	Result   string          // the cart's status, "not_found" or "failed"
	Snapshot json.RawMessage // empty if it repeats the last one
}

const summaryColumns = `
	id, state, reason, policy_version, coalesce(arm, ''), coalesce(order_id, ''), heard_at, last_activity, changed_at, log_length, erased,
	(SELECT snapshot FROM cart_reads WHERE store_id = c.store_id AND cart_id = c.id AND number = c.snapshot_read),
	(SELECT json_build_object('number', number, 'method', payment_method, 'amount', total::text, 'currency', currency) FROM orders
	 WHERE kind(c.id) = 'unpaid_order' AND store_id = c.store_id AND id = substr(c.id, length('order:') + 1))`

// orderRecord is what the events of an unpaid order said. It describes one that was paid or stopped before its first read.
type orderRecord struct {
	Number, Method string
	shop.Money
}

func scanSummary(row pgx.CollectableRow) (s Summary, err error) {
	var (
		read  *workflow.Snapshot
		order *orderRecord
	)
	err = row.Scan(&s.ID, &s.State, &s.Reason, &s.PolicyVersion, &s.Arm, &s.Order,
		db.ScanTime(&s.HeardAt), db.ScanTime(&s.LastActivity), db.ScanTime(&s.ChangedAt), &s.Sequence, &s.Erased, &read, &order)
	switch {
	case read != nil:
		s.Total, s.CheckoutURL, s.Bill = read.Cart.Total, read.Cart.CheckoutURL, read.Cart.Bill
	case order != nil:
		s.Total, s.Bill = order.Money, shop.Bill{Number: order.Number, Method: order.Method}
	}
	return s, err
}

// Cart returns where a cart stands, or shop.ErrNotFound.
func (v Views) Cart(ctx context.Context, store shop.StoreID, id shop.CartID) (Summary, error) {
	return summary(ctx, v.Pool, store, id)
}

// Lookup returns where each of some carts stands, leaving out unknown ones.
func (v Views) Lookup(ctx context.Context, store shop.StoreID, ids []shop.CartID) ([]Summary, error) {
	return db.Collect(ctx, v.Pool, scanSummary,
		db.ForEach("$2", `SELECT `+summaryColumns+` FROM carts c WHERE store_id = $1 AND id = wanted`), store, sliceutil.Strings(ids))
}

func summary(ctx context.Context, q db.Querier, store shop.StoreID, id shop.CartID) (Summary, error) {
	return db.One(ctx, q, scanSummary, `SELECT `+summaryColumns+` FROM carts c WHERE store_id = $1 AND id = $2`, store, id)
}

// Record returns a cart's whole record, or shop.ErrNotFound.
func (v Views) Record(ctx context.Context, store shop.StoreID, id shop.CartID) (record Record, err error) {
	err = db.Snapshot(ctx, v.Pool, func(tx pgx.Tx) error {
		if record.Summary, err = summary(ctx, tx, store, id); err != nil {
			return err
		}
		if record.Messages, err = v.Outbox.List(ctx, tx, store, id); err != nil {
			return err
		}
		if record.Waiting, err = v.waiting(ctx, tx, store, record.Summary); err != nil {
			return err
		}
		if record.Changes, err = v.changes(ctx, tx, store, id); err != nil {
			return err
		}
		record.Reads, err = db.Collect(ctx, tx, func(row pgx.CollectableRow) (r Read, err error) {
			err = row.Scan(&r.Number, db.ScanTime(&r.At), &r.Trigger, &r.Result, (*pack.JSON)(&r.Snapshot))
			return r, err
		}, `SELECT number, at, trigger, result, snapshot FROM cart_reads WHERE store_id = $1 AND cart_id = $2 ORDER BY number`, store, id)
		return err
	})
	return record, err
}

func (v Views) changes(ctx context.Context, tx pgx.Tx, store shop.StoreID, id shop.CartID) ([]Change, error) {
	return db.Collect(ctx, tx, func(row pgx.CollectableRow) (c Change, err error) {
		var note []byte
		err = row.Scan(&c.Sequence, db.ScanTime(&c.At), &c.Attempt, &c.From, &c.To, &c.Reason, &c.Outcome, &c.Actor, &c.Trigger,
			&c.PolicyVersion, &c.Read, (*pack.JSON)(&c.Facts), &note)
		if err == nil && note != nil {
			note, err = v.Sealer.Open(store, note)
		}
		c.Note = string(note)
		return c, err
	}, `
		SELECT sequence, at, coalesce(attempt, 0), from_state, to_state, reason, coalesce(outcome, ''), actor, trigger, policy_version,
			coalesce(read, 0), facts, sealed_note
		FROM cart_log WHERE store_id = $1 AND cart_id = $2 ORDER BY sequence`, store, id)
}

// Contents returns what a record's messages said, by attempt. One that never
// passed the gate has none, nor has one that is past keeping.
func (v Views) Contents(ctx context.Context, store shop.StoreID, record Record) (map[int]providers.Message, error) {
	contents := map[int]providers.Message{}
	return contents, db.Snapshot(ctx, v.Pool, func(tx pgx.Tx) error {
		for _, m := range record.Messages {
			if m.Reference == "" {
				continue
			}
			switch content, err := v.Outbox.Content(ctx, tx, store, m.Cart, m.Attempt); {
			case err == nil:
				contents[m.Attempt] = content
			case !errors.Is(err, shop.ErrNotFound):
				return err
			}
		}
		return nil
	})
}

// Label returns what people know a cart by: its id or, for an unpaid order, its number.
func (s Summary) Label() string { return cmp.Or(s.Bill.Number, string(s.ID.Order()), string(s.ID)) }
