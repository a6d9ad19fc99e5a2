package inbox

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/backoff"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

const maxAttempts = 8

// isDeadLetterSQL holds for the rows of the queue that are dead letters. One that is being replayed stays a dead letter
// until it has been applied, so that neither the list nor the alert reports a success that has not happened.
const isDeadLetterSQL = `(status = 'dead' OR status = 'due' AND replayed_at IS NOT NULL)`

// DeadLetter is an event that could not be read, or failed every attempt.
type DeadLetter struct {
	ID         int64
	Store      shop.StoreID // empty if the event did not say
	Decoder    string
	Kind       string
	ReceivedAt time.Time
	Attempts   int
	Error      shop.Explanation  // of its last attempt
	Stops      []shop.Identifier // the carts and people that get no reminder until it is replayed or discarded
	Key        []byte

	ReplayedAt time.Time // when its last replay was asked for; zero if none was
	Replaying  bool      // that replay has no result yet
}

// Blocking reports whether the dead letter blocks anyone's reminders.
func (d DeadLetter) Blocking() bool { return len(d.Stops) > 0 }

// DeadLetterQuery selects a page of dead letters, oldest first.
type DeadLetterQuery struct {
	Store shop.StoreID // empty for every store's, and those of none
	After int64        // the last id of the page before
	Limit int
}

// DeadLetters lists dead letters.
func (in *Inbox) DeadLetters(ctx context.Context, query DeadLetterQuery) ([]DeadLetter, error) {
	return db.Collect(ctx, in.config.Pool, func(row pgx.CollectableRow) (d DeadLetter, err error) {
		err = row.Scan(&d.ID, &d.Store, &d.Decoder, &d.Kind, &d.ReceivedAt, &d.Attempts, &d.Error.English, &d.Error.Sentences,
			&d.Stops, &d.Key, db.ScanTime(&d.ReplayedAt), &d.Replaying)
		return d, err
	}, `
		SELECT id, store_id, source, kind, received_at, attempts, error, sentences, stops, key, replayed_at, status = 'due'
		FROM inbox_queue JOIN inbox_events USING (store_id, key)
		WHERE `+isDeadLetterSQL+` AND ($1 = '' OR store_id = $1) AND id > $2
		ORDER BY id LIMIT $3`, query.Store, query.After, query.Limit)
}

// Original returns a dead letter as its sender sent it, or shop.ErrNotFound if an erasure has cleared it.
func (in *Inbox) Original(ctx context.Context, letter DeadLetter) ([]byte, error) {
	body, err := in.Body(ctx, letter.Store, letter.Key)
	return in.original(letter.Decoder, body), err
}

// Replay has a dead letter tried once more, at once. It stays a dead letter until that attempt succeeds. An empty store
// matches any. It returns shop.ErrNotFound if there is no such dead letter.
func (in *Inbox) Replay(ctx context.Context, store shop.StoreID, id int64) error {
	return in.changeDeadLetter(ctx, `
		UPDATE inbox_queue SET status = 'due', due_at = $3, replayed_at = $3
		WHERE `+isDeadLetterSQL+` AND ($1 = '' OR store_id = $1) AND id = $2
		RETURNING store_id, stops IS NOT NULL`, store, id, in.config.Now())
}

// Discard gives up on a dead letter, which then blocks nothing. The event itself
// stays stored. Its arguments and errors are those of Replay.
func (in *Inbox) Discard(ctx context.Context, store shop.StoreID, id int64) error {
	return in.changeDeadLetter(ctx, `
		WITH discarded AS (DELETE FROM inbox_queue WHERE `+isDeadLetterSQL+` AND ($1 = '' OR store_id = $1) AND id = $2 RETURNING *),
			noted AS (INSERT INTO inbox_unindexed SELECT store_id, key FROM discarded)
		SELECT store_id, stops IS NOT NULL FROM discarded`, store, id)
}

// changeDeadLetter runs a statement that returns the store of the letter that it
// changed, and whether the letter was blocking.
func (in *Inbox) changeDeadLetter(ctx context.Context, statement string, args ...any) error {
	type changed struct {
		Store    shop.StoreID
		Blocking bool
	}
	return db.Tx(ctx, in.config.Pool, func(tx pgx.Tx) error {
		letter, err := db.One(ctx, tx, pgx.RowToStructByPos[changed], statement, args...)
		if err != nil || !letter.Blocking || letter.Store == "" {
			return err
		}
		// The messages that the dead letter blocked are in backoff. This event has them looked at again at once.
		if err := in.Put(ctx, tx, letter.Store, shop.StoreChanged{What: "dead_letter.changed"}); err != nil {
			return err
		}
		return in.updateBlockingAlert(ctx, tx, letter.Store)
	})
}

// updateBlockingAlert keeps an alert open for as long as any of a store's dead letters blocks reminders.
func (in *Inbox) updateBlockingAlert(ctx context.Context, tx pgx.Tx, store shop.StoreID) error {
	if store == "" { // an event that names no store blocks nobody
		return nil
	}
	// Without the lock, two transactions that each clear one of the last two dead letters would each still see the
	// other's, and the alert would stay open.
	if err := db.LockStore(ctx, tx, store, "dead letters"); err != nil {
		return err
	}
	blocking, err := db.One(ctx, tx, pgx.RowTo[bool],
		`SELECT EXISTS (SELECT FROM inbox_queue WHERE store_id = $1 AND stops IS NOT NULL AND `+isDeadLetterSQL+`)`, store)
	if err != nil {
		return err
	}
	condition := alert.Condition{Store: store, Kind: alert.DeadLetterBlocking}
	if !blocking {
		return alert.Resolve(ctx, tx, condition, in.config.Now())
	}
	return alert.Raise(ctx, tx, condition, sayBlocking, in.config.Now())
}

func (in *Inbox) retryLater(ctx context.Context, store shop.StoreID, event queued, cause error) error {
	attempts := event.Attempts + 1
	if attempts >= maxAttempts || event.Replayed {
		return db.Tx(ctx, in.config.Pool, func(tx pgx.Tx) error { return in.markDead(ctx, tx, store, event, cause) })
	}
	in.config.Logger.Warn("event failed", "store", store, "id", event.ID, "kind", event.Kind, "attempts", attempts, "error", cause)
	_, err := in.config.Pool.Exec(ctx,
		`UPDATE inbox_queue SET attempts = $3, error = $4, due_at = $5 WHERE store_id = $1 AND id = $2`,
		store, event.ID, attempts, shop.Explain(cause).English, in.config.Now().Add(backoff.Delay(in.config.RetryBase, attempts)))
	return err
}

func (in *Inbox) markDead(ctx context.Context, tx pgx.Tx, store shop.StoreID, event queued, cause error) error {
	in.config.Logger.Error("dead letter", "store", store, "id", event.ID, "kind", event.Kind, "error", cause)
	why := shop.Explain(cause)
	_, err := tx.Exec(ctx,
		`UPDATE inbox_queue SET status = 'dead', attempts = attempts + 1, error = $3, sentences = $4 WHERE store_id = $1 AND id = $2`,
		store, event.ID, why.English, why.Sentences)
	if err != nil {
		return err
	}
	return in.updateBlockingAlert(ctx, tx, store)
}
