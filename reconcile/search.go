package reconcile

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Search asks the store for one shopper's carts, by customer id or else by phone,
// repairs what differs and returns their ids. It is recorded as a sweep of its
// own. If the store cannot be read, the error wraps workflow.ErrUnread.
func (r *Reconciler) Search(ctx context.Context, store shop.StoreID, person shop.Person) ([]shop.CartID, error) {
	began := r.config.Now()
	page, err := r.config.Lists.FindCarts(ctx, store, person)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", workflow.ErrUnread, err)
	}
	var (
		sweep int64
		found []Finding
	)
	err = db.Tx(ctx, r.config.Pool, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `
			INSERT INTO sweeps (store_id, trigger, started_at, ended_at, calls, cart_pages) VALUES ($1, $2, $3, $4, 1, 1)
			RETURNING id`, store, Searched, began, r.config.Now()).Scan(&sweep)
		if err == nil {
			found, err = r.compare(ctx, tx, store, sweep, page)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	countCall := func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE sweeps SET calls = calls + 1 WHERE store_id = $1 AND id = $2`, store, sweep)
		return err
	}
	for _, f := range found {
		if f.Repair != "" {
			continue
		}
		if err := r.reread(ctx, store, f, shop.ForGate, countCall); err != nil {
			return nil, err // the finding stays open for the next sweep
		}
	}
	return sliceutil.Map(page.Rows, func(cart shop.Cart) shop.CartID { return cart.ID }), nil
}
