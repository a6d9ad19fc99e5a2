package inbox

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// Forget deletes up to limit of a store's applied events from before a time, and
// returns how many. A repeat of one would then be applied again.
func (in *Inbox) Forget(ctx context.Context, store shop.StoreID, before time.Time, limit int) (forgotten int64, err error) {
	err = db.Tx(ctx, in.config.Pool, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `
			WITH events AS (
				DELETE FROM inbox_events WHERE ctid = ANY(ARRAY(
					SELECT ctid FROM inbox_events
					WHERE store_id = $1 AND key <> ALL(ARRAY(SELECT key FROM inbox_queue WHERE store_id = $1)) AND received_at < $2 LIMIT $3))
				RETURNING key
			), mentions AS (
				DELETE FROM inbox_mentions WHERE ctid = ANY(ARRAY(
					SELECT place FROM events, LATERAL (SELECT ctid AS place FROM inbox_mentions WHERE store_id = $1 AND key = events.key OFFSET 0) m))
			)
			SELECT count(*) FROM events`, store, before, limit).Scan(&forgotten)
	})
	return forgotten, err
}
