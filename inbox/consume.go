package inbox

import (
	"context"
	"errors"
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
	applyTimeout  = 12 * time.Second // short enough that a batch, and then one event of it alone, can time out within a turn
	fewTimeout    = 3 * time.Second  // and so is this one before them
	anyEvent      = 0                // in place of an event's id

	// A store with only a few events shares a transaction with other stores. One that has a transaction of its own takes more
	// of the seats, and stores wait for seats in order. So at most two shared transactions, or four others, run at once.
	fewEvents, storesPerTransaction = 16, 32
	seats, seatsWhenAlone           = 64, 16
)

// Consumer applies events.
type Consumer interface {
	Erasures

	// Knows reports whether the store exists. Until it does, its events wait
	// for a shop.Authorized.
	Knows(ctx context.Context, tx pgx.Tx, store shop.StoreID) (bool, error)

	// Routine reports whether an event is quick to apply and concerns only its own store, so that it may be applied in one
	// transaction with other stores' events.
	Routine(event shop.Event) bool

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
	seated := semaphore.NewWeighted(seats)
	sharer := db.NewSharer(in.config.Pool, in.config.Logger, storesPerTransaction)
	return queue.Turns[shop.StoreID]{
		Name: "inbox", Backlog: `SELECT due_at, NULL FROM inbox_queue WHERE status = 'due'`,
		Logger: in.config.Logger,
		Poll:   in.config.Poll,
		Due:    db.DueStores(in.config.Pool, in.config.Now, dueStoresSQL),
		Turn: func(ctx context.Context, store shop.StoreID) (bool, error) {
			if err := seated.Acquire(ctx, 1); err != nil {
				return false, err
			}
			done := in.applyFew(ctx, sharer, consumer, store)
			if seated.Release(1); done {
				return false, nil
			}
			if err := seated.Acquire(ctx, seatsWhenAlone); err != nil {
				return false, err
			}
			defer seated.Release(seatsWhenAlone)
			// During a burst a store gets only one turn at each poll, which leaves the database free to store webhooks. A sender
			// that is kept waiting gives up, whereas a stored event can safely wait: it blocks the reminders that it would stop
			// from the moment that it is stored.
			more, err := in.turn(ctx, consumer, store)
			return more && !in.inBurst(), err
		},
	}
}

var dueStoresSQL = db.PromptLanes("inbox_queue", "store_id", "due_at", "status = 'due'")

// applyFew applies all of a store's due events in a shared transaction, if they are few and routine. Otherwise, or if that
// fails, it reports false and has changed nothing. The store then takes a turn of its own, which also deals with the failure.
func (in *Inbox) applyFew(ctx context.Context, sharer *db.Sharer, consumer Consumer, store shop.StoreID) (done bool) {
	ctx, cancel := context.WithTimeout(ctx, fewTimeout)
	defer cancel()
	err := sharer.Tx(ctx, store, 1, func(tx pgx.Tx) error {
		batch, err := in.lockDue(ctx, tx, store, anyEvent, fewEvents+1)
		if done = len(batch) == 0; err != nil || done || len(batch) > fewEvents {
			return err
		}
		opened := in.decodeAll(store, batch)
		unusual := func(e decoded) bool { return e.err != nil || e.data != nil && !consumer.Routine(e.data) }
		if done = !slices.ContainsFunc(opened, unusual); !done {
			return nil
		}
		return in.deliver(ctx, tx, consumer, store, opened)
	})
	return done && err == nil
}

// turn applies a batch of a store's events. If the batch fails, it applies them one by one, so that only the events
// which fail by themselves use up an attempt.
func (in *Inbox) turn(ctx context.Context, consumer Consumer, store shop.StoreID) (more bool, err error) {
	batch, err := in.apply(ctx, consumer, store, anyEvent)
	if err == nil || len(batch) == 0 || databaseLost(err) {
		return len(batch) > 0, err
	}
	for _, event := range batch {
		_, err := in.apply(ctx, consumer, store, event.ID)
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

// apply applies the store's next due events in one transaction, and returns them. Unless only is anyEvent, it applies
// just the event with that id.
func (in *Inbox) apply(ctx context.Context, consumer Consumer, store shop.StoreID, only int64) (batch []queued, err error) {
	ctx, cancel := context.WithTimeout(ctx, applyTimeout)
	defer cancel()
	err = db.Tx(ctx, in.config.Pool, func(tx pgx.Tx) error {
		if batch, err = in.lockDue(ctx, tx, store, only, eventsPerTurn); err != nil || len(batch) == 0 {
			return err
		}
		return in.deliver(ctx, tx, consumer, store, in.decodeAll(store, batch))
	})
	return batch, err
}

func (in *Inbox) lockDue(ctx context.Context, tx pgx.Tx, store shop.StoreID, only int64, limit int) ([]queued, error) {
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
			WHERE store_id = $1 AND status = 'due' AND due_at <= $2 AND $3::bigint IN (0, id)
			ORDER BY due_at, id LIMIT $4
			FOR UPDATE SKIP LOCKED
		) q, LATERAL (SELECT * FROM inbox_events WHERE store_id = $1 AND key = q.key LIMIT 1) e
		ORDER BY q.due_at, q.id`, store, in.config.Now(), only, limit)
}
