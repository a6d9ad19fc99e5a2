package links

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// EraseCarts adds to a batch the statements that delete some carts' links and clicks.
func EraseCarts(writes *pgx.Batch, store shop.StoreID, carts []shop.CartID) {
	db.QueueDeletes(writes, store, "cart_id", carts, "links", "clicks")
}

// Purge deletes all of a store's links and clicks.
func Purge(ctx context.Context, p db.Pruner) error { return p.DeleteAll(ctx, "links", "clicks") }
