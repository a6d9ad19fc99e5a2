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
	turnsAtOnce   = 4                // how many stores' events are applied at once; the others wait in order
	applyTimeout  = 12 * time.Second // short enough that a batch, and then one event of it alone, can time out within a turn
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

	Sender string // who told of it, for the history, if that was neither the store, a provider nor Awda
}

// queued is a row of the queue with its event.
type queued struct {
	ID       int64
	RowID    pgtype.TID // the row's ctid, which cannot change while the row is locked
	Key      []byte
	Attempts int
	Replayed bool   // it is a dead letter that someone has asked to be tried again
	Decoder  string `db:"source"`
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
		Due:    db.DueStores(in.config.Pool, in.config.Now, dueStoresSQL),
		Turn: func(ctx context.Context, store shop.StoreID) (bool, error) {
			if err := turns.Acquire(ctx, 1); err != nil {
				return false, err
			}
			defer turns.Release(1)
			// During a burst a store gets only one turn at each poll, which leaves the database free to store webhooks. A sender
			// that is kept waiting gives up, whereas a stored event can safely wait: it blocks the reminders that it would stop
			// from the moment that it is stored.
			more, err := in.turn(ctx, consumer, store)
			return more && !in.inBurst(), err
		},
	}
}

var dueStoresSQL = db.PromptLanes("inbox_queue", "store_id", "due_at", "status = 'due'")

// turn applies a batch of a store's events. If the batch fails, it applies them one by one, so that only the events
// which fail by themselves use up an attempt.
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
		case errors.Is(err, context.DeadlineExceeded): // no time is left in this turn for the other events
			return true, in.retryLater(ctx, store, event, shop.Explained(err, sayTooSlow))
		default:
			if err := in.retryLater(ctx, store, event, err); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

// databaseLost reports whether an error is the database's fault and not the event's. A timeout counts as the event's,
// because an event that always takes too long must become a dead letter like any other.
func databaseLost(err error) bool {
	return db.Unavailable(err) && !errors.Is(err, context.DeadlineExceeded)
}

// apply applies the store's next due events in one transaction, and returns them. If only is set, it applies just the
// event with that id.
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
	// Only one process at a time may work on a store's events. Otherwise one process could mark an event as waiting for
	// its store just as another authorises the store, and nothing would wake the event.
	var ours bool
	err := tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1)`, consumerLock(store)).Scan(&ours)
	if err != nil || !ours {
		return nil, err
	}
	return db.Collect(ctx, tx, pgx.RowToStructByPos[queued], `
		SELECT q.id, q.ctid, q.key, q.attempts, q.replayed_at IS NOT NULL, e.source, e.kind, e.sealed_body
		FROM (
			SELECT id, ctid, key, attempts, replayed_at, due_at FROM inbox_queue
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
	if err != nil || !slices.ContainsFunc(batch, func(row queued) bool { return row.Replayed }) {
		return err
	}
	return in.updateBlockingAlert(ctx, tx, store)
}

// admit returns the range of the events that may be applied now. If the store exists, that is all of them. If it does
// not, the events are set to wait until a shop.Authorized comes. That event is applied by itself, so that the next turn
// can apply the waiting events and the newer ones in their order of arrival.
func (in *Inbox) admit(
	ctx context.Context, tx pgx.Tx, consumer Consumer, store shop.StoreID, events []Event, places []pgtype.TID,
) (from, to int, err error) {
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

// decode opens and decodes a stored event. If it can be opened but not decoded, the body is returned with the error.
func (in *Inbox) decode(store shop.StoreID, row queued) (body []byte, data shop.Event, err error) {
	if row.Sealed == nil {
		return nil, nil, errErased
	}
	if body, err = in.config.Sealer.Open(store, row.Sealed); err != nil {
		return nil, nil, shop.Explained(err, sayUnopenable)
	}
	switch decoder, known := in.config.Decoders[row.Decoder]; {
	case row.Decoder == ownDecoder:
		data, err = decodeOwn(row.Kind, body)
	case known:
		data, err = decoder.Decode(body)
	default:
		err = fmt.Errorf("unknown source %q", row.Decoder)
	}
	if err != nil {
		return body, nil, err
	}
	return body, data, nil
}
