package workflow

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// Mismatch is a way in which a store's lists and Awda's record can differ.
type Mismatch string

// The mismatches.
const (
	MissingLocally    Mismatch = "missing_locally"    // listed by the store, unknown here
	ChangedRemotely   Mismatch = "changed_remotely"   // listed otherwise than it is recorded
	StaleVerification Mismatch = "stale_verification" // scheduled, and last read too long ago
	MissingRemotely   Mismatch = "missing_remotely"   // open here, absent from a whole pass
	MissingOrder      Mismatch = "missing_order"      // an order whose event never came
	UnreadableRow     Mismatch = "unreadable_row"
)

// Difference is a listed cart that was not as Awda had it.
type Difference struct {
	Cart      shop.CartID
	Kind      Mismatch
	NeedsRead bool  // its repair takes a Reread
	State     State // now that the row is taken in
	Reason    policy.Reason
}

// CompareCarts compares a page of a store's list of carts with Awda's records, applies each difference as the lost
// event would have been applied, and returns the differences. It runs in the caller's transaction.
func (e *Engine) CompareCarts(ctx context.Context, tx pgx.Tx, store shop.StoreID, rows []shop.Cart) (differences []Difference, err error) {
	if len(rows) == 0 {
		return nil, nil
	}
	people := sliceutil.Map(rows, func(row shop.Cart) []shop.Identifier { return row.Person.Identifiers(e.config.Hasher, store) })
	s := scope{carts: sliceutil.Map(rows, func(row shop.Cart) shop.CartID { return row.ID }), people: slices.Concat(people...)}
	err = e.withUnit(ctx, tx, store, s, func(u *unit) error {
		for _, row := range rows {
			if kind := u.compare(row); kind != "" {
				differences = append(differences, Difference{Cart: row.ID, Kind: kind})
			}
		}
		for i, d := range differences { // only now, since a later row may supersede an earlier one
			c := u.carts[d.Cart]
			differences[i].State, differences[i].Reason = c.state, c.reason
			differences[i].NeedsRead = d.Kind == ChangedRemotely && c.verified()
		}
		return nil
	})
	return differences, err
}

// compare returns "" if the row says nothing new.
func (u *unit) compare(row shop.Cart) Mismatch {
	c, known := u.carts[row.ID]
	kind := ChangedRemotely
	if !known {
		kind = MissingLocally
	}
	u.cause = cause{actor: actorEngine, trigger: string(kind)}
	switch {
	case !known, c.erased:
		c = u.cartSeen(row, clampToSeen(row.UpdatedAt, u.now))
		if c.swept = true; c.erased { // its event was not lost
			return ""
		}
	case c.state == Converted, fromTheFuture(row.UpdatedAt, u.now):
		return ""
	case row.UpdatedAt.After(c.lastActivity), u.looksRefilled(c, row.Items, row.UpdatedAt):
		c.clearContradictions()
		u.cartSeen(row, row.UpdatedAt)
	case c.goneFromStore() && u.planWith(c, nil).Verdict != policy.Expire:
		c.addContradiction(u.now)
		u.reopen(c, foundAgain, u.now)
		u.advancePerson(c)
	case !c.verified():
		return ""
	case c.snapshot.matches(row):
		c.clearContradictions()
		return ""
	case c.contradictions >= maxContradictions: // another read would show no more
		return ""
	default:
		c.addContradiction(u.now)
		u.advance(c)
	}
	return kind
}

// matches reports whether a row of the store's list agrees with the cart as it was last read. A row that is older than
// the read counts as agreeing, since the list may lag.
func (s *Snapshot) matches(row shop.Cart) bool {
	sameItem := func(a, b shop.Item) bool { return a.Product == b.Product && a.Quantity == b.Quantity }
	read := s.Cart
	return row.UpdatedAt.Before(read.UpdatedAt) ||
		!row.Total.Less(read.Total) && !read.Total.Less(row.Total) && !slices.ContainsFunc(row.Items, func(listed shop.Item) bool {
			return !slices.ContainsFunc(read.Items, func(item shop.Item) bool { return sameItem(item, listed) })
		})
}

// CompareOrders brings the status of known orders up to date from a page of a
// store's list, and returns the ids of the others.
func (e *Engine) CompareOrders(ctx context.Context, tx pgx.Tx, store shop.StoreID, rows []shop.Order) (unknown []shop.OrderID, err error) {
	type recorded struct {
		ID     shop.OrderID
		Status string
		Erased bool
		Kept   bool // a cart stands for it
	}
	known, err := db.Collect(ctx, tx, pgx.RowToStructByPos[recorded],
		db.ForEach("$2", `
			SELECT id, coalesce(status, ''), erased, EXISTS (SELECT FROM carts WHERE store_id = $1 AND id = $3 || wanted)
			FROM orders WHERE store_id = $1 AND id = wanted`),
		store, sliceutil.Map(rows, func(row shop.Order) string { return string(row.ID) }), shop.OrderID("").CartID())
	if err != nil {
		return nil, fmt.Errorf("look orders up: %w", err)
	}
	var (
		changed orderTable
		events  []inbox.Event // for the changes that concern a cart
	)
	for _, row := range rows {
		i := slices.IndexFunc(known, func(order recorded) bool { return order.ID == row.ID })
		if i < 0 {
			unknown = append(unknown, row.ID)
			continue
		}
		// The gate records the orders that it sees, so one that waits for payment may be known although its event was lost.
		overlooked := row.Progress == shop.OrderUnpaid && !known[i].Kept
		switch {
		case known[i].Erased, known[i].Status == row.Status && !overlooked:
		case overlooked, known[i].Kept, row.Progress == shop.OrderCancelled: // carts that a cancelled order held back may go on
			events = append(events, inbox.Event{Kind: string(ChangedRemotely), Data: shop.OrderSeen{At: e.config.Now(), Order: row}})
		default:
			changed.seen = append(changed.seen, orderSighting{order: row, asOf: e.config.Now()})
		}
	}
	if err := e.Apply(ctx, tx, store, events); err != nil {
		return nil, err
	}
	var writes pgx.Batch
	changed.save(&writes, store)
	return unknown, tx.SendBatch(ctx, &writes).Close()
}

// VerifiedCart is an open cart that its store has confirmed.
type VerifiedCart struct {
	ID         shop.CartID
	State      State
	ObservedAt time.Time
	VerifiedAt time.Time
}

// VerifiedCarts returns up to limit such carts, in order of id from after on. It leaves out those that the store has
// contradicted itself about so often that another read would show nothing new.
func (e *Engine) VerifiedCarts(ctx context.Context, store shop.StoreID, after shop.CartID, limit int) ([]VerifiedCart, error) {
	return db.Collect(ctx, e.config.Pool, pgx.RowToStructByPos[VerifiedCart], `
		SELECT id, state, observed_at, verified_at FROM carts
		WHERE store_id = $1 AND state = ANY($2) AND id > $3 AND contradictions < $4
		ORDER BY id LIMIT $5`, store, sliceutil.Strings([]State{Scheduled, Dispatched, Delivered}), after, maxContradictions, limit)
}
