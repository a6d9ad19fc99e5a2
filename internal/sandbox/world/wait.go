package world

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
)

const (
	awaitTimeout = 5 * time.Minute
	awaitPoll    = 5 * time.Millisecond
)

// Await waits until a condition holds.
func (w *World) Await(what string, holds func() bool) {
	w.Host.Helper()
	for began := time.Now(); ; {
		asked := time.Now()
		if holds() {
			return
		}
		w.must(w.Host.Context().Err())
		if time.Since(began) > awaitTimeout {
			w.Host.Fatalf("waited %s for %s", awaitTimeout, what)
		}
		time.Sleep(pauseAfter(asked, awaitPoll))
	}
}

// pauseAfter returns how long to wait before asking again what was last asked at some time. The pause is several times
// as long as the answer took, so that on a busy machine the asking leaves the processor to the work that is awaited.
func pauseAfter(asked time.Time, shortest time.Duration) time.Duration {
	const factor, longest = 6, 200 * time.Millisecond
	return min(max(factor*time.Since(asked), shortest), longest)
}

// backlog is what one of Awda's queues says of its work.
type backlog struct {
	Queue string
	Due   time.Time  // when the first of it is due
	Ready *time.Time // when the first of it is due and no longer blocked; nil if that is not known
}

// Reconnect drops the world's own connections, as it must once a test has cut them.
func (w *World) Reconnect() {
	pools := w.pools.Load()
	pools.Shared.Reset()
	pools.Long.Reset()
}

// readBacklogs returns the queues that have work, whether it is due now or later, and wakes those whose work is due.
func (w *World) readBacklogs(ctx context.Context) (backlogs []backlog, err error) {
	asked := time.Now()
	var statements pgx.Batch
	// Planning the statement anew, or compiling it, would take far longer than running it.
	statements.Queue(`SELECT set_config('plan_cache_mode', 'force_generic_plan', true), set_config('jit', 'off', true)`)
	db.Queue(&statements, &backlogs, pgx.RowToStructByPos[backlog], *w.backlogSQL.Load(), w.Clock.Now())
	err = w.pools.Load().Long.SendBatch(ctx, &statements).Close()
	w.due.wake(backlogs, err != nil, w.Clock.Now())
	w.nextWatch.Store(new(time.Now().Add(poll + pauseAfter(asked, 0))))
	return backlogs, err
}

// nextWork returns the earliest time at which any queue has work that it can do, or a distant one if there is none.
func (w *World) nextWork() time.Time {
	w.Host.Helper()
	backlogs, err := w.readBacklogs(w.Host.Context())
	w.must(err)
	next := w.Clock.Now().AddDate(1, 0, 0)
	for _, backlog := range backlogs {
		if backlog.Ready != nil && backlog.Ready.Before(next) {
			next = *backlog.Ready
		}
	}
	return next
}

// Settle waits until Awda has done everything that is due, and returns when more will be. What has not been
// sent by then will not be, until something changes or time passes.
func (w *World) Settle() (next time.Time) {
	w.Host.Helper()
	w.Await("Awda to finish what is due", func() bool {
		next = w.nextWork()
		// The clock is read afterwards, since work that was queued while the queues were being asked is due by now.
		return next.After(w.Clock.Now())
	})
	return next
}

// Skip settles, moves the clock ahead in one jump, and settles again.
func (w *World) Skip(d time.Duration) {
	w.Host.Helper()
	w.Settle()
	w.Clock.Skip(d)
	w.Settle()
}

// Pass lets time go by as it really would: it stops at each moment when something
// falls due, and settles there.
func (w *World) Pass(d time.Duration) {
	w.Host.Helper()
	for end := w.Clock.Now().Add(d); w.Clock.Now().Before(end); {
		w.Clock.SkipTo(slices.MinFunc([]time.Time{w.Settle(), end}, time.Time.Compare))
	}
	w.Settle()
}
