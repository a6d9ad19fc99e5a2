package outgoing

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/backoff"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

const maxAttempts = 8

// The waits are 2, 8, 32 and 128 minutes and then 6 hours: about 21 hours in all.
var schedule = backoff.Curve{Base: 2 * time.Minute, Factor: 4, Ceiling: 6 * time.Hour, Jitter: 0.15}

// result is an attempt that is yet to be recorded.
type result struct {
	job
	postResult
	began time.Time
}

// attemptRecord is an attempt as it is stored, with the status that it gives its delivery.
type attemptRecord struct {
	Attempt
	delivery DeliveryID
	becomes  Status // empty if the delivery stays as it is
}

func (r result) toRecord(now time.Time, deleted bool) attemptRecord {
	e := attemptRecord{delivery: r.ID, Attempt: Attempt{
		Number: r.Number, At: r.began, Status: Failed, HTTPStatus: r.status, Duration: r.took, Failure: r.failure, Reply: r.reply,
	}}
	switch failures := r.Failures + 1; {
	case r.failure == "":
		e.Status, e.becomes = Success, Success
	case r.manual, deleted:
	case failures >= maxAttempts:
		e.Status, e.becomes = Exhausted, Exhausted
	default:
		e.becomes, e.NextRetryAt = Pending, now.Add(max(schedule.Delay(failures), r.retryAfter))
	}
	return e
}

// recordSQL logs every attempt. An attempt changes its delivery only if no later attempt has taken the lease over.
// It follows the definition of results, whose first column is $3.
const recordSQL = `
	logged AS (
		INSERT INTO webhook_attempts (store_id, delivery_id, number, at, status, http_status, milliseconds, failure, sealed_reply,
			next_retry_at, people)
		SELECT $1, delivery_id, number, at, status, http_status, milliseconds, failure, sealed_reply, next_retry_at,
			string_to_array(nullif(people, ''), ' ')
		FROM results
		ON CONFLICT DO NOTHING
	)
	UPDATE webhook_deliveries d SET lease_until = NULL, touched_at = r.at,
		status = coalesce(nullif(r.becomes, ''), d.status),
		failures = d.failures + (r.becomes IN ('pending', 'exhausted'))::int,
		due_at = CASE WHEN r.becomes = '' THEN d.due_at WHEN $2 THEN r.next_retry_at END
	FROM results r WHERE d.store_id = $1 AND d.id = ANY($3) AND d.id = r.delivery_id AND d.attempts = r.number`

// record stores some of an endpoint's results, and switches it off if they call for that.
func (s *Service) record(ctx context.Context, at lane, results []result) (attempts []Attempt, err error) {
	err = withSemaphore(ctx, s.delivering, func() error {
		return db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
			e, err := s.lock(ctx, tx, at)
			deleted := errors.Is(err, shop.ErrNotFound)
			if err != nil && !deleted {
				return err
			}
			entries := sliceutil.Map(results, func(r result) attemptRecord {
				if deleted || r.Erasures != e.erasures { // the reply may name a shopper who has been erased meanwhile
					r.reply = ""
				}
				return r.toRecord(s.config.Now(), deleted)
			})
			attempts = sliceutil.Map(entries, func(e attemptRecord) Attempt { return e.Attempt })
			if err := s.save(ctx, tx, at.Store, e.Enabled(), entries); err != nil || deleted || !e.Enabled() {
				return err
			}
			return s.updateHealth(ctx, tx, &e, attempts)
		})
	})
	return attempts, err
}

func (s *Service) save(ctx context.Context, tx pgx.Tx, store shop.StoreID, enabled bool, entries []attemptRecord) error {
	columns := db.Columns[attemptRecord]{
		db.ColumnOf("delivery_id", "bigint", func(e attemptRecord) int64 { return int64(e.delivery) }),
		db.ColumnOf("number", "int", func(e attemptRecord) int { return e.Number }),
		db.TimeColumn("at", func(e attemptRecord) time.Time { return e.At }),
		db.TextColumn("status", func(e attemptRecord) Status { return e.Status }),
		db.ColumnOf("http_status", "int", func(e attemptRecord) int { return e.HTTPStatus }),
		db.ColumnOf("milliseconds", "int", func(e attemptRecord) int64 { return e.Duration.Milliseconds() }),
		db.TextColumn("failure", func(e attemptRecord) Failure { return e.Failure }),
		db.ColumnOf("sealed_reply", "bytea", func(e attemptRecord) []byte {
			if e.Reply == "" {
				return nil
			}
			return s.config.Sealer.Seal(store, []byte(e.Reply))
		}),
		db.TimeColumn("next_retry_at", func(e attemptRecord) time.Time { return e.NextRetryAt }),
		db.TextColumn("becomes", func(e attemptRecord) Status { return e.becomes }),
		db.TextColumn("people", func(e attemptRecord) string { return db.Words(shop.Mentions(s.config.Hasher, store, e.Reply)) }),
	}
	_, err := tx.Exec(ctx, `WITH results AS (SELECT * FROM `+columns.Table(3)+`),`+recordSQL, columns.Args(entries, store, enabled)...)
	return err
}

func (s *Service) updateHealth(ctx context.Context, tx pgx.Tx, e *Endpoint, attempts []Attempt) error {
	var reason OffReason
	changed := e.Failures > 0
	for _, a := range attempts {
		reason, changed = cmp.Or(reason, e.countAttempt(a)), changed || a.Status != Success
	}
	switch {
	case reason != "":
		return s.switchOff(ctx, tx, e, reason)
	case changed:
		return saveHealth(ctx, tx, e)
	}
	return nil
}
