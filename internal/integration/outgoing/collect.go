package outgoing

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/integration/feed"
	"github.com/awda/awda/shop"
)

// The types of the webhooks that do not come from the feed.
const (
	BatchType feed.Type = "batch"
	PingType  feed.Type = "ping"
)

const (
	endpointsPerPoll = 250
	eventsPerTurn    = 200
	eventsPerBatch   = 100
)

// Notice is the body of a ping, and the head of a batch.
type Notice struct {
	ID        string       `json:"id"`
	Type      feed.Type    `json:"type"`
	Timestamp time.Time    `json:"timestamp"`
	Store     shop.StoreID `json:"store"`
}

// Batch is the body that an endpoint gets if it asks for batches.
type Batch struct {
	Notice
	Events []feed.Event `json:"events" nullable:"false" doc:"Up to 100."`
}

// newDelivery is a delivery that is yet to be stored.
type newDelivery struct {
	id     string
	kind   feed.Type
	events []feed.Event
	sealed []byte
	people []shop.Identifier // whose addresses it holds
}

// endpointRound finds the endpoints whose cursors are behind their store's feed. Nothing marks those, since a mark would cost
// every change of a cart a write. So each poll asks a page of the endpoints, and the next goes on from there.
type endpointRound struct {
	pool  db.Querier
	after lane
}

func (r *endpointRound) next(ctx context.Context) (behind []lane, err error) {
	type answer struct {
		lane
		Behind bool
	}
	page, err := db.Collect(ctx, r.pool, pgx.RowToStructByPos[answer], `
		SELECT store_id, id, feed_waits(store_id, feed_cursor) FROM webhook_endpoints
		WHERE (store_id, id) > ($1, $2) ORDER BY store_id, id LIMIT $3`, r.after.Store, r.after.Endpoint, endpointsPerPoll)
	if r.after = (lane{}); len(page) == endpointsPerPoll {
		r.after = page[len(page)-1].lane
	}
	for _, a := range page {
		if a.Behind {
			behind = append(behind, a.lane)
		}
	}
	return behind, err
}

// collect makes deliveries of an endpoint's next events, in the transaction that moves its cursor past them.
func (s *Service) collect(ctx context.Context, at lane) (more bool, err error) {
	err = withSemaphore(ctx, s.collecting, func() error {
		_, err := s.withLockedEndpoint(ctx, at, func(tx pgx.Tx, e *Endpoint) error {
			page, err := s.nextEvents(ctx, tx, e)
			if err != nil {
				return err
			}
			more = page.More
			_, err = tx.Exec(ctx, `UPDATE webhook_endpoints SET feed_cursor = $3 WHERE store_id = $1 AND id = $2`, e.store, e.ID, page.Next)
			if err != nil {
				return err
			}
			deliveries, err := s.buildDeliveries(e, page.Events)
			if err != nil || len(deliveries) == 0 {
				return err
			}
			status := Pending
			if !e.Enabled() {
				status = Parked
			}
			_, err = s.enqueue(ctx, tx, at, status, deliveries)
			return err
		})
		return err
	})
	if errors.Is(err, shop.ErrNotFound) {
		return false, nil
	}
	return more, err
}

func (s *Service) nextEvents(ctx context.Context, tx pgx.Tx, e *Endpoint) (feed.Page, error) {
	page, err := s.feed.Read(ctx, tx, e.store, feed.Query{Cursor: e.cursor, Types: e.Events, Addresses: e.Addresses, Limit: eventsPerTurn})
	if errors.Is(err, feed.ErrBadCursor) {
		// The restored events carry transaction ids from the old cluster. This cluster will reach the same ids later, and the
		// events would then look new. Setting Since leaves them out.
		s.config.Logger.Warn("the database has moved to another cluster, so an endpoint goes on from now", "store", e.store, "endpoint", e.ID)
		page.Next, err = feed.End(ctx, tx)
		page.Next.Since = s.config.Now()
	}
	return page, err
}

func (s *Service) buildDeliveries(e *Endpoint, events []feed.Event) (deliveries []newDelivery, err error) {
	size := 1
	if e.Batches {
		size = eventsPerBatch
	}
	for chunk := range slices.Chunk(events, size) {
		p := newDelivery{id: chunk[0].ID, kind: chunk[0].Type, events: chunk}
		var body []byte
		if e.Batches {
			head := s.notice(e.store, BatchType)
			p.id, p.kind = head.ID, head.Type
			body, err = json.Marshal(Batch{Notice: head, Events: chunk})
		} else {
			body, err = json.Marshal(chunk[0])
		}
		if err != nil {
			return nil, err
		}
		p.sealed = s.config.Sealer.Seal(e.store, body)
		if e.Addresses {
			p.people = s.peopleIn(e.store, body)
		}
		deliveries = append(deliveries, p)
	}
	return deliveries, nil
}

func (s *Service) notice(store shop.StoreID, kind feed.Type) Notice {
	return Notice{ID: string(kind) + "_" + rand.Text(), Type: kind, Timestamp: s.config.Now(), Store: store}
}

func (s *Service) enqueue(ctx context.Context, tx pgx.Tx, at lane, status Status, deliveries []newDelivery) ([]DeliveryID, error) {
	return db.Collect(ctx, tx, pgx.RowTo[DeliveryID], `
		INSERT INTO webhook_deliveries (store_id, endpoint_id, status, due_at, created_at, touched_at,
			webhook_id, type, event_ids, event_types, sealed_body, people)
		SELECT $1, $2, $3, CASE WHEN $3 = 'pending' THEN $4::timestamptz END, $4, $4,
			id, type, string_to_array(ids, ' '), ARRAY(SELECT DISTINCT string_to_table(types, ' ')), body, string_to_array(nullif(people, ''), ' ')
		FROM unnest($5::text[], $6::text[], $7::text[], $8::text[], $9::bytea[], $10::text[]) AS p (id, type, ids, types, body, people)
		RETURNING id`, at.Store, at.Endpoint, status, s.config.Now(),
		sliceutil.Map(deliveries, func(p newDelivery) string { return p.id }),
		sliceutil.Map(deliveries, func(p newDelivery) string { return string(p.kind) }),
		sliceutil.Map(deliveries, func(p newDelivery) string {
			return db.Words(sliceutil.Map(p.events, func(e feed.Event) string { return e.ID }))
		}),
		sliceutil.Map(deliveries, func(p newDelivery) string {
			return db.Words(sliceutil.Map(p.events, func(e feed.Event) feed.Type { return e.Type }))
		}),
		sliceutil.Map(deliveries, func(p newDelivery) []byte { return p.sealed }),
		sliceutil.Map(deliveries, func(p newDelivery) string { return db.Words(p.people) }))
}
