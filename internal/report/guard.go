package report

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
)

const guardInterval = 15 * time.Second

// Limits say when the guard pauses a store. A percentage of zero sets no limit.
type Limits struct {
	Window   time.Duration
	Messages int // the least on which a store is judged
	Events   int // the least of one kind

	StalePercent, UnknownPercent, OptOutPercent, ComplaintPercent float64
}

// exceeded returns, for each limit that the incidents exceed, a sentence that says by how much.
func (l Limits) exceeded(m Incidents) map[alert.Kind]string {
	reasons := map[alert.Kind]string{}
	check := func(kind alert.Kind, what string, events int, limit float64) {
		if limit > 0 && m.Messages >= max(l.Messages, 1) && events >= l.Events && float64(100*events) > limit*float64(m.Messages) {
			reasons[kind] = fmt.Sprintf("Sending is paused: %d %s in %d messages is %.1f%%, and the limit is %g%%.",
				events, what, m.Messages, ratio(100*events, m.Messages), limit)
		}
	}
	check(alert.GuardStale, "stale messages", m.Stale, l.StalePercent)
	check(alert.GuardUnknown, "unknown outcomes", m.Unknown, l.UnknownPercent)
	check(alert.GuardOptOuts, "opt-outs", m.OptOuts, l.OptOutPercent)
	check(alert.GuardComplaints, "complaints", m.Complaints, l.ComplaintPercent)
	return reasons
}

// Guard pauses a store whose reminders do too much harm. Only a person resumes it.
type Guard struct {
	Pool   *pgxpool.Pool
	Stores *tenant.Stores
	Limits Limits

	Now    func() time.Time
	Poll   time.Duration
	Logger *slog.Logger
}

// Run looks at every sending store, round after round, until the context ends.
func (g Guard) Run(ctx context.Context) {
	ticker := time.NewTicker(g.Poll)
	defer ticker.Stop()
	for due := g.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if now := g.Now(); !now.Before(due) {
			due = now.Add(guardInterval)
			if err := g.checkStores(ctx); err != nil && ctx.Err() == nil {
				g.Logger.Warn("the guard could not judge every store", "error", err)
			}
		}
	}
}

// checkStores looks once at each store that has sent enough to be judged.
func (g Guard) checkStores(ctx context.Context) error {
	stores, err := db.Collect(ctx, g.Pool, pgx.RowTo[shop.StoreID], `
		SELECT id FROM stores s WHERE NOT paused AND EXISTS (
			SELECT FROM outbox WHERE store_id = s.id AND permitted_at >= $1 AND status <> 'withheld' ORDER BY permitted_at OFFSET $2)`,
		g.Now().Add(-g.Limits.Window), max(g.Limits.Messages-1, 0))
	for _, store := range stores {
		err = errors.Join(err, g.checkStore(ctx, store))
	}
	return err
}

// checkStore first judges a store without its lock, and takes the lock only if it seems to
// need a pause. The merchant's changes to the store would otherwise wait for every check.
func (g Guard) checkStore(ctx context.Context, store shop.StoreID) error {
	var reasons map[alert.Kind]string
	err := db.Tx(ctx, g.Pool, func(tx pgx.Tx) (err error) {
		reasons, err = g.exceededLimits(ctx, tx, store)
		return err
	})
	if err != nil || len(reasons) == 0 {
		return err
	}
	return g.Stores.PauseIf(ctx, store, func(tx pgx.Tx) (map[alert.Kind]string, error) { return g.exceededLimits(ctx, tx, store) })
}

// exceededLimits counts only what has happened since the store was last
// resumed. Otherwise the incidents that caused one pause would cause the next.
func (g Guard) exceededLimits(ctx context.Context, tx pgx.Tx, store shop.StoreID) (map[alert.Kind]string, error) {
	now := g.Now()
	since, err := db.One(ctx, tx, pgx.RowTo[time.Time],
		`SELECT greatest($2, max(resolved_at)) FROM alerts WHERE store_id = $1 AND kind = ANY($3)`,
		store, now.Add(-g.Limits.Window), sliceutil.Strings(alert.GuardKinds()))
	if err != nil {
		return nil, err
	}
	mishaps, err := countIncidents(ctx, tx, store, since, now)
	return g.Limits.exceeded(mishaps), err
}
