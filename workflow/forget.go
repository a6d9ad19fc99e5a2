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

// ForgetClosed deletes a batch of the carts that were closed, and last active,
// before a time. It returns how many. One that waits for review stays.
func (e *Engine) ForgetClosed(ctx context.Context, store shop.StoreID, before time.Time) (forgotten int, err error) {
	closed := []State{Converted, Suppressed, Expired}
	ids, err := db.Collect(ctx, e.config.Pool, pgx.RowTo[shop.CartID], db.ForEach("$2", `
		SELECT id FROM carts WHERE state = wanted AND store_id = $1 AND heard_at < $3 AND greatest(changed_at, last_activity) < $3
		ORDER BY heard_at LIMIT $4`)+` LIMIT $4`, store, sliceutil.Strings(closed), before, cartsPerUnit)
	if err != nil || len(ids) == 0 {
		return 0, err
	}
	err = db.Tx(ctx, e.config.Pool, func(tx pgx.Tx) error {
		var old []*cart
		if err := e.within(ctx, tx, store, scope{carts: ids}, func(u *unit) error {
			old = slices.DeleteFunc(sliceutil.Map(ids, func(id shop.CartID) *cart { return u.carts[id] }), func(c *cart) bool {
				return c == nil || !slices.Contains(closed, c.state) || !later(c.changedAt, c.lastActivity).Before(before)
			})
			for _, c := range old {
				u.keepOptOuts(c)
			}
			return nil
		}); err != nil {
			return err
		}
		forgotten = len(old)
		return deleteCarts(ctx, tx, new(pgx.Batch), store, old)
	})
	return forgotten, err
}

// keepOptOuts lets the opt-outs that stop a cart's person outlast the cart.
func (u *unit) keepOptOuts(c *cart) {
	own := u.ownPeople(c)
	u.tieToOptOuts(c.customer.Identifier(u.config.Hasher, u.store.ID), own, c.people)
	u.messaged.note(c, own, slices.DeleteFunc(slices.Clone(own), func(id shop.Identifier) bool { return !u.consents[id].OptedOut }))
}

// deleteCarts sends some writes, and after them deletes saved carts with all that is
// kept under their ids. It leaves the days' totals as they are.
func deleteCarts(ctx context.Context, tx pgx.Tx, writes *pgx.Batch, store shop.StoreID, carts []*cart) error {
	for _, c := range carts {
		deletePeople(writes, store, c.id, c.people)
		writes.Queue(`DELETE FROM carts WHERE store_id = $1 AND id = $2`, store, c.id)
	}
	saveStateTotals(writes, store, sliceutil.Map(carts, func(c *cart) stateChange { return stateChange{c.state, c.reason, -1} }))
	ids := sliceutil.Map(carts, func(c *cart) string { return string(c.id) })
	return db.DeleteBy(ctx, tx, writes, store, "cart_id", ids, "cart_people") // whose key does not begin with the cart
}
