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

// Limits say when the guard pauses a store. A percentage of zero sets no limit. The limits for opt-outs and
// complaints, which pause only a channel, are each store's tenant.GuardLimits.
type Limits struct {
	Window   time.Duration
	Messages int // the least on which a store or a channel is judged
	Events   int // the least of one kind

	StalePercent, UnknownPercent float64
}

func (l Limits) enough(events, messages int) bool {
	return messages >= max(l.Messages, 1) && events >= l.Events
}

var (
	sayTooManyStale = shop.NewSentence4[int, int, string, float64]("guard_stale",
		"Sending is paused: $events stale messages in $messages messages is $percent%, and the limit is $limit%.")
	sayTooManyUnknown = shop.NewSentence4[int, int, string, float64]("guard_unknown",
		"Sending is paused: $events unknown outcomes in $messages messages is $percent%, and the limit is $limit%.")
)

// exceeded returns, for each limit that the incidents exceed, a sentence that says by how much.
func (l Limits) exceeded(m Incidents) tenant.PauseReasons {
	reasons := tenant.PauseReasons{}
	check := func(kind alert.Kind, say func(int, int, string, float64) shop.Explanation, events int, limit float64) {
		if limit > 0 && l.enough(events, m.Messages) && float64(100*events) > limit*float64(m.Messages) {
			reasons[kind] = say(events, m.Messages, fmt.Sprintf("%.1f", ratio(100*events, m.Messages)), limit)
		}
	}
	check(alert.GuardStale, sayTooManyStale, m.Stale, l.StalePercent)
	check(alert.GuardUnknown, sayTooManyUnknown, m.Unknown, l.UnknownPercent)
	return reasons
}

// Guard stops reminders that do too much harm. Opt-outs and complaints pause the channel that drew them. Stale
// messages and unknown outcomes pause the whole store. Only a person resumes either.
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
	var (
		channels []tenant.GuardPause
		reasons  tenant.PauseReasons
	)
	err := db.Tx(ctx, g.Pool, func(tx pgx.Tx) (err error) {
		if channels, err = g.channelsToPause(ctx, tx, store); err == nil {
			reasons, err = g.exceededLimits(ctx, tx, store)
		}
		return err
	})
	if err == nil && len(channels) > 0 {
		err = g.Stores.PauseChannelsIf(ctx, store, func(tx pgx.Tx) ([]tenant.GuardPause, error) { return g.channelsToPause(ctx, tx, store) })
	}
	if err != nil || len(reasons) == 0 {
		return err
	}
	return g.Stores.PauseIf(ctx, store, func(tx pgx.Tx) (tenant.PauseReasons, error) { return g.exceededLimits(ctx, tx, store) })
}

// exceededLimits counts only what has happened since the store was last
// resumed. Otherwise the incidents that caused one pause would cause the next.
func (g Guard) exceededLimits(ctx context.Context, tx pgx.Tx, store shop.StoreID) (tenant.PauseReasons, error) {
	now := g.Now()
	since, err := db.One(ctx, tx, pgx.RowTo[time.Time],
		`SELECT greatest($2, max(resolved_at)) FROM alerts WHERE store_id = $1 AND kind = ANY($3) AND subject = ''`,
		store, now.Add(-g.Limits.Window), sliceutil.Strings(alert.GuardKinds()))
	if err != nil {
		return nil, err
	}
	var sent Incidents
	err = tx.QueryRow(ctx, messageIncidentsSQL, store, since, now).Scan(&sent.Messages, &sent.Stale, &sent.Unknown)
	return g.Limits.exceeded(sent), err
}
