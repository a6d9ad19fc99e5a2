package world

import "time"

const (
	patience = time.Minute
	glance   = 5 * time.Millisecond
)

// Await waits until a condition holds.
func (w *World) Await(what string, holds func() bool) {
	w.Host.Helper()
	for began := time.Now(); !holds(); time.Sleep(glance) {
		w.must(w.Host.Context().Err())
		if time.Since(began) > patience {
			w.Host.Fatalf("waited %s for %s", patience, what)
		}
	}
}

// One statement, so that work cannot slip from one queue to the next unseen.
const busySQL = `
	SELECT EXISTS (SELECT FROM inbox_queue WHERE status = 'due' AND due_at <= $1)
		OR EXISTS (SELECT FROM stores WHERE profile_due_at <= $1)
		OR EXISTS (SELECT FROM carts WHERE wake_at <= $1)
		OR EXISTS (SELECT FROM outbox WHERE claim IS NOT NULL OR status = 'unknown' AND due_at <= $1)
		OR EXISTS (
			SELECT FROM outbox o
			JOIN stores s ON s.id = o.store_id AND NOT s.paused AND s.connection = 'ok'
			JOIN accounts a ON a.store_id = s.id AND a.channel = o.channel AND a.replaced_at IS NULL AND a.paused_by IS NULL
			WHERE o.status = 'pending' AND o.due_at <= $1)`

// Settle waits until Awda has done everything that is due. What has not been
// sent by then will not be, until something changes or time passes.
func (w *World) Settle() {
	w.Host.Helper()
	w.Await("Awda to finish what is due", func() bool {
		var busy bool
		w.must(w.Pool.QueryRow(w.Host.Context(), busySQL, w.Clock.Now()).Scan(&busy))
		return !busy
	})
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
	for end := w.Clock.Now().Add(d); ; {
		w.Settle()
		var next time.Time
		now := w.Clock.Now()
		if !now.Before(end) {
			return
		}
		w.must(w.Pool.QueryRow(w.Host.Context(), `
			SELECT least($2, (SELECT min(due_at) FROM inbox_queue WHERE status = 'due' AND due_at > $1),
				(SELECT min(wake_at) FROM carts WHERE wake_at > $1),
				(SELECT min(due_at) FROM outbox WHERE due_at > $1))`, now, end).Scan(&next))
		w.Settle() // whatever fell due while we asked
		w.Clock.SkipTo(next)
	}
}
