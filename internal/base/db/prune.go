package db

import (
	"context"
	"fmt"
	"time"
)

const rowsPerPrune = 5000

// Prune deletes some of a table's rows that match a condition on a time, $1, and
// reports whether more may be left. It never waits. The table and the condition are SQL.
func Prune(ctx context.Context, q Querier, table, matches string, before time.Time) (more bool, err error) {
	tag, err := q.Exec(ctx, fmt.Sprintf(`DELETE FROM %[1]s WHERE ctid = ANY(ARRAY(
		SELECT ctid FROM %[1]s WHERE %[2]s LIMIT %[3]d FOR UPDATE SKIP LOCKED))`, table, matches, rowsPerPrune), before)
	if err != nil {
		return false, fmt.Errorf("prune %s: %w", table, err)
	}
	return tag.RowsAffected() == rowsPerPrune, nil
}
