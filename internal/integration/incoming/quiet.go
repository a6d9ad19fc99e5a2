package incoming

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/shop"
)

const logAge = 30 * 24 * time.Hour

func quietAlert(store shop.StoreID, id ID) alert.Condition {
	return alert.Condition{Store: store, Kind: alert.SourceQuiet, Subject: strconv.FormatInt(int64(id), 10)}
}

// quietAt returns when silence raises an alert, or zero for never.
func (s Source) quietAt() time.Time {
	if s.SilenceHours == 0 {
		return time.Time{}
	}
	return cmp.Or(s.HeardAt, s.CreatedAt).Add(time.Duration(s.SilenceHours) * time.Hour)
}

// SilenceQueue raises an alert for each source that goes quiet.
// A sender that has switched its webhook off looks just like one with no orders.
func (s Sources) SilenceQueue() queue.Queue {
	return queue.Turns[shop.StoreID]{
		Name: "quiet sources", Backlog: `SELECT quiet_at, NULL FROM sources`,
		Logger: s.Logger, Poll: s.Poll, Turn: s.raiseQuietAlerts,
		Due: db.DueStores(s.Pool, s.Now, `SELECT DISTINCT store_id FROM sources WHERE quiet_at <= $1`),
	}
}

func (s Sources) raiseQuietAlerts(ctx context.Context, store shop.StoreID) (more bool, err error) {
	type quiet struct {
		ID        ID
		Hours     int
		Installed bool
	}
	return false, db.Tx(ctx, s.Pool, func(tx pgx.Tx) error {
		sources, err := db.Collect(ctx, tx, pgx.RowToStructByPos[quiet], `
			UPDATE sources SET quiet_at = NULL WHERE store_id = $1 AND quiet_at <= $2
			RETURNING id, silence_hours, EXISTS (SELECT FROM stores WHERE id = $1 AND connection <> 'uninstalled')`, store, s.Now())
		for _, q := range sources {
			if err == nil && q.Installed {
				err = alert.Raise(ctx, tx, quietAlert(store, q.ID), saySourceQuiet(q.ID, q.Hours), s.Now())
			}
		}
		return err
	})
}

// noteLastEvent records when a source last sent an event, and resolves the alert about its silence.
func (s Sources) noteLastEvent(ctx context.Context, tx pgx.Tx, store shop.StoreID, id ID, at time.Time) error {
	_, err := tx.Exec(ctx, `
		UPDATE sources SET heard_at = greatest(heard_at, $3), quiet_at = greatest(heard_at, $3) + nullif(silence_hours, 0) * interval '1 hour'
		WHERE store_id = $1 AND id = $2`, store, id, at)
	if err != nil {
		return err
	}
	return alert.Resolve(ctx, tx, quietAlert(store, id), s.Now())
}

// RunPruning deletes old entries of the log, until the context ends. The inbox still recognises a repeat of those events.
func (s Sources) RunPruning(ctx context.Context) {
	queue.Chore{Name: "source log", Logger: s.Logger, Now: s.Now, Poll: s.Poll, Every: time.Hour, Do: func(ctx context.Context) (bool, error) {
		return db.Prune(ctx, s.Pool, "source_events", "received_at < $1", s.Now().Add(-logAge))
	}}.Run(ctx)
}

// Purge deletes a store's sources and their log.
func Purge(ctx context.Context, p db.Pruner) error {
	return p.DeleteAll(ctx, "source_events", "sources")
}
