package quota_test

import (
	"errors"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const retryBase = 30 * time.Second

var (
	purposes = []shop.Purpose{shop.ForGate, shop.ForVerification, shop.ForSweep, shop.ForBacklog, shop.ForEnrichment}
	prepaid  = quota.Cost{Purpose: shop.ForGate}
)

func one(purpose shop.Purpose) quota.Cost { return quota.Cost{Purpose: purpose, Calls: 1} }

// rig is two processes on one database, with a clock that stands still.
type rig struct {
	testing.TB
	pool         *pgxpool.Pool
	metrics      *prometheus.Registry // of the first process
	quota, other *quota.Quota
	now          time.Time
}

func newRig(tb testing.TB) *rig {
	r := &rig{TB: tb, pool: pgtest.Pool(tb), metrics: prometheus.NewRegistry(), now: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)}
	config := quota.Config{Pool: r.pool, Now: func() time.Time { return r.now }, RetryBase: retryBase, Logger: slog.New(slog.DiscardHandler)}
	r.other = quota.New(config)
	config.Metrics = r.metrics
	r.quota = quota.New(config)
	return r
}

func (r *rig) skip(d time.Duration) { r.now = r.now.Add(d) }

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// wait takes a cost in the other process, and returns zero if it was granted.
func (r *rig) wait(store shop.StoreID, cost quota.Cost) time.Duration {
	r.Helper()
	_, err := r.other.Take(r.Context(), store, cost)
	if throttled, ok := errors.AsType[*shop.ThrottledError](err); ok {
		return throttled.Wait
	}
	r.must(err)
	return 0
}

// drain takes a cost from store a until it is refused, and counts the grants.
func (r *rig) drain(cost quota.Cost) (grants int) {
	r.Helper()
	for r.wait("a", cost) == 0 {
		grants++
	}
	return grants
}

func (r *rig) call(store shop.StoreID, cost quota.Cost, reply quota.Reply) {
	r.Helper()
	ticket, err := r.quota.Take(r.Context(), store, cost)
	r.must(err)
	r.must(r.quota.Settle(r.Context(), ticket, reply))
}

func (r *rig) hear(limit, remaining int) {
	r.Helper()
	r.call("a", prepaid, quota.Reply{Limit: limit, Remaining: remaining})
}

func (r *rig) status() shop.Quota {
	r.Helper()
	status, err := r.other.Status(r.Context(), "a")
	r.must(err)
	return status
}

func (r *rig) allowance(purpose shop.Purpose) int {
	r.Helper()
	calls, err := r.other.Allowance(r.Context(), "a", purpose)
	r.must(err)
	return calls
}

func (r *rig) number(query string) (n int) {
	r.Helper()
	r.must(r.pool.QueryRow(r.Context(), query).Scan(&n))
	return n
}

func want[T any](r *rig, what string, got, want T) {
	r.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
