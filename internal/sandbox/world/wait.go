package world

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/db"
)

const (
	awaitTimeout = 5 * time.Minute
	awaitPoll    = 5 * time.Millisecond
)

// Await waits until a condition holds.
func (w *World) Await(what string, holds func() bool) {
	w.Host.Helper()
	for began := time.Now(); !holds(); time.Sleep(awaitPoll) {
		w.must(w.Host.Context().Err())
		if time.Since(began) > awaitTimeout {
			w.Host.Fatalf("waited %s for %s", awaitTimeout, what)
		}
	}
}

// Backlog is what one of Awda's queues says of its work.
type Backlog struct {
	Queue string
	Due   time.Time  // when the first of it is due
	Ready *time.Time // when the first of it is due and no longer blocked; nil if that is not known
}

// backlogReader asks the queues over one connection, so that their long statement is planned only once.
type backlogReader struct {
	pool *pgxpool.Pool
	sql  string
}

// watchBacklogs points Backlogs at the database and the queues of Config.
func (w *World) watchBacklogs() error {
	sql, err := app.BacklogSQL(w.Config)
	if err != nil {
		return err
	}
	config := w.Pool.Config()
	config.MaxConns = 1
	pool, err := pgxpool.NewWithConfig(w.Host.Context(), config)
	if err != nil {
		return err
	}
	if old := w.backlogs.Swap(&backlogReader{pool, sql}); old != nil {
		old.pool.Close()
	}
	return nil
}

// Backlogs returns the queues that have work, whether it is due by a time or later.
func (w *World) Backlogs(ctx context.Context, now time.Time) (backlogs []Backlog, err error) {
	reader := w.backlogs.Load()
	var statements pgx.Batch
	// Planning the statement anew, or compiling it, would take far longer than running it.
	statements.Queue(`SELECT set_config('plan_cache_mode', 'force_generic_plan', true), set_config('jit', 'off', true)`)
	db.Queue(&statements, &backlogs, pgx.RowToStructByPos[Backlog], reader.sql, now)
	err = reader.pool.SendBatch(ctx, &statements).Close()
	return backlogs, err
}

// nextWork returns the earliest time at which any queue has work that it can do, or a distant one if there is none.
func (w *World) nextWork(now time.Time) time.Time {
	w.Host.Helper()
	backlogs, err := w.Backlogs(w.Host.Context(), now)
	w.must(err)
	next := now.AddDate(1, 0, 0)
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
		// It takes two idle looks in a row, since work that is queued just after the clock was read is not yet due by it.
		for range 2 {
			now := w.Clock.Now()
			if next = w.nextWork(now); !next.After(now) {
				return false
			}
		}
		return true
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
