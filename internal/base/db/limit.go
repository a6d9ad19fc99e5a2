package db

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/shop"
)

// LockStore takes a store's advisory lock of that name, and holds it until the transaction ends.
func LockStore(ctx context.Context, tx pgx.Tx, store shop.StoreID, name string) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, LockKey(name, string(store)))
	return err
}

// UnderLimit reports whether a store has fewer rows in a table than a limit. It takes a lock that makes other
// callers wait until the transaction ends, so two of them cannot both add the last row. The table is SQL.
func UnderLimit(ctx context.Context, tx pgx.Tx, table string, store shop.StoreID, limit int) (bool, error) {
	if err := LockStore(ctx, tx, store, table); err != nil {
		return false, err
	}
	return One(ctx, tx, pgx.RowTo[bool], `SELECT count(*) < $2 FROM `+table+` WHERE store_id = $1`, store, limit)
}
