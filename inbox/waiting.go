package inbox

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

var waitingStoresSQL = db.PromptLanes("inbox_queue", "store_id", "due_at", "status = 'waiting'")

// StoresWaitingSince returns the stores that were never authorised, and have had an event waiting since the given time
// or longer.
func (in *Inbox) StoresWaitingSince(ctx context.Context, since time.Time) ([]shop.StoreID, error) {
	return db.InOrder(ctx, in.config.Pool, pgx.RowTo[shop.StoreID], waitingStoresSQL, since)
}

// ExpireWaiting deletes the events that have waited for a store since the given time or longer, with their bodies.
func (in *Inbox) ExpireWaiting(ctx context.Context, store shop.StoreID, since time.Time) error {
	_, err := in.config.Pool.Exec(ctx, `
		WITH expired AS (DELETE FROM inbox_queue WHERE store_id = $1 AND status = 'waiting' AND due_at <= $2 RETURNING key)
		DELETE FROM inbox_events WHERE store_id = $1 AND key = ANY(ARRAY(SELECT key FROM expired))`, store, since)
	return err
}
