package db

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/shop"
)

// TablesWith returns the quoted names of the tables that have a store_id and another
// column. Whatever deletes asks the schema, so that no new table can be forgotten.
func TablesWith(ctx context.Context, q Querier, column string) ([]string, error) {
	return Collect(ctx, q, pgx.RowTo[string], `
		SELECT oid::regclass::text FROM pg_class c
		WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace
			AND ARRAY['store_id', $1::name] <@ ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid)
		ORDER BY 1`, column)
}

// DeleteBy sends some writes, and after them deletes a store's rows by a column from every table
// that has it, but for one. Each value gets its own statement: given a list, the planner may
// scan all of the store's rows.
func DeleteBy(ctx context.Context, tx pgx.Tx, writes *pgx.Batch, store shop.StoreID, column string, values []string, except string) error {
	tables, err := TablesWith(ctx, tx, column)
	if err != nil {
		return err
	}
	for _, table := range slices.DeleteFunc(tables, func(table string) bool { return table == except }) {
		for _, value := range values {
			writes.Queue(`DELETE FROM `+table+` WHERE store_id = $1 AND `+column+` = $2`, store, value)
		}
	}
	return tx.SendBatch(ctx, writes).Close()
}
