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
	"github.com/awda/awda/internal/base/throttle"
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

// guardRounds lets one process make each round.
var guardRounds = throttle.Limit{What: "rounds of the guard", Max: 1, Per: guardInterval}

// Run makes round after round, until the context ends.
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
			err := g.checkStores(ctx, now)
			if taken, ok := errors.AsType[*throttle.ExceededError](err); ok {
				due = now.Add(taken.Wait) // so that the next round is on time even if the process that made this one has gone
			} else if err != nil && ctx.Err() == nil {
				g.Logger.Warn("the guard could not judge every store", "error", err)
			}
		}
	}
}

// suspect is a store that has enough messages to be judged, and enough events of some kind to be paused.
type suspect struct {
	Store      shop.StoreID
	Incidents  bool // stale messages or unknown outcomes
	Objections bool // opt-outs, which include the complaints
}

// suspectsSQL reads the window's harm, so a store that has had none costs nothing. It may count too many events, but never too few.
const suspectsSQL = `
	WITH harmed AS (
		SELECT store_id, true AS incidents FROM outbox
		WHERE (stale OR status = 'unknown') AND permitted_at >= @from GROUP BY store_id HAVING count(*) >= @events
		UNION ALL
		SELECT store_id, false FROM consents
		WHERE status IN ('revoked', 'unsubscribed') AND NOT imported AND recorded_at >= @from GROUP BY store_id HAVING count(*) >= @events)
	SELECT store_id, bool_or(incidents), bool_or(NOT incidents) FROM harmed h GROUP BY store_id
	HAVING (SELECT NOT paused FROM stores WHERE id = h.store_id) AND EXISTS (
		SELECT FROM outbox WHERE store_id = h.store_id AND permitted_at >= @from AND status <> 'withheld'
		ORDER BY permitted_at OFFSET @messages - 1)`

// checkStores judges each suspect once. It returns a *throttle.ExceededError if another process has made this round.
func (g Guard) checkStores(ctx context.Context, now time.Time) error {
	var suspects []suspect
	err := db.Tx(ctx, g.Pool, func(tx pgx.Tx) (err error) {
		suspects, err = db.Collect(ctx, tx, pgx.RowToStructByPos[suspect], suspectsSQL,
			pgx.NamedArgs{"from": now.Add(-g.Limits.Window), "events": g.Limits.Events, "messages": max(g.Limits.Messages, 1)})
		return err
	})
	if err != nil || len(suspects) == 0 {
		return err
	}
	if err := guardRounds.Take(ctx, g.Pool, "", "", now); err != nil {
		return err
	}
	for _, s := range suspects {
		err = errors.Join(err, g.checkStore(ctx, s))
	}
	return err
}

// checkStore first judges a store without its lock, and takes the lock only if it seems to
// need a pause. The merchant's changes to the store would otherwise wait for every check.
func (g Guard) checkStore(ctx context.Context, s suspect) error {
	var (
		store    = s.Store
		channels []tenant.GuardPause
		reasons  tenant.PauseReasons
	)
	err := db.Tx(ctx, g.Pool, func(tx pgx.Tx) (err error) {
		if s.Objections {
			channels, err = g.channelsToPause(ctx, tx, store)
		}
		if s.Incidents && err == nil {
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
