package outbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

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

type sendJob struct {
	claim   Claim
	account Account
	sendAt  time.Time // the slot that the account's pace gives it
}

// Queues returns the queue that sends due messages through the gate, and the one that settles unknown outcomes.
func (o *Outbox) Queues(gate Gate) []queue.Queue {
	return dispatcher{Outbox: o, table: reminderTable, gate: gate}.queues()
}

func (d dispatcher) queues() []queue.Queue {
	sends := queue.Jobs[Lane, sendJob]{
		Name: d.table.queuePrefix + "sends", Backlog: d.table.sendsBacklog,
		Logger: d.config.Logger, Poll: d.config.Poll, PerLane: d.table.sendsPerLane, Busy: db.Busy(d.config.Pool),
		Due: d.dueLanes, Claim: d.claimSends, Do: d.send,
	}
	lookups := queue.Jobs[Lane, lookupJob]{
		Name: d.table.queuePrefix + "lookups", Backlog: d.table.lookupsBacklog(),
		Logger: d.config.Logger, Poll: d.config.Poll, PerLane: lookupsPerLane,
		Due: d.unsettledLanes, Claim: d.claimLookups, Do: d.lookUp,
	}
	return []queue.Queue{sends, lookups}
}

func (d dispatcher) dueLanes(ctx context.Context) ([]Lane, error) {
	due, err := db.Collect(ctx, d.config.Pool, pgx.RowToStructByPos[Lane],
		db.FreeLanes(d.table.name, "store_id, channel", "due_at", "status = 'pending'"), d.config.Now())
	if err != nil || len(due) == 0 {
		return nil, err
	}
	admitted, err := d.gate.Admit(ctx, due)
	return slices.Collect(maps.Keys(admitted)), err
}

func (d dispatcher) claimSends(ctx context.Context, lane Lane, limit int) ([]sendJob, error) {
	admitted, err := d.gate.Admit(ctx, []Lane{lane})
	current, open := admitted[lane]
	if err != nil || !open {
		return nil, err
	}
	account, err := d.config.Accounts.Account(ctx, lane.Store, current.ID)
	if err != nil {
		return nil, err
	}
	pace, err := d.paceOf(ctx, lane, current.ID, account)
	if limit = min(limit, pace.room); err != nil || limit == 0 {
		return nil, err
	}
	allowance, err := d.dailyAllowance(ctx, lane, current)
	if limit = min(limit, allowance); err != nil || limit == 0 {
		return nil, err
	}
	room, err := d.gate.Room(ctx, lane.Store)
	if limit = min(limit, room); err != nil || limit == 0 {
		return nil, err
	}
	order := "due_at"
	if current.Paused {
		// One message probes a paused account. The newest is chosen, since those that failed may have faults of their own.
		limit, order = 1, "suspected_at NULLS FIRST, due_at DESC"
	}
	token := newClaimToken()
	jobs, err := db.Claim(ctx, d.config.Pool, func(row pgx.CollectableRow) (sendJob, error) {
		claim := Claim{Store: lane.Store, Channel: lane.Channel, Account: current.ID, Probe: current.Paused, token: token}
		job := sendJob{claim: claim, account: account}
		err := row.Scan(&job.claim.Cart, &job.claim.Attempt)
		return job, err
	}, d.table.update+` SET claim = $5, lease_until = clock_timestamp() + $6::interval
		WHERE `+db.Unleased(d.table.name, "store_id = $1 AND channel = $2 AND status = 'pending' AND due_at <= $3", order, "$4")+`
		RETURNING cart_id, attempt`, lane.Store, lane.Channel, d.config.Now(), limit, token, d.config.Lease)
	if err != nil || len(jobs) == 0 {
		return nil, err
	}
	first, err := d.bookSlots(ctx, pace, len(jobs))
	if err != nil {
		return nil, err
	}
	for i := range jobs {
		jobs[i].sendAt = first.Add(time.Duration(i) * pace.interval)
	}
	return jobs, nil
}

// send takes one message through every stage: it waits for the slot, gets a permit, calls the provider and records the
// answer. Nothing may wait between the last look for stops and the call.
func (d dispatcher) send(ctx context.Context, lane Lane, job sendJob) error {
	queue.Sleep(ctx, time.Until(job.sendAt))
	permit, err := d.gate.Permit(ctx, job.claim)
	if err != nil || permit == nil {
		return err
	}
	if confirmed, err := d.confirmPermit(ctx, job.claim, job.account, *permit); !confirmed {
		return err
	}
	result := d.call(ctx, job.account, "send", *permit)
	slowDownErr := d.slowDown(ctx, lane, job.claim.Account, result)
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
