package inbox

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// Prune deletes a store's old applied events, and its old counts of repeats.
// A repeat of a deleted event would be applied again.
func Prune(ctx context.Context, p db.Pruner, before shop.Cutoffs) error {
	if err := deleteApplied(ctx, p, before.Events); err != nil {
		return err
	}
	return p.DeleteWhere(ctx, "inbox_repeats", `at < $2`, before.Carts)
}

// Purge deletes a store's events. It leaves those that are due, since one of them may install the store again.
func (in *Inbox) Purge(ctx context.Context, p db.Pruner) error {
	if err := p.DeleteAll(ctx, "inbox_mentions", "inbox_repeats", "inbox_unindexed"); err != nil {
		return err
	}
	if err := p.DeleteWhere(ctx, "inbox_queue", `status <> 'due'`); err != nil {
		return err
	}
	return deleteApplied(ctx, p, in.config.Now())
}

const deleteAppliedSQL = `
	WITH events AS (
		DELETE FROM inbox_events WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM inbox_events
			WHERE store_id = $1 AND key <> ALL(ARRAY(SELECT key FROM inbox_queue WHERE store_id = $1)) AND received_at < $2 LIMIT $3))
		RETURNING key
	), mentions AS (
		DELETE FROM inbox_mentions WHERE ctid = ANY(ARRAY(
			SELECT place FROM events, LATERAL (SELECT ctid AS place FROM inbox_mentions WHERE store_id = $1 AND key = events.key OFFSET 0) m))
	)
	SELECT count(*) FROM events`

func deleteApplied(ctx context.Context, p db.Pruner, before time.Time) error {
	return p.Repeat(ctx, func(tx pgx.Tx) (int64, error) {
		return db.One(ctx, tx, pgx.RowTo[int64], deleteAppliedSQL, p.Store, before, db.RowsPerBatch)
	})
}
