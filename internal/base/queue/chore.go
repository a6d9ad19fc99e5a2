package queue

import (
	"context"
	"log/slog"
	"time"
)

// Chore is work that belongs to no lane and that any process may repeat, such as
// pruning. It runs at the start, and then at intervals of business time.
type Chore struct {
	Name   string
	Logger *slog.Logger
	Now    func() time.Time
	Poll   time.Duration
	Every  time.Duration

	// Do does some of the work, and reports whether more may be left.
	Do func(ctx context.Context) (more bool, err error)
}

// Run works until the context ends.
func (c Chore) Run(ctx context.Context) {
	var due time.Time
	turns := Turns[struct{}]{Name: c.Name, Logger: c.Logger, Poll: c.Poll, Turn: func(step context.Context, _ struct{}) (bool, error) {
		began := c.Now()
		more, err := c.Do(step)
		if !more && err == nil {
			due = began.Add(c.Every)
		}
		return more, err
	}}
	for ctx.Err() == nil {
		if c.Now().Before(due) || !turns.turn(ctx, struct{}{}) {
			Sleep(ctx, c.Poll)
		}
	}
}
