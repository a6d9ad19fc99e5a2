package retention

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
)

// purge deletes all of an uninstalled store but its hashed opt-outs. It stops with
// shop.ErrNotFound if the store is installed again meanwhile.
func (s Service) purge(ctx context.Context, store shop.StoreID) error {
	pruner := db.Pruner{Pool: s.Pool, Store: store, Check: tenant.LockUninstalled}
	for _, purge := range s.Owners.Purge {
		if err := purge(ctx, pruner); err != nil {
			return err
		}
	}
	return db.Tx(ctx, s.Pool, func(tx pgx.Tx) error {
		if err := tenant.LockUninstalled(ctx, tx, store); err != nil {
			return err
		}
		for _, deleteStore := range s.Owners.DeleteStore {
			if err := deleteStore(ctx, tx, store); err != nil {
				return err
			}
		}
		return nil
	})
}
