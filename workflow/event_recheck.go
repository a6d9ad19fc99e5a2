package workflow

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// recheckPage handles the events that concern a whole store, such as a new policy. It returns a handler for one page
// of the store's carts, and queues an event for the next page, so that a large store locks few people at a time and
// takes turns with other stores. A cart whose page has not come yet is safe, since the gate checks the store's current
// state.
func (e *Engine) recheckPage(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) ([]eventHandler, error) {
	change, origin, found := widestChange(events)
	if !found {
		return nil, nil
	}
	current, err := e.config.Policies.Current(ctx, tx, store)
	if err != nil {
		return nil, fmt.Errorf("load the policy: %w", err)
	}
	if err := resolveDroppedCodes(ctx, tx, store, &current.Document, e.config.Now()); err != nil {
		return nil, err
	}
	oldest := e.config.Now().Add(-time.Duration(current.Document.MaxCartAge))
	page, err := db.Collect(ctx, tx, pgx.RowTo[shop.CartID], recheckSQL,
		store, change.After, sliceutil.Strings(openAnd(ReviewRequired)), sliceutil.Strings(mendableReasons), cartsPerUnit, oldest,
		shop.OrderID("").CartID(), db.Time(oldestUnpaid(current, oldest)))
	if err != nil {
		return nil, fmt.Errorf("page through carts: %w", err)
	}
	if len(page) == 0 {
		return nil, nil
	}
	if len(page) == cartsPerUnit {
		change.After = page[len(page)-1]
		if err := e.config.Inbox.Put(ctx, tx, store, change); err != nil {
			return nil, err
		}
	}
	return []eventHandler{{scope: scope{carts: page}, cause: origin, apply: func(u *unit) {
		for _, id := range page {
			if id.Kind() == shop.AbandonedCart || u.observeUnpaid(id.Order()) != nil {
				u.recheck(u.carts[id])
			}
		}
	}}}, nil
}

// recheckSQL lists the carts that a change could move, and the orders placed since $8 that wait for payment.
const recheckSQL = `
	(SELECT id FROM carts
		WHERE store_id = $1 AND id > $2 AND (state = ANY($3) OR reason = ANY($4) AND last_activity > $6) ORDER BY id LIMIT $5)
	UNION
	SELECT $7 || id FROM orders WHERE store_id = $1 AND placed_at >= $8 AND progress = 'unpaid' AND $7 || id > $2
	ORDER BY id LIMIT $5`

// oldestUnpaid returns the earliest placing of an order that a policy could remind of, or zero if it reminds of none.
func oldestUnpaid(current *policy.Version, tooOld time.Time) time.Time {
	if current.UnpaidSince.IsZero() {
		return time.Time{}
	}
	return later(tooOld, current.UnpaidSince.Truncate(time.Second).Add(-time.Duration(current.Document.Backfill)))
}

// widestChange picks, among the events that concern a whole store, the one that has the most carts still to visit. Its
// pass over the carts does the others' work too.
func widestChange(events []inbox.Event) (widest shop.StoreChanged, origin cause, found bool) {
	for _, event := range events {
		change, ok := event.Data.(shop.StoreChanged)
		if _, uninstalled := event.Data.(shop.Uninstalled); uninstalled {
			change, ok = shop.StoreChanged{What: event.Kind}, true
		}
		if ok && (!found || change.After <= widest.After) {
			widest, origin, found = change, causeOf(event), true
		}
	}
	return widest, origin, found
}

// recheck advances a cart after a change to its whole store.
func (u *unit) recheck(c *cart) {
	if c.state == Observed && c.readFailures == 0 {
		c.verifyAt = earlier(c.verifyAt, u.settledAt(c.observedAt)) // the settle time may have shrunk
	}
	if m := c.pending(); m != nil && (m.Reason == string(stopWaiting) || m.Reason == string(deadLetter)) {
		m.EndBackoff() // the change may be that the stop has gone
	}
	u.advance(c)
}
