package pgtest

import (
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/testkit/assert"
)

// Open returns a pool that is set up like the shared pool of a running Awda. It is closed when the test ends.
func Open(tb testing.TB, url string) *pgxpool.Pool {
	tb.Helper()
	pools, err := db.Open(tb.Context(), url, "awda")
	assert.NoError(tb, err)
	tb.Cleanup(pools.Close)
	return pools.Shared
}
