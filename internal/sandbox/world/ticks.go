package world

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/awda/awda/internal/base/queue"
)

const watchTimeout = time.Second

// dueTicks makes a queue look for work only when its backlog says that some is due. Twenty queues that each poll
// would cost more than most tests do. It also checks every backlog: work that one leaves out is never done.
type dueTicks struct {
	mu      sync.Mutex
	waiting map[chan struct{}]string // each running queue's signal, and its name
}

// ticks is a queue.Ticks.
func (d *dueTicks) ticks(ctx context.Context, name string, _ time.Duration) func(yield func() bool) {
	return func(yield func() bool) {
		due := make(chan struct{}, 1)
		d.change(func() { d.waiting[due] = name })
		defer d.change(func() { delete(d.waiting, due) })
		for {
			select {
			case <-ctx.Done():
				return
			case <-due:
				if !yield() {
					return
				}
			}
		}
	}
}

func (d *dueTicks) change(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
}

// wake signals the queues that have work which is due by a time, blocked or not.
// If the backlogs could not be read, as when a test has cut the database off, it signals them all.
func (d *dueTicks) wake(backlogs []backlog, unread bool, now time.Time) {
	d.change(func() {
		for signal, name := range d.waiting {
			due := slices.ContainsFunc(backlogs, func(b backlog) bool { return b.Queue == name && !b.Due.After(now) })
			if (due || unread) && len(signal) == 0 {
				signal <- struct{}{}
			}
		}
	})
}

// watch reads the backlogs again and again, until the context ends.
// It has nothing to do while no queue waits for a signal, while Settle is reading them anyway, or while nothing happens.
func (w *World) watch(ctx context.Context) {
	var last reading
	for ctx.Err() == nil {
		var waiting bool
		w.due.change(func() { waiting = len(w.due.waiting) > 0 })
		switch next := w.nextWatch.Load(); {
		case !waiting:
			queue.Sleep(ctx, poll)
		case next != nil && next.After(time.Now()):
			queue.Sleep(ctx, time.Until(*next))
		case last.stillHolds(w.activity.usage(), w.Clock.Now()):
			queue.Sleep(ctx, poll)
		default:
			// The end of the world does not cancel the statement, which would cost its connection.
			step, cancel := context.WithTimeout(context.WithoutCancel(ctx), watchTimeout)
			before := w.activity.usage()
			if backlogs, err := w.readBacklogs(step); err == nil { // else the queues that it wakes meet the error too, and report it
				last = reading{at: time.Now(), before: before, backlogs: backlogs}
			}
			cancel()
		}
	}
}
