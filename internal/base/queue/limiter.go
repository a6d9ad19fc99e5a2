package queue

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// limiterGap is the pause between two lanes. It is long enough for the last lane's jobs to show in the busy check.
	limiterGap = 2 * time.Millisecond
	// maxLimiterWait is the longest that the first lane in line waits, so that work goes on even if the process stays busy.
	maxLimiterWait = time.Second
)

// busyLimiter holds lanes back while the process is busy, and then lets them through one at a
// time, in the order in which they came.
type busyLimiter struct {
	busy    func() bool // nil for never
	waiting atomic.Int32
	first   chan struct{}
}

func newBusyLimiter(busy func() bool) *busyLimiter {
	return &busyLimiter{busy: busy, first: make(chan struct{}, 1)}
}

// wait returns when the lane may claim, or the context has ended.
func (l *busyLimiter) wait(ctx context.Context) {
	if l.busy == nil || l.waiting.Load() == 0 && !l.busy() {
		return
	}
	l.waiting.Add(1)
	defer l.waiting.Add(-1)
	l.first <- struct{}{}
	defer func() { <-l.first }()
	ctx, cancel := context.WithTimeout(ctx, maxLimiterWait)
	defer cancel()
	for ctx.Err() == nil {
		if Sleep(ctx, limiterGap); !l.busy() {
			return
		}
	}
}
