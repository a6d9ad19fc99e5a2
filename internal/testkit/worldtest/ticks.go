package worldtest

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/sandbox/world"
)

const (
	watchPoll    = 4 * time.Millisecond
	watchTimeout = time.Second
)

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

// watch signals the queues that have due work, blocked or not, until the context ends.
// If the backlogs cannot be read, as when a test has cut the database off, it signals them all.
func (d *dueTicks) watch(ctx context.Context, w *world.World) {
	for ; ctx.Err() == nil; queue.Sleep(ctx, watchPoll) {
		var running int
		if d.change(func() { running = len(d.waiting) }); running == 0 {
			continue
		}
		now := w.Clock.Now()
		step, cancel := context.WithTimeout(ctx, watchTimeout)
		backlogs, err := w.Backlogs(step, now)
		cancel()
		d.change(func() {
			for signal, name := range d.waiting {
				due := slices.ContainsFunc(backlogs, func(b world.Backlog) bool { return b.Queue == name && !b.Due.After(now) })
				if (due || err != nil) && len(signal) == 0 {
					signal <- struct{}{}
				}
			}
		})
	}
}
