// Package quota rations each store's API calls among all processes, so that the
// urgent ones go first and the merchant's other apps always have some left.
package quota

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/awda/awda/internal/base/batch"
	"github.com/awda/awda/shop"
)

const batchSize = 256

// Config is what a Quota needs.
type Config struct {
	Pool      *pgxpool.Pool
	Now       func() time.Time
	RetryBase time.Duration // the first backoff of an outage
	Logger    *slog.Logger
	Metrics   prometheus.Registerer
}

// Quota is the quota of every store.
type Quota struct {
	config     Config
	metrics    metrics
	states     *batch.Group[struct{}, shop.StoreID, storeState]
	operations *batch.Group[struct{}, operation, operationResult]
	outcomes   *batch.Group[struct{}, outcome, struct{}]

	// sawFailure says that failures may be on record. If none is, a success has nothing to reset and needs no write.
	sawFailure atomic.Bool
}

// New returns the quota.
func New(config Config) *Quota {
	q := &Quota{config: config, metrics: newMetrics(config.Metrics)}
	q.states = batch.NewGroup(batchSize, q.loadAll).WithLinger(batch.Moment)
	q.operations = batch.NewGroup(batchSize, q.applyBatch).WithLinger(batch.Moment)
	q.outcomes = batch.NewGroup(batchSize, q.recordOutcomes)
	return q
}

// Cost is what a caller is about to spend.
type Cost struct {
	Purpose   shop.Purpose
	Calls     int  // zero for a prepaid call, which only Retry-After or an outage refuses
	Customers bool // the customer endpoints have a limit of their own as well
}

// Ticket shows that a call to a store has been paid for. Settle takes it back with the reply.
type Ticket struct {
	store shop.StoreID
	cost  Cost
	left  budget
}

// Reply is what came of a call.
type Reply struct {
	Limit, Remaining  int // Limit is zero if there were no such headers
	Reset, RetryAfter time.Duration
	Failed            bool // no answer, or a 5xx
}

// Take debits calls before they are made. If the quota is short, it returns a *shop.ThrottledError with the wait after
// which the calls would be granted if nobody else drew any. It never sleeps.
func (q *Quota) Take(ctx context.Context, store shop.StoreID, cost Cost) (Ticket, error) {
	if _, known := floors[cost.Purpose]; !known || cost.Calls < 0 {
		return Ticket{}, fmt.Errorf("quota: cannot take %d calls for %q", cost.Calls, cost.Purpose)
	}
	got, err := q.operations.Do(ctx, struct{}{}, operation{store: store, cost: cost})
	if err != nil {
		return Ticket{}, fmt.Errorf("debit the quota: %w", err)
	}
	if got.wait > 0 {
		q.metrics.throttles.WithLabelValues(string(cost.Purpose)).Inc()
		return Ticket{}, &shop.ThrottledError{Wait: got.wait}
	}
	return Ticket{store: store, cost: cost, left: got.left}, nil
}

// Settle corrects the quota by a call's reply, even if the context has ended. It writes nothing if the reply is as
// expected.
func (q *Quota) Settle(ctx context.Context, ticket Ticket, reply Reply) error {
	ctx = context.WithoutCancel(ctx)
	q.metrics.calls.WithLabelValues(string(ticket.cost.Purpose)).Inc()
	if reply.RetryAfter > 0 && !reply.Failed {
		q.metrics.refusals.Inc()
	}
	if expected := ticket.left; expected.learn(ticket.cost, reply, q.config.Now()) {
		if _, err := q.operations.Do(ctx, struct{}{}, operation{store: ticket.store, cost: ticket.cost, reply: &reply}); err != nil {
			return fmt.Errorf("correct the quota: %w", err)
		}
	}
	if q.sawFailure.Swap(reply.Failed) || reply.Failed {
		if _, err := q.outcomes.Do(ctx, struct{}{}, outcome{ticket.store, reply.Failed}); err != nil {
			return fmt.Errorf("record a call's outcome: %w", err)
		}
	}
	return nil
}

// Allowance returns how many calls Take would grant now, one after another.
func (q *Quota) Allowance(ctx context.Context, store shop.StoreID, purpose shop.Purpose) (shop.Allowance, error) {
	if _, known := floors[purpose]; !known {
		return shop.Allowance{}, fmt.Errorf("quota: unknown purpose %q", purpose)
	}
	l, err := q.states.Do(ctx, struct{}{}, store)
	if err != nil {
		return shop.Allowance{}, fmt.Errorf("read the quota: %w", err)
	}
	if l.blockedFor() > 0 {
		return shop.Allowance{}, nil
	}
	return l.budget.allowance(purpose), nil
}

// Status returns a store's quota.
func (q *Quota) Status(ctx context.Context, store shop.StoreID) (shop.Quota, error) {
	l, err := q.states.Do(ctx, struct{}{}, store)
	if err != nil {
		return shop.Quota{}, fmt.Errorf("read the quota: %w", err)
	}
	status := shop.Quota{Limit: l.budget.limit(), Assumed: l.budget.statedLimit == 0, Balance: whole(l.budget.balance)}
	if wait := l.blockedFor(); wait > 0 {
		status.BlockedUntil = l.now.Add(wait)
	}
	return status, nil
}
