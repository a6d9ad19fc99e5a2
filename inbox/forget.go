package inbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/workflow/shop"
)

var errErased = errors.New("it could not be read, and a shopper's erasure has since cleared its body")

const applied = `store_id = $1 AND key <> ALL(ARRAY(SELECT key FROM inbox_queue WHERE store_id = $1))`

// Forget deletes up to limit of a store's applied events from before a time, and
// returns how many. A repeat of one would then be applied again.
func (in *Inbox) Forget(ctx context.Context, store shop.StoreID, before time.Time, limit int) (int64, error) {
	tag, err := in.config.Pool.Exec(ctx, `
		DELETE FROM inbox_events WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM inbox_events WHERE `+applied+` AND received_at < $2 LIMIT $3))`, store, before, limit)
	return tag.RowsAffected(), err
}

// Erase drops the dead letters that name some people, and the bodies of all the
// store's applied events and unreadable dead letters: nothing tells which of those
// mention them. Such a letter goes on blocking whomever it names.
func (in *Inbox) Erase(ctx context.Context, tx pgx.Tx, store shop.StoreID, people []shop.Identifier) error {
	dead, err := db.Collect(ctx, tx, pgx.RowToStructByPos[queued], `
		SELECT id, q.ctid, key, attempts, source, kind, sealed_body FROM inbox_queue q JOIN inbox_events USING (store_id, key)
		WHERE store_id = $1 AND status = 'dead' AND sealed_body IS NOT NULL`, store)
	if err != nil {
		return err
	}
	unreadable := slices.DeleteFunc(dead, func(row queued) bool { _, err := in.decode(store, row); return err == nil })
	var writes pgx.Batch
	writes.Queue(`DELETE FROM inbox_queue WHERE store_id = $1 AND status = 'dead' AND stops && $2`, store, db.Texts(people))
	writes.Queue(`UPDATE inbox_events SET sealed_body = NULL WHERE `+applied+` AND sealed_body IS NOT NULL`, store)
	writes.Queue(`UPDATE inbox_events SET sealed_body = NULL WHERE store_id = $1 AND key = ANY($2)`,
		store, db.Column(unreadable, func(row queued) []byte { return row.Key }))
	return tx.SendBatch(ctx, &writes).Close()
}
