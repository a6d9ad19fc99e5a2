package inbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"golang.org/x/sync/semaphore"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/shop"
)

const (
	eventsPerTurn = 128
	turnsAtOnce   = 4                // stores queue for these in order, and so take turns
	applyTimeout  = 12 * time.Second // a batch and one of its events fit in a turn
)

// Consumer applies events.
type Consumer interface {
	Erasures

	// Knows reports whether the store exists. Until it does, its events wait
	// for a shop.Authorized.
	Knows(ctx context.Context, tx pgx.Tx, store shop.StoreID) (bool, error)

	// Consume applies some of a store's events, in the transaction that takes
	// them off the queue. It makes no outside call.
	Consume(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []Event) error
}

// Erasures knows which shoppers were erased. The inbox keeps no event about them once it is applied.
type Erasures interface {
	// QueueErasures adds a query to a batch. The map is filled once the batch is closed.
	QueueErasures(reads *pgx.Batch, store shop.StoreID, ids []shop.Identifier) shop.Erasures
}

// Event is a stored event, decoded.
type Event struct {
	Key  []byte
	Kind string
	Data shop.Event
}

// queued is a row of the queue with its event.
type queued struct {
	ID       int64
	RowID    pgtype.TID // of the row, which cannot move while it is locked
	Key      []byte
	Attempts int
	Decoder  string
	Kind     string
	Sealed   []byte
}

// Queue feeds the consumer.
func (in *Inbox) Queue(consumer Consumer) queue.Queue {
	turns := semaphore.NewWeighted(turnsAtOnce)
	return queue.Turns[shop.StoreID]{
		Name: "inbox", Backlog: `SELECT due_at, NULL FROM inbox_queue WHERE status = 'due'`,
		Logger: in.config.Logger,
		Poll:   in.config.Poll,
		Due:    in.dueStores,
		Turn: func(ctx context.Context, store shop.StoreID) (bool, error) {
			if err := turns.Acquire(ctx, 1); err != nil {
				return false, err
			}
			defer turns.Release(1)
			// In a burst a store gets one turn at each poll. A sender that waits gives
			// up, while a stored event only grows older, and a stop holds from the start.
			more, err := in.turn(ctx, consumer, store)
			return more && !in.inBurst(), err
		},
	}
}

var dueStoresSQL = db.DueLanes("inbox_queue", "store_id", "due_at", "status = 'due'")

func (in *Inbox) dueStores(ctx context.Context) ([]shop.StoreID, error) {
	return db.Collect(ctx, in.config.Pool, pgx.RowTo[shop.StoreID], dueStoresSQL, in.config.Now())
}

