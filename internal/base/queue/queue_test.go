package queue_test

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/awda/awda/internal/base/queue"
)

// synctest.Test fails on a goroutine that is left behind, so every test here is
// a test for leaks too.

const (
	poll     = time.Second
	perLane  = 32
	freeLane = 0
)

var quiet = slog.New(slog.DiscardHandler)

// fakeQueue holds jobs by lane. Those of every lane but freeLane hang until released.
type fakeQueue struct {
	release chan struct{}
	busy    atomic.Bool

	mu                     sync.Mutex
	waiting, running, done map[int]int
}

// runQueue works on a queue until stop is called, and then closes stopped.
func runQueue(t *testing.T) (q *fakeQueue, stop func(), stopped chan struct{}) {
	q = &fakeQueue{release: make(chan struct{}), waiting: map[int]int{}, running: map[int]int{}, done: map[int]int{}}
	ctx, stop := context.WithCancel(t.Context())
	stopped = make(chan struct{})
	go func() {
		defer close(stopped)
		queue.Jobs[int, struct{}]{
			Logger: quiet, Poll: poll, PerLane: perLane, Busy: q.busy.Load, Due: q.due, Claim: q.claim, Do: q.do,
		}.Run(ctx, queue.EveryPoll)
	}()
	return q, stop, stopped
}

func (q *fakeQueue) due(context.Context) ([]int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Keys(q.waiting)), func(lane int) bool { return q.waiting[lane] == 0 }), nil
}

func (q *fakeQueue) claim(_ context.Context, lane, limit int) ([]struct{}, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := min(limit, q.waiting[lane])
	q.waiting[lane] -= n
	q.running[lane] += n
	return make([]struct{}, n), nil
}

func (q *fakeQueue) do(ctx context.Context, lane int, _ struct{}) error {
	if lane != freeLane {
		<-q.release
	}
	q.add(q.running, lane, -1)
	if ctx.Err() == nil {
		q.add(q.done, lane, 1)
	}
	return nil
}

func (q *fakeQueue) add(counts map[int]int, lane, n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	counts[lane] += n
}

func (q *fakeQueue) total(counts map[int]int) (total int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, n := range counts {
		total += n
	}
	return total
}

func nextPoll() {
	time.Sleep(poll)
	synctest.Wait()
}

func TestLaneRunsNoMoreThanItsCap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, _, _ := runQueue(t)
		q.add(q.waiting, 1, 100)
		time.Sleep(time.Hour) // far longer than a turn may last
		q.release <- struct{}{}
		nextPoll()
		if running, done := q.total(q.running), q.total(q.done); running != perLane || done != 1 {
			t.Errorf("%d jobs are running and %d done, want %d and 1", running, done, perLane)
		}
		close(q.release)
		synctest.Wait()
		if done := q.total(q.done); done != 100 {
			t.Errorf("%d jobs are done, want all 100 without another poll", done)
		}
	})
}

func TestBusyLaneWaitsForHalfOfItsSlots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, stop, _ := runQueue(t)
		defer close(q.release)
		defer stop()
		synctest.Wait()
		q.add(q.waiting, 1, 100)
		nextPoll()
		for freed := 1; freed <= perLane/2; freed++ {
			q.release <- struct{}{}
			synctest.Wait()
			if running, want := q.total(q.running), perLane-freed%(perLane/2); running != want {
				t.Fatalf("after %d have ended, %d jobs are running, want %d", freed, running, want)
			}
		}
	})
}

func TestBusyProcessTakesOneLaneASecondUntilItIsFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, stop, _ := runQueue(t)
		defer close(q.release)
		defer stop()
		synctest.Wait()
		q.busy.Store(true)
		for lane := range 100 {
			q.add(q.waiting, lane+1, 1)
		}
		time.Sleep(poll + time.Minute + 500*time.Millisecond) // longer than a turn may last
		if running := q.total(q.running); running != 60 {
			t.Errorf("%d jobs began in a busy minute, want 60", running)
		}
		q.busy.Store(false)
		time.Sleep(100 * time.Millisecond)
		if running := q.total(q.running); running != 100 {
			t.Errorf("%d jobs are running once the process is free, want 100", running)
		}
	})
}

func TestHangingLanesHoldUpNoOther(t *testing.T) {
	for name, hanging := range map[string]int{"one": 1, "more than there are slots": 1100} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q, stop, _ := runQueue(t)
				defer close(q.release)
				defer stop()
				for lane := range hanging {
					q.add(q.waiting, lane+1, 2)
				}
				nextPoll()
				q.add(q.waiting, freeLane, 100)
				nextPoll()
				if running, done := q.total(q.running), q.total(q.done); running < hanging || done != 100 {
					t.Errorf("%d jobs hang and %d are done, want at least %d and 100", running, done, hanging)
				}
			})
		})
	}
}

func TestRunFinishesItsJobsAndClaimsNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, stop, stopped := runQueue(t)
		q.add(q.waiting, 1, perLane+1)
		q.add(q.waiting, 2, 1)
		nextPoll()
		stop()
		nextPoll()
		select {
		case <-stopped:
			t.Error("Run returned before its jobs")
		default:
		}
		close(q.release)
		<-stopped
		if done, waiting := q.total(q.done), q.total(q.waiting); done != perLane+1 || waiting != 1 {
			t.Errorf("%d jobs ended uncancelled and %d wait, want %d and 1", done, waiting, perLane+1)
		}
	})
}

func TestErrorsAreRetriedAfterARest(t *testing.T) {
	for name, dueErr := range map[string]error{"of Due": errors.New("no database"), "of Turn": nil} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const polls = 100
				ctx, cancel := context.WithTimeout(t.Context(), polls*poll)
				defer cancel()
				var failures atomic.Int64
				fail := func() {
					if failures.Add(1) > polls {
						cancel() // a spin would keep the bubble's time from passing
					}
				}
				queue.Turns[int]{
					Logger: quiet, Poll: poll,
					Due: func(context.Context) ([]int, error) {
						if dueErr != nil {
							fail()
							return nil, dueErr
						}
						return []int{1}, nil
					},
					Turn: func(context.Context, int) (bool, error) {
						fail()
						return true, errors.New("no database")
					},
				}.Run(ctx, queue.EveryPoll)
				if n := failures.Load(); n < 2 || n > polls/3 {
					t.Errorf("%d failures in the time of %d polls", n, polls)
				}
			})
		})
	}
}
