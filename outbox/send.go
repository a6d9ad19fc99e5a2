package outbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/providers"
)

const recordPause = 250 * time.Millisecond

// dispatcher sends and looks up the messages of one table, under the control of one gate.
type dispatcher struct {
	*Outbox
	table table
	gate  Gate
}

// Queues returns the queue that sends due messages through the gate, and the one that settles unknown outcomes.
func (o *Outbox) Queues(gate Gate) []queue.Queue {
	return dispatcher{Outbox: o, table: reminderTable, gate: gate}.queues()
}

func (d dispatcher) queues() []queue.Queue {
	sends := queue.Jobs[sendLane, sendJob]{
		Name: d.table.queuePrefix + "sends", Backlog: d.table.sendsBacklog,
		Logger: d.config.Logger, Poll: d.config.Poll, PerLane: d.table.sendsPerLane, Busy: db.Busy(d.config.Pool),
		Due: d.dueLanes, Claim: d.claimSends,
		Do: func(ctx context.Context, _ sendLane, job sendJob) error { return d.send(ctx, job) },
	}
	lookups := queue.Jobs[Lane, lookupJob]{
		Name: d.table.queuePrefix + "lookups", Backlog: d.table.lookupsBacklog(),
		Logger: d.config.Logger, Poll: d.config.Poll, PerLane: lookupsPerLane,
		Due: d.unsettledLanes, Claim: d.claimLookups, Do: d.lookUp,
	}
	return []queue.Queue{sends, lookups}
}

// send takes one message through every stage: it waits for the slot, gets a permit, calls the provider and records the
// answer. Nothing may wait between the last look for stops and the call.
func (d dispatcher) send(ctx context.Context, job sendJob) error {
	queue.Sleep(ctx, time.Until(job.sendAt))
	permit, err := d.gate.Permit(ctx, job.claim)
	job.answered()
	if err != nil || permit == nil {
		return err
	}
	if confirmed, err := d.confirmPermit(ctx, job.claim, job.account, *permit); !confirmed {
		return err
	}
	result := d.call(ctx, job.account, "send", *permit)
	slowDownErr := d.slowDown(ctx, job.claim.lane(), job.claim.Account, result)
	return errors.Join(slowDownErr, d.record(ctx, Answer{
		Claim: job.claim, Reference: permit.Content.Reference, To: permit.Content.To, Result: result, canAskAgain: canSettle(job.account),
	}))
}

func (d dispatcher) call(ctx context.Context, account Account, kind string, permit Permit) providers.Result {
	// The deadline counts from the permit. A process that stalls after the permit therefore makes no call at all, which
	// matters because another process may have taken the message over by then.
	ctx, cancel := context.WithDeadline(ctx, permit.Issued.Add(account.Timeout))
	defer cancel()
	return d.timeCall(account, kind, func() providers.Result { return account.Sender.Send(ctx, permit.Content) })
}

func (d dispatcher) timeCall(account Account, kind string, call func() providers.Result) providers.Result {
	began := time.Now()
	result := call()
	d.calls.WithLabelValues(account.Provider, kind, result.Outcome.String()).Observe(time.Since(began).Seconds())
	return result
}

func (d dispatcher) record(ctx context.Context, answer Answer) error {
	if err := d.retryWhileUnavailable(ctx, func(ctx context.Context) error { return d.gate.Record(ctx, answer) }); err != nil {
		return fmt.Errorf("record %s for cart %s: %w", answer.Result.Outcome, answer.Cart, err)
	}
	return nil
}

// retryWhileUnavailable repeats a write while the database cannot be reached, for as long as a lease lasts. It is worth
// the wait: if a call's outcome is never written, its message becomes Unknown.
func (d dispatcher) retryWhileUnavailable(ctx context.Context, write func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, d.config.Lease)
	defer cancel()
	for {
		if err := write(ctx); err == nil || ctx.Err() != nil || !db.Unavailable(err) {
			return err
		}
		queue.Sleep(ctx, recordPause)
	}
}
