package catalog

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// Prune deletes the details that have long been stale, unless they are being fetched again.
func Prune(ctx context.Context, p db.Pruner, before shop.Cutoffs) error {
	return p.DeleteWhere(ctx, "details", `due_at IS NULL AND fresh_until < $2`, before.Events)
}

// Export returns what the store has said of a customer.
func Export(ctx context.Context, tx pgx.Tx, store shop.StoreID, id shop.CustomerID) (shop.KnownCustomer, error) {
	rows, err := records(ctx, tx, store, []subject{{customer, string(id)}})
	if len(rows) == 0 {
		return shop.KnownCustomer{}, err
	}
	return rows[0].customer(), err
}

// Erase deletes what the store has said of a shopper.
func Erase(ctx context.Context, tx pgx.Tx, store shop.StoreID, shopper shop.ErasedShopper) error {
	_, err := tx.Exec(ctx, `DELETE FROM details WHERE store_id = $1 AND kind = $2 AND id = $3`, store, customer, shopper.Customer)
	return err
}

// Purge deletes all of a store's details.
func Purge(ctx context.Context, p db.Pruner) error { return p.DeleteAll(ctx, "details") }
