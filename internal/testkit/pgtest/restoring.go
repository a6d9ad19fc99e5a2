package pgtest

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
)

// restoringStatements returns the statements that put every table and sequence of a database back as it is now.
// They delete rather than truncate, since truncating would make every connection forget its plans.
func restoringStatements(ctx context.Context, url string) ([]string, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	tables, err := db.Collect(ctx, conn, pgx.RowTo[string], `SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = current_schema()`)
	if err != nil {
		return nil, err
	}
	statements, err := db.Collect(ctx, conn, pgx.RowTo[string], `
		SELECT format('SELECT setval(%L, %s, %L)', sequencename, coalesce(last_value, start_value), last_value IS NOT NULL) FROM pg_sequences`)
	if err != nil {
		return nil, err
	}
	for _, table := range tables {
		var rows *string
		if err := conn.QueryRow(ctx, `SELECT quote_literal(json_agg(t)) FROM `+table+` t`).Scan(&rows); err != nil {
			return nil, err
		}
		statements = append(statements, `DELETE FROM `+table)
		if rows != nil {
			const insert = `INSERT INTO %s OVERRIDING SYSTEM VALUE SELECT * FROM json_populate_recordset(NULL::%[1]s, %s)`
			statements = append(statements, fmt.Sprintf(insert, table, *rows))
		}
	}
	return statements, nil
}
