// Package queue runs queued work so that no lane, such as a store, waits for
// another.
package queue

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	stepTimeout  = 30 * time.Second
	pollsPerRest = 4 // after an error, so that a lost database is not hammered
)

// Turns gives each lane that has work a goroutine of its own.
type Turns[Lane comparable] struct {
	Logger *slog.Logger
	Poll   time.Duration

	// Due lists the lanes that have work now.
	Due func(ctx context.Context) ([]Lane, error)
	// Turn does some of a lane's work, and reports whether more may be left.
	// Shutdown does not cancel its context.
	Turn func(ctx context.Context, lane Lane) (more bool, err error)
}

// Run works until the context ends, and returns once every turn has.
func (t Turns[Lane]) Run(ctx context.Context) {
	var (
		busy    sync.Map
		running sync.WaitGroup
	)
	defer running.Wait()
	for ctx.Err() == nil {
		for _, lane := range t.due(ctx) {
			if _, taken := busy.LoadOrStore(lane, true); !taken {
				running.Go(func() {
					defer busy.Delete(lane)
					for ctx.Err() == nil && t.turn(ctx, lane) {
						continue
					}
				})
			}
		}
		Sleep(ctx, t.Poll)
	}
}

func (t Turns[Lane]) due(ctx context.Context) []Lane {
	step, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	due, err := t.Due(step)
	if err != nil && ctx.Err() == nil {
		t.Logger.Error("cannot look for work", "error", err)
		Sleep(ctx, pollsPerRest*t.Poll)
	}
	return due
}

func (t Turns[Lane]) turn(ctx context.Context, lane Lane) bool {
	step, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepTimeout)
	defer cancel()
	more, err := t.Turn(step, lane)
	if err != nil {
		t.Logger.Error("cannot work", "lane", lane, "error", err)
		Sleep(ctx, pollsPerRest*t.Poll)
	}
	return more && err == nil
}

// Sleep waits for a while, or until the context ends.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
