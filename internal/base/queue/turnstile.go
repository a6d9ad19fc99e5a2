package queue

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// entryGap is long enough for the jobs of the last lane to make themselves felt.
	entryGap = 2 * time.Millisecond
	// longestGap keeps work going when what makes the process busy does not end.
	longestGap = time.Second
)

// turnstile holds lanes back while the process is busy, and then lets them in one
// by one, in the order of their coming.
type turnstile struct {
	busy    func() bool // nil for never
	waiting atomic.Int32
	front   chan struct{}
}

func newTurnstile(busy func() bool) *turnstile {
	return &turnstile{busy: busy, front: make(chan struct{}, 1)}
}

// pass returns when the lane may claim, or the context has ended.
func (t *turnstile) pass(ctx context.Context) {
	if t.busy == nil || t.waiting.Load() == 0 && !t.busy() {
		return
	}
	t.waiting.Add(1)
	defer t.waiting.Add(-1)
	t.front <- struct{}{}
	defer func() { <-t.front }()
	ctx, cancel := context.WithTimeout(ctx, longestGap)
	defer cancel()
	for ctx.Err() == nil {
		if Sleep(ctx, entryGap); !t.busy() {
			return
		}
	}
}
