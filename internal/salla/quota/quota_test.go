package quota_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

func TestEachPurposeStopsAtItsFloorAndIsToldATrueWait(t *testing.T) {
	r := newRig(t)
	r.hear(120, 120)
	for purpose, calls := range map[shop.Purpose]int{
		shop.ForGate: 108, shop.ForVerification: 90, shop.ForSweep: 72 + 6, shop.ForBacklog: 60, shop.ForEnrichment: 48,
	} {
		r.Advance(time.Hour)
		assert.Equal(r, "the allowance for "+string(purpose), r.allowance(purpose), calls)
		assert.Equal(r, "calls for "+string(purpose), r.drain(one(purpose)), calls)
		assert.Equal(r, "the allowance afterwards", r.allowance(purpose), 0)
		r.Advance(r.wait("a", one(purpose)) - time.Millisecond)
		assert.Equal(r, "the rest of the wait", r.wait("a", one(purpose)), time.Millisecond)
		r.Advance(time.Millisecond)
		assert.Equal(r, "calls after the wait", r.drain(one(purpose)), 1)
	}
}

func TestSweepsKeepTheirShareDownToHalfTheGatesFloor(t *testing.T) {
	r := newRig(t)
	r.hear(120, 9)
	assert.Equal(r, "the gate's calls", r.drain(one(shop.ForGate)), 0)
	assert.Equal(r, "the sweep's allowance", r.allowance(shop.ForSweep), 3)
	assert.Equal(r, "the sweep's calls", r.drain(one(shop.ForSweep)), 3)
	assert.Equal(r, "the wait of a prepaid call", r.wait("a", prepaid), 0)
}

func TestCostAboveTheLimitIsGrantedFromAFullBucket(t *testing.T) {
	r := newRig(t)
	r.hear(1, 1)
	assert.Equal(r, "the allowance", r.allowance(shop.ForGate), 1)
	assert.Equal(r, "grants", r.drain(quota.Cost{Purpose: shop.ForGate, Calls: 2}), 1)
	assert.Equal(r, "the wait", r.wait("a", one(shop.ForGate)), 2*time.Minute)
}

func TestBadCostIsRefused(t *testing.T) {
	r := newRig(t)
	for _, cost := range []quota.Cost{{Calls: 1}, {Purpose: shop.ForGate, Calls: -1}} {
		if _, err := r.quota.Take(t.Context(), "a", cost); err == nil {
			t.Errorf("%+v was granted", cost)
		}
	}
}

func TestHeadersSetANewLimitAndOtherwiseOnlyLower(t *testing.T) {
	r := newRig(t)
	assert.Equal(r, "at first", r.status(), shop.Quota{Limit: 60, Assumed: true, Balance: 60})
	r.wait("a", quota.Cost{Purpose: shop.ForGate, Calls: 20})
	for _, step := range []struct{ limit, remaining, wantLimit, wantBalance, wantVersion int }{
		{120, 119, 120, 100, 2}, // the other calls are still on their way
		{120, 119, 120, 100, 2},
		{120, 100, 120, 100, 2},
		{0, 0, 120, 100, 2},
		{120, 70, 120, 70, 3},
		{360, 300, 360, 300, 4},
		{100, 900, 100, 100, 5},
	} {
		r.hear(step.limit, step.remaining)
		assert.Equal(r, "the status", r.status(), shop.Quota{Limit: step.wantLimit, Balance: step.wantBalance})
		assert.Equal(r, "writes", r.number(`SELECT version FROM quotas`), step.wantVersion)
	}
}

func TestReplyWithNoNewsNeedsNoDatabase(t *testing.T) {
	r := newRig(t)
	r.hear(120, 120)
	ticket, err := r.quota.Take(t.Context(), "a", one(shop.ForGate))
	assert.NoError(r, err)
	r.Pool.Close()
	assert.NoError(r, r.quota.Settle(t.Context(), ticket, quota.Reply{Limit: 120, Remaining: 119, Reset: time.Second}))
}

func TestNearlyEmptyQuotaWaitsForItsReset(t *testing.T) {
	r := newRig(t)
	for _, test := range []struct {
		remaining   int
		reset, want time.Duration
	}{{6, time.Minute, 0}, {4, 40 * time.Second, 40 * time.Second}, {0, time.Hour, time.Minute}} {
		r.Advance(time.Hour)
		r.call("a", prepaid, quota.Reply{Limit: 120, Remaining: test.remaining, Reset: test.reset})
		assert.Equal(r, "the wait", r.wait("a", prepaid), test.want)
	}
}

func TestRetryAfterBlocksOneStoreForEveryPurpose(t *testing.T) {
	const retryAfter = 90 * time.Second
	r := newRig(t)
	ticket, err := r.quota.Take(t.Context(), "a", one(shop.ForEnrichment))
	assert.NoError(r, err)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	assert.NoError(r, r.quota.Settle(ended, ticket, quota.Reply{RetryAfter: retryAfter}))
	assert.NoError(r, r.quota.Settle(ended, ticket, quota.Reply{RetryAfter: time.Second}))

	assert.Equal(r, "blocked until", r.status().BlockedUntil, r.Now().Add(retryAfter))
	for _, purpose := range purposes {
		assert.Equal(r, "the wait", r.wait("a", one(purpose)), retryAfter)
		assert.Equal(r, "the allowance", r.allowance(purpose), 0)
	}
	assert.Equal(r, "the wait of a prepaid call", r.wait("a", prepaid), retryAfter)
	assert.Equal(r, "another store's wait", r.wait("b", one(shop.ForGate)), 0)
	r.Advance(retryAfter)
	assert.Equal(r, "the wait afterwards", r.wait("a", one(shop.ForGate)), 0)
}

