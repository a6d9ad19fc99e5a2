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
	return db.Collect(ctx, d.config.Pool, pgx.RowToStructByPos[Lane],
		`SELECT DISTINCT store_id, channel FROM outbox WHERE `+unsettled, d.config.Now())
}

func (d dispatcher) claimLookups(ctx context.Context, lane Lane, limit int) ([]lookupJob, error) {
	token := randomInt()
	return db.Claim(ctx, d.config.Pool, func(row pgx.CollectableRow) (lookupJob, error) {
		job := lookupJob{claim: Claim{Store: lane.Store, token: token}}
		err := row.Scan(&job.claim.Cart, &job.claim.Attempt, &job.claim.Account,
			&job.status, &job.reference, &job.sealed, db.ScanTime(&job.permittedAt))
		return job, err
	}, `
		UPDATE outbox SET claim = $5, lease_until = clock_timestamp() + $6::interval, hinted = false
		WHERE `+db.Unleased("outbox", unsettled+" AND store_id = $2 AND channel = $3", "due_at", "$4")+`
		RETURNING cart_id, attempt, account_id, status, reference, sealed_content, permitted_at`,
		d.config.Now(), lane.Store, lane.Channel, limit, token, d.config.Lease)
}

// lookUp asks the account that sent the message, whichever is current now.
func (d dispatcher) lookUp(ctx context.Context, lane Lane, job lookupJob) error {
	report := Report{Claim: job.claim, Reference: job.reference, Result: providers.Result{Code: "lease_expired"}, Lookup: true}
	if err := d.investigate(ctx, lane, job, &report); err != nil {
		// The message must still become unknown, or its cart would never reach review.
		d.config.Logger.Error("cannot settle a message", "store", job.claim.Store, "cart", job.claim.Cart, "error", err)
		report.findable = true
	}
	return d.record(ctx, report)
}

func (d dispatcher) investigate(ctx context.Context, lane Lane, job lookupJob, report *Report) error {
	account, accountErr := d.config.Accounts.Account(ctx, lane.Store, job.claim.Account)
	content, contentErr := d.open(lane.Store, job.sealed)
	if err := errors.Join(accountErr, contentErr); err != nil {
		return err
	}
	report.To = content.To
	switch sender := account.Sender.(type) {
	case providers.Finder:
		ctx, cancel := context.WithTimeout(ctx, account.Timeout)
		defer cancel()
		report.Result = d.observe(account, "lookup", func() providers.Result { return sender.Find(ctx, content) })
		report.findable = true
	case providers.Replayer:
		// A tenth of the window is left for the provider's clock and the call itself.
		report.findable = d.config.Now().Sub(job.permittedAt) < sender.ReplayWindow()/10*9
		if report.findable && job.status == Unknown {
			return d.replay(ctx, lane, account, content, report)
		}
	}
	return nil
}

// MakeLast keeps another replay or lookup from being planned after this report.
func (r *Report) MakeLast() { r.findable = false }

// replay sends the same content again. If the first attempt never arrived this is
// a real send, so it waits for the account's pace and passes the gate.
func (d dispatcher) replay(ctx context.Context, lane Lane, account Account, content providers.Message, report *Report) error {
	report.Replay = true
	pace, err := d.paceOf(ctx, lane, report.Account, account)
	if err != nil || pace.blocked {
		return err
	}
	turn, err := d.takeTurns(ctx, pace, 1)
	if err != nil {
		return err
	}
	queue.Sleep(ctx, time.Until(turn))
	permit, err := d.gate.Permit(ctx, report.Claim)
	if err != nil || permit == nil {
		return err
	}
	if confirmed, err := d.confirm(ctx, report.Claim, account, *permit); !confirmed {
		return err
	}
	report.Result = d.call(ctx, account, "replay", Permit{Content: content, Issued: permit.Issued})
	return d.slowDown(ctx, lane, report.Account, report.Result)
}
