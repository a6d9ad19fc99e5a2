package db

import (
	"context"

	"github.com/jackc/pgx/v5"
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
