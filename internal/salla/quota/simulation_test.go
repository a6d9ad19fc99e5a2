package quota_test

import (
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

const (
	modelLimit   = 120
	modelMinutes = 3
)

// leakyStore is the store's side of the limit.
type leakyStore struct {
	mu        sync.Mutex
	perSecond float64
	left      float64
	lowest    float64
	calls     map[shop.Purpose]int
}

func (s *leakyStore) answer(purpose shop.Purpose) quota.Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.left--
	s.lowest = min(s.lowest, s.left) // below zero, this would be a 429
	s.calls[purpose]++
	return quota.Reply{
		Limit: modelLimit, Remaining: int(s.left), Reset: time.Duration((modelLimit - s.left) / s.perSecond * float64(time.Second)),
	}
}

// simulate has a caller of each purpose take all it can, at random moments and in
// either process. If gateEvery is set, the gate wants one call that often instead.
func simulate(t *testing.T, seed uint64, perSecond float64, gateEvery time.Duration) (store *leakyStore, gateRefusals int) {
	r, random := newRig(t), rand.New(rand.NewPCG(seed, 0))
	store = &leakyStore{perSecond: perSecond, left: modelLimit, lowest: modelLimit, calls: map[shop.Purpose]int{}}
	for gateDue, end := r.Now(), r.Now().Add(modelMinutes*time.Minute); r.Now().Before(end); {
		var callers errgroup.Group
		for _, purpose := range purposes {
			process := []*quota.Quota{r.quota, r.other}[random.IntN(2)]
			callers.Go(func() error {
				for purpose != shop.ForGate || !gateDue.After(r.Now()) {
					ticket, err := process.Take(t.Context(), "a", one(purpose))
					if _, throttled := errors.AsType[*shop.ThrottledError](err); throttled {
						if purpose == shop.ForGate {
							gateRefusals++
						}
						return nil
					}
					if err != nil {
						return err
					}
					if err := process.Settle(t.Context(), ticket, store.answer(purpose)); err != nil {
						return err
					}
					if purpose == shop.ForGate {
						gateDue = gateDue.Add(gateEvery)
					}
				}
				return nil
			})
		}
		assert.NoError(r, callers.Wait())
		step := time.Duration(100+random.IntN(1400)) * time.Millisecond
		r.Advance(step)
		store.left = min(modelLimit, store.left+perSecond*step.Seconds())
	}
	t.Logf("seed %d: calls %v, lowest balance %.1f", seed, store.calls, store.lowest)
	return store, gateRefusals
}

func TestGreedyCallersLeaveTheReserveAndTheSweepsShare(t *testing.T) {
	const refill = modelLimit * modelMinutes
	store, _ := simulate(t, 1, 2, 0)
	if store.lowest < 5 || store.calls[shop.ForGate] < refill*9/10 || store.calls[shop.ForSweep] < refill/20 {
		t.Error("want 5 calls left, 90% of the refill for the gate and 5% for sweeps")
	}
}

func TestGateNeverWaitsForGreedyCallers(t *testing.T) {
	store, refusals := simulate(t, 2, 2, 2*time.Second)
	if refusals > 0 || store.lowest < 12 || store.calls[shop.ForSweep] < modelLimit*modelMinutes/20 {
		t.Errorf("the gate was refused %d times; want none, 12 calls left and 5%% of the refill for sweeps", refusals)
	}
}

func TestSlowerRefillThanAssumedMeetsNo429(t *testing.T) {
	store, _ := simulate(t, 3, 1, 0)
	if store.lowest < 0 || store.calls[shop.ForGate] < 60 {
		t.Error("want no 429, and at least 60 calls for the gate")
	}
}
