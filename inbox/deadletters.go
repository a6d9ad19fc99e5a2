package inbox

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/backoff"
	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/workflow/shop"
)

const (
	maxAttempts   = 8
	maxErrorRunes = 500
)

// DeadLetter is an event that could not be read, or failed every attempt.
type DeadLetter struct {
	ID         int64
	Store      shop.StoreID // empty if the event did not say
	Source     string
	Kind       string
	ReceivedAt time.Time
	Attempts   int
	Error      string
	Blocking   bool // it names carts or people, who get no reminder while it lies here
}

// DeadLetterQuery selects a page of dead letters, oldest first.
type DeadLetterQuery struct {
	Store shop.StoreID // empty for every store's, and those of none
	After int64        // the last id of the page before
	Limit int
}

// DeadLetters lists dead letters.
func (in *Inbox) DeadLetters(ctx context.Context, query DeadLetterQuery) ([]DeadLetter, error) {
	return db.Collect(ctx, in.config.Pool, pgx.RowToStructByPos[DeadLetter], `
		SELECT id, store_id, source, kind, received_at, attempts, error, stops IS NOT NULL
		FROM inbox_queue JOIN inbox_events USING (store_id, key)
		WHERE status = 'dead' AND ($1 = '' OR store_id = $1) AND id > $2
		ORDER BY id LIMIT $3`, query.Store, query.After, query.Limit)
}

// Replay gives a dead letter a fresh set of attempts. An empty store matches
// any. It returns shop.ErrNotFound if there is no such dead letter.
func (in *Inbox) Replay(ctx context.Context, store shop.StoreID, id int64) error {
	return db.Found(in.config.Pool.Exec(ctx, `
		UPDATE inbox_queue SET status = 'due', due_at = $3, attempts = 0
		WHERE status = 'dead' AND ($1 = '' OR store_id = $1) AND id = $2`, store, id, in.config.Now()))
}

// Discard gives up on a dead letter, which then blocks nothing. The event itself
// stays stored. Its arguments and errors are those of Replay.
func (in *Inbox) Discard(ctx context.Context, store shop.StoreID, id int64) error {
	return db.Found(in.config.Pool.Exec(ctx, `
		WITH discarded AS (DELETE FROM inbox_queue WHERE status = 'dead' AND ($1 = '' OR store_id = $1) AND id = $2 RETURNING store_id, key)
		INSERT INTO inbox_unindexed SELECT * FROM discarded`, store, id))
}

func (in *Inbox) retryLater(ctx context.Context, store shop.StoreID, event queued, cause error) error {
	attempts := event.Attempts + 1
	if attempts >= maxAttempts {
		return in.bury(ctx, in.config.Pool, store, event, cause)
	}
	in.config.Logger.Warn("event failed", "store", store, "id", event.ID, "kind", event.Kind, "attempts", attempts, "error", cause)
	_, err := in.config.Pool.Exec(ctx,
		`UPDATE inbox_queue SET attempts = $3, error = $4, due_at = $5 WHERE store_id = $1 AND id = $2`,
		store, event.ID, attempts, storable(cause), in.config.Now().Add(backoff.Delay(in.config.RetryBase, attempts)))
	return err
}

func (in *Inbox) bury(ctx context.Context, q db.Querier, store shop.StoreID, event queued, cause error) error {
	in.config.Logger.Error("dead letter", "store", store, "id", event.ID, "kind", event.Kind, "error", cause)
	_, err := q.Exec(ctx,
		`UPDATE inbox_queue SET status = 'dead', attempts = attempts + 1, error = $3 WHERE store_id = $1 AND id = $2`,
		store, event.ID, storable(cause))
	return err
}

// storable makes an error fit a text column, whatever bytes it quotes.
func storable(err error) string {
	runes := []rune(strings.ReplaceAll(err.Error(), "\x00", ""))
	return string(runes[:min(len(runes), maxErrorRunes)])
}
