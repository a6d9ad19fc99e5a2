package db

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/shop"
)

const rowsPerPrune = 5000

// Prune deletes some of a table's rows that match a condition on a time, $1, and reports whether
// more may be left. It skips locked rows, so it never waits. The table and the condition are SQL.
func Prune(ctx context.Context, q Querier, table, matches string, before time.Time) (more bool, err error) {
	tag, err := q.Exec(ctx, fmt.Sprintf(`DELETE FROM %[1]s WHERE ctid = ANY(ARRAY(
		SELECT ctid FROM %[1]s WHERE %[2]s LIMIT %[3]d FOR UPDATE SKIP LOCKED))`, table, matches, rowsPerPrune), before)
	if err != nil {
		return false, fmt.Errorf("prune %s: %w", table, err)
	}
	return tag.RowsAffected() == rowsPerPrune, nil
}

// RowsPerBatch is how many rows one transaction of a Pruner deletes or changes.
const RowsPerBatch = 1000

// Pruner deletes one store's rows in many short transactions, so that no other work waits long.
type Pruner struct {
	Pool  *pgxpool.Pool
	Store shop.StoreID

	// Check, if it is set, begins each transaction. An error from it stops the work.
	Check func(context.Context, pgx.Tx, shop.StoreID) error
}

// Repeat runs batch in one transaction after another, until it reports that it changed no row.
func (p Pruner) Repeat(ctx context.Context, batch func(pgx.Tx) (changed int64, err error)) error {
	for {
		var changed int64
		err := Tx(ctx, p.Pool, func(tx pgx.Tx) (err error) {
			if p.Check != nil {
				if err := p.Check(ctx, tx, p.Store); err != nil {
					return err
				}
			}
			changed, err = batch(tx)
			return err
		})
		if err != nil || changed == 0 {
			return err
		}
	}
}

// DeleteWhere deletes the store's rows of a table that match a condition. The table and
// the condition are SQL, in which $1 is the store and the other arguments begin at $2.
func (p Pruner) DeleteWhere(ctx context.Context, table, matches string, args ...any) error {
	sql := fmt.Sprintf(`DELETE FROM %[1]s WHERE ctid = ANY(ARRAY(SELECT ctid FROM %[1]s WHERE store_id = $1 AND (%[2]s) LIMIT %[3]d))`,
		table, matches, RowsPerBatch)
	return p.Repeat(ctx, func(tx pgx.Tx) (int64, error) {
		tag, err := tx.Exec(ctx, sql, append([]any{p.Store}, args...)...)
		return tag.RowsAffected(), err
	})
}

// DeleteAll deletes all of the store's rows from each table in turn.
func (p Pruner) DeleteAll(ctx context.Context, tables ...string) error {
	for _, table := range tables {
		if err := p.DeleteWhere(ctx, table, "true"); err != nil {
			return err
		}
	}
	return nil
}

// QueueDeletes adds to a batch the statements that delete a store's rows from some tables, where a column
// has one of the values. Each value gets its own statement: given a list, the planner may scan all of the store's rows.
func QueueDeletes[Value ~string](writes *pgx.Batch, store shop.StoreID, column string, values []Value, tables ...string) {
	for _, table := range tables {
		for _, value := range values {
			writes.Queue(`DELETE FROM `+table+` WHERE store_id = $1 AND `+column+` = $2`, store, value)
		}
	}
}
