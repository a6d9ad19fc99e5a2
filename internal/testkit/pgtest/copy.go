package pgtest

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

// CopyStore adds copies of a store, with its rows in every table. Their ids are the store's with a dash and a number from 1
// on. What is sealed for the store cannot be opened for a copy, so copies are good only for waiting.
func CopyStore(tb testing.TB, pool *pgxpool.Pool, store shop.StoreID, copies int) {
	tb.Helper()
	tables := TablesWith(tb, pool, "store_id")
	assert.NoError(tb, pgx.BeginFunc(tb.Context(), pool, func(tx pgx.Tx) error {
		assert.Must(tx.Exec(tb.Context(), `SET LOCAL session_replication_role = replica`)) // what triggers would write is copied too
		copyRows(tb, tx, "stores", "id", string(store), copies)
		for _, table := range tables {
			copyRows(tb, tx, table, "store_id", string(store), copies)
		}
		return nil
	}))
}

// CopyCart adds copies of a cart's own row, named as CopyStore's are.
func CopyCart(tb testing.TB, pool *pgxpool.Pool, cart shop.CartID, copies int) {
	tb.Helper()
	assert.NoError(tb, pgx.BeginFunc(tb.Context(), pool, func(tx pgx.Tx) error {
		copyRows(tb, tx, "carts", "id", string(cart), copies)
		return nil
	}))
}

// copyRows leaves out a copy that a key other than the renamed column forbids, such as a token.
func copyRows(tb testing.TB, tx pgx.Tx, table, renamed, name string, copies int) {
	tb.Helper()
	var others string
	assert.NoError(tb, tx.QueryRow(tb.Context(), `
		SELECT coalesce(string_agg(', ' || quote_ident(attname), ''), '') FROM pg_attribute
		WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = '' AND attname <> $2`,
		table, renamed).Scan(&others))
	_, err := tx.Exec(tb.Context(), `
		INSERT INTO `+table+` (`+renamed+others+`) OVERRIDING SYSTEM VALUE
		SELECT `+renamed+` || '-' || nth`+others+` FROM `+table+`, generate_series(1, $2) nth WHERE `+renamed+` = $1
		ON CONFLICT DO NOTHING`, name, copies)
	assert.NoError(tb, err)
}
