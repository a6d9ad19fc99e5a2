package outbox

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/providers"
)

const lookupsPerLane = 4

// unsettled matches messages whose lookup is due, and those still "sending"
// although their sender's lease has run out.
const unsettled = `status IN ('sending', 'unknown', 'sent') AND due_at <= $1 AND (lease_until IS NULL OR lease_until <= now())`

type lookupJob struct {
	claim       Claim
	status      Status
	reference   string
	sealed      []byte
	permittedAt time.Time
}

// canSettle reports whether Awda can do more about an unknown outcome than wait for a callback.
func canSettle(account Account) bool {
	switch account.Sender.(type) {
	case providers.Finder, providers.Replayer:
		return true
	default:
		return false
	}
}

func (d dispatcher) unsettledLanes(ctx context.Context) ([]Lane, error) {
	return db.InOrder(ctx, d.config.Pool, pgx.RowToStructByPos[Lane],
		`SELECT DISTINCT store_id, channel FROM `+d.table.name+` WHERE `+unsettled, d.config.Now())
}

func (d dispatcher) claimLookups(ctx context.Context, lane Lane, limit int) ([]lookupJob, error) {
	token := newClaimToken()
	return db.Claim(ctx, d.config.Pool, func(row pgx.CollectableRow) (lookupJob, error) {
		job := lookupJob{claim: Claim{Store: lane.Store, Channel: lane.Channel, token: token}}
		err := row.Scan(&job.claim.Cart, &job.claim.Attempt, &job.claim.Account,
			&job.status, &job.reference, &job.sealed, db.ScanTime(&job.permittedAt))
		return job, err
	}, d.table.update+` SET claim = $5, lease_until = clock_timestamp() + $6::interval, hinted = false
		WHERE `+db.Unleased(d.table.name, unsettled+" AND store_id = $2 AND channel = $3", "due_at", "$4")+`
		RETURNING cart_id, attempt, account_id, status, reference, sealed_content, permitted_at`,
		d.config.Now(), lane.Store, lane.Channel, limit, token, d.config.Lease)
}

// lookUp tries to learn what became of a message. It asks through the account that sent it, even if that has been
// replaced.
func (d dispatcher) lookUp(ctx context.Context, lane Lane, job lookupJob) error {
	answer := Answer{Claim: job.claim, Reference: job.reference, Result: providers.Result{Code: "lease_expired"}, Lookup: true}
	if err := d.askProvider(ctx, lane, job, &answer); err != nil {
		// The message must still become unknown, or its cart would never reach review.
		d.config.Logger.Error("cannot settle a message", "store", job.claim.Store, "cart", job.claim.Cart, "error", err)
		answer.canAskAgain = true
	}
	return d.record(ctx, answer)
}

func (d dispatcher) askProvider(ctx context.Context, lane Lane, job lookupJob, answer *Answer) error {
	account, accountErr := d.config.Accounts.Account(ctx, lane.Store, job.claim.Account)
	content, contentErr := d.openContent(lane.Store, job.sealed)
	if err := errors.Join(accountErr, contentErr); err != nil {
		return err
	}
	answer.To = content.To
	switch sender := account.Sender.(type) {
	case providers.Finder:
		ctx, cancel := context.WithTimeout(ctx, account.Timeout)
		defer cancel()
		answer.Result = d.timeCall(account, "lookup", func() providers.Result { return sender.Find(ctx, content) })
		answer.canAskAgain = true
	case providers.Replayer:
		// A tenth of the window is left for the provider's clock and the call itself.
		answer.canAskAgain = d.config.Now().Sub(job.permittedAt) < sender.ReplayWindow()/10*9
		if answer.canAskAgain && job.status == Unknown {
			return d.replay(ctx, lane, account, content, answer)
		}
	}
	return nil
}

// StopAsking keeps any further replay or lookup from being planned when this answer is recorded.
func (r *Answer) StopAsking() { r.canAskAgain = false }

// replay sends the same content again, to a provider that recognises a repeat. If the first call never arrived this is
// a real send, so it waits for the account's pace and passes the gate.
func (d dispatcher) replay(ctx context.Context, lane Lane, account Account, content providers.Message, answer *Answer) error {
	answer.Replay = true
	pace, err := d.paceOf(ctx, lane, answer.Account, account)
	if err != nil || pace.blocked {
		return err
	}
	turn, err := d.bookSlots(ctx, pace, 1)
	if err != nil {
		return err
	}
	queue.Sleep(ctx, time.Until(turn))
	permit, err := d.gate.Permit(ctx, answer.Claim)
	if err != nil || permit == nil {
		return err
	}
	if confirmed, err := d.confirmPermit(ctx, answer.Claim, account, *permit); !confirmed {
		return err
	}
	answer.Result = d.call(ctx, account, "replay", Permit{Content: content, Issued: permit.Issued})
	return d.slowDown(ctx, lane, answer.Account, answer.Result)
}
