package quota_test

import (
	"errors"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/testrig"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { testrig.Main(m) }

const retryBase = 30 * time.Second

var (
	purposes = []shop.Purpose{shop.ForGate, shop.ForVerification, shop.ForSweep, shop.ForBacklog, shop.ForEnrichment}
	prepaid  = quota.Cost{Purpose: shop.ForGate}
)

func one(purpose shop.Purpose) quota.Cost { return quota.Cost{Purpose: purpose, Calls: 1} }

// rig is two processes on one database, with a clock that stands still.
type rig struct {
	*testrig.Rig
	metrics      *prometheus.Registry // of the first process
	quota, other *quota.Quota
}

func newRig(tb testing.TB) *rig {
	r := &rig{Rig: testrig.New(tb), metrics: prometheus.NewRegistry()}
	config := quota.Config{Pool: r.Pool, Now: r.Now, RetryBase: retryBase, Logger: r.Logger}
	r.other = quota.New(config)
	config.Metrics = r.metrics
	r.quota = quota.New(config)
	return r
}

// wait takes a cost in the other process, and returns zero if it was granted.
func (r *rig) wait(store shop.StoreID, cost quota.Cost) time.Duration {
	r.Helper()
	_, err := r.other.Take(r.Context(), store, cost)
	if throttled, ok := errors.AsType[*shop.ThrottledError](err); ok {
		return throttled.Wait
	}
	assert.NoError(r, err)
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
	assert.NoError(r, err)
	assert.NoError(r, r.quota.Settle(r.Context(), ticket, reply))
}

func (r *rig) hear(limit, remaining int) {
	r.Helper()
	r.call("a", prepaid, quota.Reply{Limit: limit, Remaining: remaining})
}

func (r *rig) status() shop.Quota {
	r.Helper()
	status, err := r.other.Status(r.Context(), "a")
	assert.NoError(r, err)
	return status
}

func (r *rig) allowance(purpose shop.Purpose) int {
	r.Helper()
	calls, err := r.other.Allowance(r.Context(), "a", purpose)
	assert.NoError(r, err)
	return calls.Calls
}

func (r *rig) number(query string) (n int) {
	r.Helper()
	assert.NoError(r, r.Pool.QueryRow(r.Context(), query).Scan(&n))
	return n
}
