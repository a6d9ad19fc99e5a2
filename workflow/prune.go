package workflow

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

var errErased = errors.New("the cart has been erased meanwhile")

// oldOrder also looks at as_of, since an order that is known only by its cancellation has no true placed_at.
const oldOrder = `placed_at < $2 AND as_of < $2`

// Prune deletes a store's old closed carts and orders, and clears the contents of its old messages.
func (e *Engine) Prune(ctx context.Context, p db.Pruner, before shop.Cutoffs) error {
	return errors.Join(
		e.pruneContents(ctx, p, before.Events),
		p.DeleteWhere(ctx, "past_activity", `(SELECT heard_at FROM carts WHERE store_id = $1 AND id = cart_id) < $2`, before.Backtests),
		e.pruneClosed(ctx, p, before.Carts),
		p.DeleteWhere(ctx, "cart_counts", `minute < $2::timestamptz - interval '8 days'`, before.Events), // floods look back a week
		p.DeleteWhere(ctx, "flood_decisions", `until < $2::timestamptz - interval '8 days'`, before.Events),
		p.DeleteWhere(ctx, "recipient_ids", `seen_at < $2`, before.Carts),
		p.DeleteWhere(ctx, "recipient_stops", `at < $2`, before.Carts),
		pruneOrders(ctx, p, before.Carts),
	)
}

// Purge deletes all of a store's carts, orders and totals. The closed carts go first and whole,
// so that a store which is installed again meanwhile finds none of them half deleted.
func (e *Engine) Purge(ctx context.Context, p db.Pruner) error {
	if err := e.pruneClosed(ctx, p, e.config.Now()); err != nil {
		return err
	}
	return p.DeleteAll(ctx, "arms", "cart_counts", "cart_history", "cart_people", "carts", "coupons", "customer_addresses",
		"customer_aliases", "customers", "entries", "messaged_addresses", "order_people", "orders", "past_activity",
		"flood_decisions", "recipient_ids", "recipient_stops", "state_totals", "lagging_lists")
}

// pruneContents spares the carts in review, since an operator needs their messages to decide.
func (e *Engine) pruneContents(ctx context.Context, p db.Pruner, before time.Time) error {
	return p.Repeat(ctx, func(tx pgx.Tx) (int64, error) {
		inReview, err := db.Collect(ctx, tx, pgx.RowTo[shop.CartID],
			`SELECT id FROM carts WHERE state = $2 AND store_id = $1`, p.Store, ReviewRequired)
		if err != nil {
			return 0, err
		}
		return e.config.Outbox.PruneContents(ctx, tx, p.Store, before, inReview)
	})
}

func pruneOrders(ctx context.Context, p db.Pruner, before time.Time) error {
	err := p.DeleteWhere(ctx, "order_people", `order_id IN (SELECT id FROM orders WHERE store_id = $1 AND `+oldOrder+`)`, before)
	if err != nil {
		return err
	}
	return p.DeleteWhere(ctx, "orders", oldOrder, before)
}

var oldCartsSQL = db.ForEach("$2", `
	SELECT id FROM carts WHERE state = wanted AND store_id = $1 AND heard_at < $3 AND greatest(changed_at, last_activity) < $3
	ORDER BY heard_at LIMIT $4`) + ` LIMIT $4`

// pruneClosed deletes the carts that were closed, and last active, before a time. A cart that waits for review stays.
func (e *Engine) pruneClosed(ctx context.Context, p db.Pruner, before time.Time) error {
	closed := []State{Converted, Suppressed, Expired}
	return p.Repeat(ctx, func(tx pgx.Tx) (int64, error) {
		ids, err := db.Collect(ctx, tx, pgx.RowTo[shop.CartID], oldCartsSQL, p.Store, sliceutil.Strings(closed), before, cartsPerUnit)
		if err != nil || len(ids) == 0 {
			return 0, err
		}
		var old []*cart
		err = e.withUnit(ctx, tx, p.Store, scope{carts: ids}, func(u *unit) error {
			for _, id := range ids {
				// The cart may have changed while we waited for its lock.
				if c := u.carts[id]; c != nil && slices.Contains(closed, c.state) && later(c.changedAt, c.lastActivity).Before(before) {
					u.keepOptOuts(c)
					old = append(old, c)
				}
			}
			return nil
		})
		if err != nil {
			return 0, err
		}
		var writes pgx.Batch
		e.config.deleteCarts(&writes, p.Store, old)
		return int64(len(old)), tx.SendBatch(ctx, &writes).Close()
	})
}

// keepOptOuts copies the links between a cart's person and their opt-outs to other
// tables, so that the opt-outs still stop that person once the cart is deleted.
func (u *unit) keepOptOuts(c *cart) {
	own := u.ownPeople(c)
	u.linkToOptOuts(c.customer.Identifier(u.config.Hasher, u.store.ID), own, c.people)
	u.messaged.note(c, own, sliceutil.WithoutFunc(own, func(id shop.Identifier) bool { return !u.consents[id].OptedOut }))
}
