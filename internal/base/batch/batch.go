// Package batch lets concurrent callers share one statement or commit.
package batch

import (
	"context"
	"slices"
	"sync"
	"time"
)

const flushTimeout = 15 * time.Second

// Moment is a linger that no caller notices, and in which a busy process gathers many calls.
const Moment = time.Millisecond

// Flush handles the inputs of one batch, all or nothing, and returns one output
// for each. It may be given an input again after it has failed.
type Flush[Key comparable, In, Out any] func(ctx context.Context, key Key, inputs []In) ([]Out, error)

// Group gathers calls into batches by key. Calls that arrive while a key's batch is being
// flushed form its next batch, so a call that arrives alone is flushed at once.
type Group[Key comparable, In, Out any] struct {
	flush  Flush[Key, In, Out]
	limit  int
	linger time.Duration

	mu      sync.Mutex
	waiting map[Key][]*call[In, Out] // a key is present while its goroutine runs
}

type call[In, Out any] struct {
	cancelled func() error
	in        In
	out       Out
	err       error
	done      chan struct{}
}

// NewGroup returns a group whose batches hold up to limit inputs.
func NewGroup[Key comparable, In, Out any](limit int, flush Flush[Key, In, Out]) *Group[Key, In, Out] {
	return &Group[Key, In, Out]{flush: flush, limit: limit, waiting: map[Key][]*call[In, Out]{}}
}

// WithLinger makes each batch that is not full wait a moment for more calls. That suits
// calls that are costly and not urgent. It must be called before the first Do.
func (g *Group[Key, In, Out]) WithLinger(wait time.Duration) *Group[Key, In, Out] {
	g.linger = wait
	return g
}

// Do adds an input to the key's next batch and returns its output. The context
// can withdraw an input only before its flush begins: after that Do waits, so
// that no caller misses something that was committed for it.
func (g *Group[Key, In, Out]) Do(ctx context.Context, key Key, in In) (Out, error) {
	c := &call[In, Out]{cancelled: ctx.Err, in: in, done: make(chan struct{})}
	g.mu.Lock()
	queue, running := g.waiting[key]
	g.waiting[key] = append(queue, c)
	g.mu.Unlock()
	if !running {
		go g.drain(context.WithoutCancel(ctx), key)
	}
	select {
	case <-c.done:
	case <-ctx.Done():
		if g.withdraw(key, c) {
			return c.out, ctx.Err()
		}
		<-c.done
	}
	return c.out, c.err
}

// withdraw takes a call out of its queue, and reports whether it was still there.
func (g *Group[Key, In, Out]) withdraw(key Key, c *call[In, Out]) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	i := slices.Index(g.waiting[key], c)
	if i >= 0 {
		g.waiting[key] = slices.Delete(g.waiting[key], i, i+1)
	}
	return i >= 0
}

func (g *Group[Key, In, Out]) drain(ctx context.Context, key Key) {
	for {
		if g.linger > 0 && !g.full(key) {
			time.Sleep(g.linger)
		}
		g.mu.Lock()
		queue := g.waiting[key]
		if len(queue) == 0 {
			delete(g.waiting, key)
			g.mu.Unlock()
			return
		}
		n := min(len(queue), g.limit)
		g.waiting[key] = queue[n:]
		g.mu.Unlock()
		g.run(ctx, key, queue[:n])
	}
}

func (g *Group[Key, In, Out]) full(key Key) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.waiting[key]) >= g.limit
}

// run answers every call. If a batch fails, each of its calls is tried alone, so
// that one bad input fails no other.
func (g *Group[Key, In, Out]) run(ctx context.Context, key Key, calls []*call[In, Out]) {
	live := make([]*call[In, Out], 0, len(calls))
	inputs := make([]In, 0, len(calls))
	for _, c := range calls {
		if c.err = c.cancelled(); c.err != nil {
			close(c.done)
			continue
		}
		live, inputs = append(live, c), append(inputs, c.in)
	}
	if len(live) == 0 {
		return
	}
	limited, cancel := context.WithTimeout(ctx, flushTimeout)
	outputs, err := g.flush(limited, key, inputs)
	cancel()
	for i, c := range live {
		switch {
		case err == nil:
			c.out = outputs[i]
			close(c.done)
		case len(live) == 1:
			c.err = err
			close(c.done)
		default:
			g.run(ctx, key, live[i:i+1])
		}
	}
}
