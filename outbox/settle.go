package outbox

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/providers"
)

const lookupsPerLane = 4

// unsettled matches unknown messages whose lookup is due, and those still
// "sending" although their sender's lease has run out.
const unsettled = `status IN ('sending', 'unknown') AND due_at <= $1 AND (lease_until IS NULL OR lease_until <= now())`

type lookupJob struct {
	claim     Claim
	reference string
}

func (d dispatcher) unsettledLanes(ctx context.Context) ([]Lane, error) {
	return db.Collect(ctx, d.config.Pool, pgx.RowToStructByPos[Lane],
		`SELECT DISTINCT store_id, channel FROM outbox WHERE `+unsettled, d.config.Now())
}

func (d dispatcher) claimLookups(ctx context.Context, lane Lane, limit int) ([]lookupJob, error) {
	token := randomInt()
	return db.Claim(ctx, d.config.Pool, func(row pgx.CollectableRow) (lookupJob, error) {
		job := lookupJob{claim: Claim{Store: lane.Store, token: token}}
		err := row.Scan(&job.claim.Cart, &job.claim.Attempt, &job.claim.Account, &job.reference)
		return job, err
	}, `
		UPDATE outbox SET claim = $5, lease_until = clock_timestamp() + $6::interval
		WHERE `+db.Unleased("outbox", unsettled+" AND store_id = $2 AND channel = $3", "due_at", "$4")+`
		RETURNING cart_id, attempt, account_id, reference`,
		d.config.Now(), lane.Store, lane.Channel, limit, token, d.config.Lease)
}

// lookUp asks the account that sent the message, whichever is current now.
func (d dispatcher) lookUp(ctx context.Context, _ Lane, job lookupJob) error {
	account, err := d.config.Accounts.Account(ctx, job.claim.Store, job.claim.Account)
	report := Report{Claim: job.claim, Reference: job.reference, Result: providers.Result{Code: "lease_expired"}, Lookup: true}
	if err != nil { // the message must still become unknown, or its cart would never reach review
		d.config.Logger.Error("cannot look a message up", "store", job.claim.Store, "cart", job.claim.Cart, "error", err)
		report.findable = true
	}
	if finder, ok := account.Sender.(providers.Finder); ok {
		call, cancel := context.WithTimeout(ctx, account.Timeout)
		defer cancel()
		report.Result = d.observe(account, "lookup", func() providers.Result { return finder.Find(call, providers.Message{Reference: job.reference}) })
		report.findable = true
	}
	return d.record(ctx, report)
}
