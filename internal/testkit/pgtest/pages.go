package pgtest

import (
	"testing"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/testkit/assert"
)

// Pages runs a statement, and returns how many pages of tables and indexes it read. That shows its cost without timing it.
func Pages(tb testing.TB, q db.Querier, sql string, args ...any) int {
	tb.Helper()
	var explained []struct {
		Plan struct {
			Hit  int `json:"Shared Hit Blocks"`
			Read int `json:"Shared Read Blocks"`
		}
	}
	assert.NoError(tb, q.QueryRow(tb.Context(), `EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) `+sql, args...).Scan(&explained))
	return explained[0].Plan.Hit + explained[0].Plan.Read
}
