package outgoing

import (
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/integration/feed"
	"github.com/awda/awda/shop"
)

// LogAge is how long attempts are kept, and deliveries that have no attempt planned.
const LogAge = 30 * 24 * time.Hour

// Status is how far a delivery has come, or how an attempt ended.
type Status string

// The statuses.
const (
	Pending   Status = "pending"
	Parked    Status = "held" // its endpoint was off; it waits for a replay
	Success   Status = "success"
	Failed    Status = "failed" // of a delivery: it was a ping, or its endpoint was deleted
	Exhausted Status = "exhausted"
)

// Statuses lists every status.
func Statuses() []Status { return []Status{Pending, Parked, Success, Failed, Exhausted} }

// DeliveryID names a delivery.
type DeliveryID int64

// Delivery is one body for one endpoint.
type Delivery struct {
	ID        DeliveryID
	Endpoint  EndpointID
	WebhookID string
	Type      feed.Type
	Events    []string // their ids
	Status    Status
	CreatedAt time.Time
	DueAt     time.Time // of the next attempt; zero if none is planned
	Attempts  []Attempt // oldest first
	Body      string    // empty in a list
}

// Attempt is one request to an endpoint.
type Attempt struct {
	Number      int
	At          time.Time
	Status      Status
	HTTPStatus  int // zero if no answer came
	Duration    time.Duration
	Failure     Failure
	Reply       string // its start
	NextRetryAt time.Time
}

// Query selects a page of deliveries, newest first. A zero field matches all.
type Query struct {
	Endpoint EndpointID
	Type     feed.Type // its own, or of an event in its batch
	Status   Status
	ID       string     // of the delivery, of its webhook or of one of its events
	Before   DeliveryID // the last of the page before
	Limit    int
}

const deliveryColumns = `id, endpoint_id, webhook_id, type, event_ids, status, created_at, due_at`

// Deliveries lists deliveries, each with its attempts.
func (s *Service) Deliveries(ctx context.Context, store shop.StoreID, query Query) ([]Delivery, error) {
	number, _ := strconv.ParseInt(query.ID, 10, 64) // zero matches none
	unfinished := ""
	if query.Status != "" && query.Status != Success {
		unfinished = `AND status = $5 AND status <> 'success'` // the last part lets the planner use the partial index
	}
	return s.deliveries(ctx, store, `
		SELECT `+deliveryColumns+`, NULL::bytea FROM webhook_deliveries
		WHERE store_id = $1 AND id < coalesce($2, 9223372036854775807) AND $3::bigint IN (0, endpoint_id)
			AND ($4 IN ('', type) OR $4 = ANY(event_types)) AND $5 IN ('', status) `+unfinished+`
			AND ($6 IN ('', webhook_id) OR $6 = ANY(event_ids) OR id = $7)
		ORDER BY id DESC LIMIT $8`,
		store, db.Int(query.Before), query.Endpoint, query.Type, query.Status, query.ID, number, query.Limit)
}

// Delivery returns a delivery with its attempts and its body.
func (s *Service) Delivery(ctx context.Context, store shop.StoreID, id DeliveryID) (Delivery, error) {
	found, err := s.deliveries(ctx, store,
		`SELECT `+deliveryColumns+`, sealed_body FROM webhook_deliveries WHERE store_id = $1 AND id = $2`, store, id)
	if err != nil {
		return Delivery{}, err
	}
	if len(found) == 0 {
		return Delivery{}, shop.ErrNotFound
	}
	return found[0], nil
}

func (s *Service) deliveries(ctx context.Context, store shop.StoreID, sql string, args ...any) (found []Delivery, err error) {
	err = db.Snapshot(ctx, s.config.Pool, func(tx pgx.Tx) error {
		found, err = db.Collect(ctx, tx, func(row pgx.CollectableRow) (d Delivery, err error) {
			var body []byte
			err = row.Scan(&d.ID, &d.Endpoint, &d.WebhookID, &d.Type, &d.Events, &d.Status, db.ScanTime(&d.CreatedAt), db.ScanTime(&d.DueAt), &body)
			if err == nil && body != nil {
				body, err = s.config.Sealer.Open(store, body)
			}
			d.Body = string(body)
			return d, err
		}, sql, args...)
		if err != nil {
			return err
		}
		return s.addAttempts(ctx, tx, store, found)
	})
	return found, err
}

func (s *Service) addAttempts(ctx context.Context, tx pgx.Tx, store shop.StoreID, deliveries []Delivery) error {
	rows, err := tx.Query(ctx, `
		SELECT place - 1, a.* FROM unnest($2::bigint[]) WITH ORDINALITY AS d (id, place), LATERAL (
			SELECT number, at, status, http_status, milliseconds * interval '1 ms', failure, sealed_reply, next_retry_at
			FROM webhook_attempts WHERE store_id = $1 AND delivery_id = d.id ORDER BY number) a`,
		store, sliceutil.Map(deliveries, func(d Delivery) int64 { return int64(d.ID) }))
	if err != nil {
		return err
	}
	var (
		i      int
		a      Attempt
		sealed []byte
	)
	columns := []any{
		&i, &a.Number, db.ScanTime(&a.At), &a.Status, &a.HTTPStatus, &a.Duration, &a.Failure, &sealed, db.ScanTime(&a.NextRetryAt),
	}
	_, err = pgx.ForEachRow(rows, columns, func() (err error) {
		var reply []byte
		if sealed != nil {
			reply, err = s.config.Sealer.Open(store, sealed)
		}
		a.Reply = string(reply)
		deliveries[i].Attempts = append(deliveries[i].Attempts, a)
		return err
	})
	return err
}

// prune deletes old attempts, and then the old deliveries that have no further attempt planned.
func (s *Service) prune(ctx context.Context) (more bool, err error) {
	before := s.config.Now().Add(-LogAge)
	if more, err = db.Prune(ctx, s.config.Pool, "webhook_attempts", "at < $1", before); more || err != nil {
		return more, err
	}
	return db.Prune(ctx, s.config.Pool, "webhook_deliveries", "touched_at < $1 AND due_at IS NULL", before)
}
