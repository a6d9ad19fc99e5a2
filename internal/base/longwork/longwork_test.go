package longwork_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/shop"
)

// rig runs jobs that do nothing until they are told to finish.
type rig struct {
	*testing.T
	queue   *longwork.Queue
	started chan string
	finish  map[string]context.CancelFunc
}

func withRig(t *testing.T, connections int, test func(rig)) {
	t.Helper()
	pool, err := pgxpool.New(t.Context(), fmt.Sprintf("pool_max_conns=%d", connections)) // which never connects
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	synctest.Test(t, func(t *testing.T) {
		test(rig{t, longwork.New(pool), make(chan string, 100), map[string]context.CancelFunc{}})
	})
}

// add queues jobs, each of the store that is its name's first letter.
func (r rig) add(kind longwork.Kind, names ...string) {
	for _, name := range names {
		ctx, cancel := context.WithCancel(r.Context())
		r.finish[name] = cancel
		go func() {
			_ = r.queue.Run(ctx, shop.StoreID(name[:1]), kind, func(*pgxpool.Pool) error {
				r.started <- name
				<-ctx.Done()
				return nil
			})
		}()
		synctest.Wait()
	}
}

func (r rig) wantStarted(want ...string) {
	r.Helper()
	synctest.Wait()
	var got []string
	for len(r.started) > 0 {
		got = append(got, <-r.started)
	}
	if !slices.Equal(got, want) {
		r.Fatalf("started %v, want %v", got, want)
	}
}

func TestStoresTakeTurns(t *testing.T) {
	withRig(t, 1, func(r rig) {
		r.add(longwork.Write, "a1", "a2", "a3", "b1", "b2")
		r.add(longwork.Read, "c1")
		for _, next := range []string{"a1", "b1", "c1", "a2", "b2", "a3"} {
			r.wantStarted(next)
			r.finish[next]()
		}
	})
}

func TestWritesLeaveRoomForReadsAndOneStoreForOthers(t *testing.T) {
	withRig(t, 4, func(r rig) {
		r.add(longwork.Write, "a1", "a2", "b1", "c1")
		r.wantStarted("a1", "b1")
		r.add(longwork.Read, "a3", "a4", "d1", "e1")
		r.wantStarted("a3", "d1")
		r.finish["d1"]()
		r.wantStarted("e1")
		r.finish["a1"]()
		r.wantStarted("c1")
	})
}

func TestJobLeavesWithItsCaller(t *testing.T) {
	withRig(t, 1, func(r rig) {
		r.add(longwork.Read, "a1", "b1", "c1")
		r.finish["b1"]()
		r.wantStarted("a1")
		r.finish["a1"]()
		r.wantStarted("c1")
	})
}

func TestFullQueue(t *testing.T) {
	withRig(t, 1, func(r rig) {
		join := func(store shop.StoreID, kind longwork.Kind, want error) *longwork.Job {
			r.Helper()
			job, err := r.queue.Join(store, kind)
			if !errors.Is(err, want) {
				r.Fatalf("store %s: got %v, want %v", store, err, want)
			}
			return job
		}
		var last *longwork.Job
		for _, store := range []shop.StoreID{"a", "b", "c", "d"} {
			for range longwork.MaxPerStore {
				last = join(store, longwork.Write, nil)
			}
			join(store, longwork.Write, longwork.ErrFull)
			join(store, longwork.Read, nil)
		}
		last.Leave()
		join("d", longwork.Write, nil)
		join("e", longwork.Write, nil)
		join("e", longwork.Write, longwork.ErrFull)
	})
}
