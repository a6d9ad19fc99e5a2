package workflow

import (
	"cmp"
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
	places, err := db.Collect(ctx, tx, pgx.RowToStructByPos[recheckPlace], recheckSQL, pgx.NamedArgs{
		"store": store, "time": change.AfterTime, "id": change.After, "limit": cartsPerUnit,
		"states": sliceutil.Strings(openAnd(ReviewRequired)), "oldest": oldest,
		"order_prefix": shop.OrderID("").CartID(), "oldest_unpaid": db.Time(oldestUnpaid(current, oldest)),
	})
	if err != nil {
		return nil, fmt.Errorf("page through carts: %w", err)
	}
	if len(places) == 0 {
		return nil, nil
	}
	page := sliceutil.SortedSet(sliceutil.Map(places, func(p recheckPlace) shop.CartID { return p.Cart }))
	if len(places) == cartsPerUnit {
		last := places[len(places)-1]
		change.AfterTime, change.After = last.Time, last.Cart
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

// recheckPlace is a cart's place in the pass.
type recheckPlace struct {
	Time time.Time
	Cart shop.CartID
}

// recheckSQL lists the carts that a change could move: the open ones, those in review, those that are suppressed for a
// mendable reason and are still young enough, and the orders that wait for payment. Each kind is in the order of its own
// index's time, so that no old closed cart is read.
//
// A unit that began before the change may suppress a cart during the pass. That never moves the cart to an earlier place, so
// the pass still reaches it.
var recheckSQL = `
	SELECT page.* FROM unnest(@states::text[]) wanted, LATERAL (
		SELECT heard_at AS at, id FROM carts WHERE state = wanted AND store_id = @store AND (heard_at, id) > (@time, @id)
		ORDER BY heard_at, id LIMIT @limit) page
	UNION ALL
	(SELECT greatest(heard_at, last_activity) AS at, id FROM carts -- from the index carts_mendable
		WHERE store_id = @store AND reason IN ` + db.OneOf(mendableReasons) + ` AND last_activity > @oldest::timestamptz
			AND (greatest(heard_at, last_activity), id) > (greatest(@time, @oldest), CASE WHEN @time >= @oldest THEN @id ELSE '' END)
		ORDER BY at, id LIMIT @limit)
	UNION ALL
	(SELECT placed_at, @order_prefix || id FROM orders
		WHERE store_id = @store AND placed_at >= @oldest_unpaid AND placed_at >= @time AND progress = 'unpaid'
			AND (placed_at, @order_prefix || id) > (@time, @id)
		ORDER BY placed_at, id LIMIT @limit)
	ORDER BY at, id LIMIT @limit`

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
		if ok && (!found || cmp.Or(change.AfterTime.Compare(widest.AfterTime), cmp.Compare(change.After, widest.After)) <= 0) {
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