func TestCustomerEndpointsHaveALimitOfTheirOwn(t *testing.T) {
	r := newRig(t)
	r.hear(6000, 6000)
	customers := quota.Cost{Purpose: shop.ForEnrichment, Calls: 10, Customers: true}
	assert.Equal(r, "grants", r.drain(customers), 20)
	assert.Equal(r, "the wait", r.wait("a", customers), 24*time.Second)
	assert.Equal(r, "the wait of another endpoint", r.wait("a", one(shop.ForEnrichment)), 0)
	assert.Equal(r, "the store's balance", r.status().Balance, 6000-201)

	r.Advance(time.Hour)
	r.call("a", customers, quota.Reply{Limit: 500, Remaining: 330})
	assert.Equal(r, "after the endpoint's headers", r.status(), shop.Quota{Limit: 6000, Balance: 5990})
	assert.Equal(r, "grants after them", r.drain(customers), 3)
	r.call("a", quota.Cost{Purpose: shop.ForGate, Customers: true}, quota.Reply{Limit: 6000, Remaining: 4000})
	assert.Equal(r, "after the store's headers", r.status().Balance, 4000)
}

func TestNoTenMinutesHoldMoreCustomerCallsThanTheirLimit(t *testing.T) {
	r := newRig(t)
	r.hear(6000, 6000)
	customers := quota.Cost{Purpose: shop.ForEnrichment, Calls: 10, Customers: true}
	grants := r.drain(customers)
	for range 10 {
		r.Advance(time.Minute)
		grants += r.drain(customers)
	}
	assert.Equal(r, "calls", grants*customers.Calls, 450)
}

func TestCustomerEndpointsRetryAfterDelaysNoOtherCall(t *testing.T) {
	const retryAfter = 5 * time.Minute
	customer := quota.Cost{Purpose: shop.ForEnrichment, Calls: 1, Customers: true}
	for name, test := range map[string]struct {
		reply     quota.Reply
		gateWaits time.Duration
	}{
		"the store has calls left": {quota.Reply{Limit: 120, Remaining: 100}, 0},
		"the endpoint has none":    {quota.Reply{Limit: 500}, 0},
		"the store has none":       {quota.Reply{Limit: 120}, retryAfter},
		"no headers":               {quota.Reply{}, retryAfter},
	} {
		r := newRig(t)
		r.hear(120, 120)
		r.Advance(time.Minute)
		test.reply.RetryAfter = retryAfter
		r.call("a", customer, test.reply)
		assert.Equal(r, name+": the gate's wait", r.wait("a", one(shop.ForGate)), test.gateWaits)
		assert.Equal(r, name+": customers wait", r.wait("a", customer) >= retryAfter, true)
	}
}

func TestProcessesTogetherTakeNoMoreThanOneWould(t *testing.T) {
	r := newRig(t)
	var (
		granted atomic.Int64
		callers sync.WaitGroup
	)
	for _, process := range []*quota.Quota{r.quota, r.other} {
		for range 4 {
			callers.Go(func() {
				for range 30 {
					if _, err := process.Take(t.Context(), "a", one(shop.ForGate)); err == nil {
						granted.Add(1)
					}
				}
			})
		}
	}
	callers.Wait()
	assert.Equal(r, "grants", granted.Load(), 54)
}

func TestMetricsCountByPurposeAlone(t *testing.T) {
	r := newRig(t)
	r.call("a", one(shop.ForGate), quota.Reply{})
	r.call("b", prepaid, quota.Reply{RetryAfter: time.Second})
	_, err := r.quota.Take(t.Context(), "b", one(shop.ForSweep))
	assert.Equal(r, "throttled", err != nil, true)
	families, err := r.metrics.Gather()
	assert.NoError(r, err)
	got := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			name := family.GetName()
			for _, label := range metric.GetLabel() {
				name += " " + label.GetValue()
			}
			got[name] = metric.GetCounter().GetValue()
		}
	}
	assert.Equal(r, "metrics", got, map[string]float64{
		"awda_store_calls_total gate": 2, "awda_store_rate_limited_total": 1,
		"awda_store_throttles_total gate": 0, "awda_store_throttles_total sweep": 1,
	})
}

func TestACallIsNotDebitedIfItsShortageCannotBeRecorded(t *testing.T) {
	r := newRig(t)
	before := r.status().Balance
	assert.Must(r.Pool.Exec(t.Context(), `ALTER TABLE spells ADD CHECK (false)`))
	if _, err := r.quota.Take(t.Context(), "a", quota.Cost{Purpose: shop.ForGate, Calls: 40}); err == nil {
		t.Fatal("the calls were granted")
	}
	assert.Equal(t, "the balance", r.status().Balance, before)
}