// turn applies a batch. If that fails it applies the events one by one, and only
// those that fail alone are charged an attempt.
func (in *Inbox) turn(ctx context.Context, consumer Consumer, store shop.StoreID) (more bool, err error) {
	batch, err := in.apply(ctx, consumer, store, nil)
	if err == nil || len(batch) == 0 || databaseLost(err) {
		return len(batch) > 0, err
	}
	for _, event := range batch {
		_, err := in.apply(ctx, consumer, store, &event.ID)
		switch {
		case err == nil:
		case databaseLost(err):
			return false, err
		case errors.Is(err, context.DeadlineExceeded): // it has used the turn up
			return true, in.retryLater(ctx, store, event, err)
		default:
			if err := in.retryLater(ctx, store, event, err); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

// databaseLost leaves out a timeout: an event that always takes too long must
// become a dead letter like any other.
func databaseLost(err error) bool {
	return db.Unavailable(err) && !errors.Is(err, context.DeadlineExceeded)
}

// apply takes the store's next due events, or only one, and returns them.
func (in *Inbox) apply(ctx context.Context, consumer Consumer, store shop.StoreID, only *int64) (batch []queued, err error) {
	ctx, cancel := context.WithTimeout(ctx, applyTimeout)
	defer cancel()
	err = db.Tx(ctx, in.config.Pool, func(tx pgx.Tx) error {
		if batch, err = in.lockDue(ctx, tx, store, only); err != nil || len(batch) == 0 {
			return err
		}
		return in.deliver(ctx, tx, consumer, store, batch)
	})
	return batch, err
}

func (in *Inbox) lockDue(ctx context.Context, tx pgx.Tx, store shop.StoreID, only *int64) ([]queued, error) {
	// One process at a time works on a store's events. Otherwise one could be
	// set aside to wait just as another process authorises its store.
	var ours bool
	err := tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1)`, consumerLock(store)).Scan(&ours)
	if err != nil || !ours {
		return nil, err
	}
	return db.Collect(ctx, tx, pgx.RowToStructByPos[queued], `
		SELECT q.id, q.ctid, q.key, q.attempts, e.source, e.kind, e.sealed_body
		FROM (
			SELECT id, ctid, key, attempts, due_at FROM inbox_queue
			WHERE store_id = $1 AND status = 'due' AND due_at <= $2 AND id = coalesce($3, id)
			ORDER BY due_at, id LIMIT $4
			FOR UPDATE SKIP LOCKED
		) q, LATERAL (SELECT * FROM inbox_events WHERE store_id = $1 AND key = q.key LIMIT 1) e
		ORDER BY q.due_at, q.id`, store, in.config.Now(), only, eventsPerTurn)
}

func (in *Inbox) deliver(ctx context.Context, tx pgx.Tx, consumer Consumer, store shop.StoreID, batch []queued) error {
	var (
		events          []Event
		useful, ignored []pgtype.TID
		mentions, done  []mention // of the useful events, and of those that leave the queue
	)
	for _, row := range batch {
		switch body, data, err := in.decode(store, row); {
		case err != nil:
			if err := in.markDead(ctx, tx, store, row, err); err != nil {
				return err
			}
		case data == nil:
			ignored, done = append(ignored, row.RowID), append(done, in.mentionIn(store, row, body, nil))
		default:
			useful, events = append(useful, row.RowID), append(events, Event{Key: row.Key, Kind: row.Kind, Data: data})
			mentions = append(mentions, in.mentionIn(store, row, body, data))
		}
	}
	if len(events) > 0 {
		from, to, err := in.admit(ctx, tx, consumer, store, events, useful)
		if err == nil && from < to {
			err = consumer.Consume(ctx, tx, store, events[from:to])
		}
		if err != nil {
			return err
		}
		useful, done = useful[from:to], append(done, mentions[from:to]...)
	}
	if err := in.index(ctx, tx, store, consumer, done); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `DELETE FROM inbox_queue WHERE ctid = ANY($1)`, append(useful, ignored...))
	return err
}

// admit returns the range of the events that may be applied now: all, if the
// store exists. Otherwise they wait for a shop.Authorized. That goes alone, so
// that the next turn takes the rest in order with those that have waited.
func (in *Inbox) admit(ctx context.Context, tx pgx.Tx, consumer Consumer, store shop.StoreID, events []Event, places []pgtype.TID) (from, to int, err error) {
	if known, err := consumer.Knows(ctx, tx, store); err != nil || known {
		return 0, len(events), err
	}
	i := slices.IndexFunc(events, func(e Event) bool { _, ok := e.Data.(shop.Authorized); return ok })
	if i < 0 {
		_, err = tx.Exec(ctx, `UPDATE inbox_queue SET status = 'waiting' WHERE ctid = ANY($1)`, places)
		return 0, 0, err
	}
	_, err = tx.Exec(ctx, `UPDATE inbox_queue SET status = 'due' WHERE store_id = $1 AND status = 'waiting'`, store)
	return i, i + 1, err
}

// decode also returns the body, if it could be opened.
func (in *Inbox) decode(store shop.StoreID, row queued) (body []byte, data shop.Event, err error) {
	if row.Sealed == nil {
		return nil, nil, errErased
	}
	if body, err = in.config.Sealer.Open(store, row.Sealed); err != nil {
		return nil, nil, err
	}
	switch source, known := in.config.Decoders[row.Decoder]; {
	case row.Decoder == ownDecoder:
		data, err = decodeOwn(row.Kind, body)
	case known:
		data, err = source.Decode(body)
	default:
		err = fmt.Errorf("unknown source %q", row.Decoder)
	}
	if err != nil {
		return body, nil, err
	}
	return body, data, nil
}
