package quota_test

import (
	"testing"
	"time"

	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

func (r *rig) fail(calls int, stores ...shop.StoreID) {
	r.Helper()
	for i := range calls {
		r.call(stores[i%len(stores)], prepaid, quota.Reply{Failed: true})
	}
}

// succeed makes a call in the process that has had no failure of its own.
func (r *rig) succeed() {
	r.Helper()
	ticket, err := r.other.Take(r.Context(), "healthy", prepaid)
	assert.NoError(r, err)
	assert.NoError(r, r.other.Settle(r.Context(), ticket, quota.Reply{}))
}

func (r *rig) wantDown(down bool, openAlerts int) {
	r.Helper()
	got, err := r.other.Down(r.Context())
	assert.NoError(r, err)
	assert.Equal(r, "down", got, down)
	assert.Equal(r, "open alerts",
		r.number(`SELECT count(*) FROM alerts WHERE store_id = '' AND kind = 'platform_down' AND resolved_at IS NULL`), openAlerts)
}

func TestFewStoresOrBrokenRunsAreNoOutage(t *testing.T) {
	r := newRig(t)
	r.fail(30, "a", "b")
	r.wantDown(false, 0)
	for range 3 {
		r.succeed()
		r.fail(9, "a", "b", "c")
		r.wantDown(false, 0)
	}
}

func TestOutageBacksEveryStoreOffUntilASuccess(t *testing.T) {
	r := newRig(t)
	for _, least := range []time.Duration{retryBase, 2 * retryBase, 4 * retryBase, 8 * retryBase, 5 * time.Minute, 5 * time.Minute} {
		r.fail(10, "a", "b", "c")
		wait := r.wait("healthy", prepaid)
		if wait < least || wait > min(least+least/10, 5*time.Minute) {
			t.Errorf("the backoff is %s, want about %s", wait, least)
		}
		assert.Equal(r, "the allowance", r.allowance(shop.ForGate), 0)
		r.Advance(wait)
		r.wantDown(true, 1)
	}
	r.fail(20, "a") // one store cannot keep the others waiting
	r.succeed()
	r.wantDown(false, 0)
	assert.Equal(r, "alerts in all", r.number(`SELECT count(*) FROM alerts`), 1)
}

func TestCallsInFlightCanEndABackoffButNotLengthenIt(t *testing.T) {
	r := newRig(t)
	tickets := make([]quota.Ticket, 30)
	for i := range tickets {
		var err error
		tickets[i], err = r.quota.Take(t.Context(), shop.StoreID(rune('a'+i%3)), prepaid)
		assert.NoError(r, err)
	}
	for _, ticket := range tickets[1:] {
		assert.NoError(r, r.quota.Settle(t.Context(), ticket, quota.Reply{Failed: true}))
	}
	assert.Equal(r, "the first backoff holds", r.wait("a", prepaid).Truncate(retryBase), retryBase)
	assert.NoError(r, r.quota.Settle(t.Context(), tickets[0], quota.Reply{}))
	assert.Equal(r, "the wait", r.wait("a", prepaid), 0)
	r.wantDown(false, 0)
}

func TestOutageThatNoCallConfirmsStopsBlockingRefreshes(t *testing.T) {
	r := newRig(t)
	r.fail(10, "a", "b", "c")
	r.Advance(5 * time.Minute)
	r.wantDown(true, 1)
	r.Advance(time.Minute)
	r.wantDown(false, 1)
	r.fail(1, "a")
	r.wantDown(true, 1)
}
