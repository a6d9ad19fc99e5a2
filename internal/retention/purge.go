package retention

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// lastTables go together with the store, since one that is installed again meanwhile needs them.
var lastTables = []string{"policies", "spent_refresh_tokens", "store_log", "accounts", "sweep_states", "subscription_checks"}

// purge deletes all of an uninstalled store but its hashed opt-outs. It stops with
// shop.ErrNotFound if the store comes back.
func (k Keeper) purge(ctx context.Context, store shop.StoreID) error {
	tables, err := db.TablesWith(ctx, k.Pool, "store_id")
	if err != nil {
		return err
	}
	whileGone := func(work func(pgx.Tx) (int64, error)) batch {
		return func() (changed int64, err error) {
			err = db.Tx(ctx, k.Pool, func(tx pgx.Tx) error {
				if err := db.Found(tx.Exec(ctx, `SELECT FROM stores WHERE id = $1 AND connection = 'uninstalled' FOR NO KEY UPDATE`, store)); err != nil {
					return err
				}
				changed, err = work(tx)
				return err
			})
			return changed, err
		}
	}
	steps := []batch{
		k.closedCarts(ctx, store, k.Now()),
		whileGone(func(tx pgx.Tx) (int64, error) { return k.Consents.Strip(ctx, tx, store, rowsPerBatch) }),
	}
	for _, table := range tables {
		condition := `store_id = $1`
		switch {
		case table == "consents" || table == "erasures" || table == "inbox_events" || slices.Contains(lastTables, table):
			continue
		case table == "inbox_queue": // what is due may be its return
			condition += ` AND status <> 'due'`
		}
		steps = append(steps, whileGone(func(tx pgx.Tx) (int64, error) { return deleteSome(ctx, tx, table, condition, store) }))
	}
	steps = append(steps, func() (int64, error) { return k.Inbox.Forget(ctx, store, k.Now(), rowsPerBatch) })
	return finish(append(steps, whileGone(func(tx pgx.Tx) (int64, error) {
		var writes pgx.Batch
		for _, table := range lastTables {
			writes.Queue(`DELETE FROM `+table+` WHERE store_id = $1`, store)
		}
		writes.Queue(`DELETE FROM stores WHERE id = $1`, store)
		return 0, tx.SendBatch(ctx, &writes).Close()
	}))...)
}
