package reconcile

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// Prune deletes a store's old sweeps, and the findings that were repaired as long ago.
func Prune(ctx context.Context, p db.Pruner, before shop.Cutoffs) error {
	if err := p.DeleteWhere(ctx, "findings", `repaired_at < $2`, before.Events); err != nil {
		return err
	}
	return p.DeleteWhere(ctx, "sweeps", `ended_at < $2`, before.Events)
}

// Erase forgets that a sweep has seen a shopper's carts.
func Erase(ctx context.Context, tx pgx.Tx, store shop.StoreID, shopper shop.ErasedShopper) error {
	var writes pgx.Batch
	db.QueueDeletes(&writes, store, "cart_id", shopper.Carts, "listed_carts")
	return tx.SendBatch(ctx, &writes).Close()
}

// Purge deletes the record of a store's sweeps.
func Purge(ctx context.Context, p db.Pruner) error {
	return p.DeleteAll(ctx, "findings", "listed_carts", "sweeps")
}

// DeleteStore takes a store off the schedules of sweeps and checks, in the transaction that deletes the store.
func DeleteStore(ctx context.Context, tx pgx.Tx, store shop.StoreID) error {
	var writes pgx.Batch
	writes.Queue(`DELETE FROM sweep_states WHERE store_id = $1`, store)
	writes.Queue(`DELETE FROM subscription_checks WHERE store_id = $1`, store)
	return tx.SendBatch(ctx, &writes).Close()
}
