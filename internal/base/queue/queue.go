// Package queue runs queued work so that no lane, such as a store, waits for another.
//
// The work itself is rows in PostgreSQL. A [Turns] or a [Jobs] looks for lanes with rows that are due, and works each
// lane in goroutines of its own. A [Chore] is periodic work that has no rows, such as pruning.
package queue

import (
	"context"
	"sync"
	"time"
)

// Queue is a loop that works off one kind of stored work.
type Queue interface {
	// Describe returns the queue's name and its backlog.
	Describe() (name string, backlog Backlog)
	// Run works until the context ends, and returns once the work in flight has ended too.
	Run(ctx context.Context, ticks Ticks)
}

// Backlog is a query by which a queue says when its work is due, for whoever needs to know that Awda has caught up.
// It has a row for each piece of work that waits or is in flight, with two times: when the work is due, and until when
// something else blocks it (NULL if nothing does, infinity if no end is known). It may use $1, the business time.
type Backlog string

// A Backlog says what blocks its work with these pieces of SQL. They read tables that the packages quota and
// tenant define, each in its BlockersSQL.
const (
	// WhileStoreBlocked is for work that calls the store that its store_id column names.
	WhileStoreBlocked = `greatest((SELECT until FROM disconnected_stores WHERE id = store_id),
		(SELECT until FROM blocked_quotas WHERE id = store_id), ` + WhilePlatformDown + `)`
	// WhilePlatformDown is for work that calls the stores' platform, but uses none of a store's quota.
	WhilePlatformDown = `(SELECT until FROM blocked_platform)`
	// OpenAccounts is a table of the provider accounts of the stores that may send, with the columns store_id, channel,
	// id, daily_limit and blocked_until.
	OpenAccounts = `open_accounts`
)

// Ticks returns a sequence that yields each time a queue should look for work, until the context ends.
type Ticks func(ctx context.Context, queue string, poll time.Duration) func(yield func() bool)

// EveryPoll is the Ticks of a running service: a look at once, and another after each poll interval.
func EveryPoll(ctx context.Context, _ string, poll time.Duration) func(yield func() bool) {
	return func(yield func() bool) {
		for ctx.Err() == nil && yield() {
			Sleep(ctx, poll)
		}
	}
}

// RunAll runs some queues side by side, and returns once they all have.
func RunAll(ctx context.Context, ticks Ticks, queues ...Queue) {
	var running sync.WaitGroup
	for _, q := range queues {
		running.Go(func() { q.Run(ctx, ticks) })
	}
	running.Wait()
}

// Sleep waits for a while, or until the context ends.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
