package queue

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	stepTimeout     = 30 * time.Second
	pollsAfterError = 4 // after an error, so that a lost database is not hammered
)

// Turns is a queue that gives each lane with due work a goroutine of its own, which calls Turn until the lane has no more.
type Turns[Lane comparable] struct {
	Name    string
	Backlog Backlog
	Logger  *slog.Logger
	Poll    time.Duration

	// Due lists the lanes that have work now.
	Due func(ctx context.Context) ([]Lane, error)
	// Turn does some of a lane's work, and reports whether more may be left.
	// Shutdown does not cancel its context.
	Turn func(ctx context.Context, lane Lane) (more bool, err error)
}

// Describe implements [Queue].
func (t Turns[Lane]) Describe() (string, Backlog) { return t.Name, t.Backlog }

// Run works until the context ends, and returns once every turn has.
func (t Turns[Lane]) Run(ctx context.Context, ticks Ticks) {
	var (
		busy    sync.Map
		running sync.WaitGroup
	)
	defer running.Wait()
	for range ticks(ctx, t.Name, t.Poll) {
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
	}
}

func (t Turns[Lane]) due(ctx context.Context) []Lane {
	step, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	due, err := t.Due(step)
	if err != nil && ctx.Err() == nil {
		t.Logger.Error("cannot look for work", "queue", t.Name, "error", err)
		Sleep(ctx, pollsAfterError*t.Poll)
	}
	return due
}

func (t Turns[Lane]) turn(ctx context.Context, lane Lane) bool {
	step, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepTimeout)
	defer cancel()
	more, err := t.Turn(step, lane)
	if err != nil {
		t.Logger.Error("cannot work", "queue", t.Name, "lane", lane, "error", err)
		Sleep(ctx, pollsAfterError*t.Poll)
	}
	return more && err == nil
}
