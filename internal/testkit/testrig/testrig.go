// Package testrig is the set-up for testing one package against PostgreSQL, without the rest of Awda.
// A test that needs the whole application uses worldtest instead.
package testrig

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/goleak"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
)

// Poll is how often the queues under test should look for work.
const Poll = 2 * time.Millisecond

// Start is what a rig's clock reads until it is advanced.
var Start = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

// Main is the TestMain of a package that uses a rig. It also fails the tests if they leave a goroutine running.
func Main(m *testing.M) { goleak.VerifyTestMain(withPostgres{m}) }

type withPostgres struct{ *testing.M }

func (m withPostgres) Run() int { return pgtest.Main(m.M) }

// Rig is one test's database and keyring, with a clock that moves only when it is told to.
type Rig struct {
	testing.TB
	Pool    *pgxpool.Pool
	Keyring *seal.Keyring
	Logger  *slog.Logger // discards everything

	elapsed atomic.Int64 // since Start
}

// New returns a rig on a new database.
func New(tb testing.TB) *Rig {
	tb.Helper()
	return On(tb, pgtest.Pool(tb), seal.NewKey())
}

// On returns a rig on a migrated database, which it unlocks with some secret keys, newest first.
func On(tb testing.TB, pool *pgxpool.Pool, secretKeys ...string) *Rig {
	tb.Helper()
	keys, err := seal.ParseKeys(secretKeys)
	assert.NoError(tb, err)
	keyring, err := seal.Unlock(tb.Context(), pool, keys)
	assert.NoError(tb, err)
	return &Rig{TB: tb, Pool: pool, Keyring: keyring, Logger: slog.New(slog.DiscardHandler)}
}

// Now tells the time by the rig's clock.
func (r *Rig) Now() time.Time { return Start.Add(time.Duration(r.elapsed.Load())) }

// Advance moves the clock ahead.
func (r *Rig) Advance(d time.Duration) { r.elapsed.Add(int64(d)) }

// SetTime sets the clock.
func (r *Rig) SetTime(now time.Time) { r.elapsed.Store(int64(now.Sub(Start))) }

// RunQueues runs some queues until the test ends, or until stop is called. Stop waits for the work in flight.
func (r *Rig) RunQueues(queues ...queue.Queue) (stop func()) {
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { queue.RunAll(ctx, queue.EveryPoll, queues...) })
	stop = func() {
		cancel()
		running.Wait()
	}
	r.Cleanup(stop)
	return stop
}

// Exec runs a statement that has to succeed.
func (r *Rig) Exec(sql string) {
	r.Helper()
	_, err := r.Pool.Exec(r.Context(), sql)
	assert.NoError(r, err)
}

// Count counts rows. They are given as the SQL that follows FROM.
func (r *Rig) Count(rows string, args ...any) int {
	r.Helper()
	n, err := db.One(r.Context(), r.Pool, pgx.RowTo[int], `SELECT count(*) FROM `+rows, args...)
	assert.NoError(r, err)
	return n
}
