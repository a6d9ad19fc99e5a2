package tenant

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/shop"
)

// ErrNotGuarded refuses to resume a channel that the guard has not paused.
var ErrNotGuarded = errors.New("the guard has not paused this channel")

// guardedSQL is true if the guard has paused the channel of the account a.
const guardedSQL = `EXISTS (SELECT FROM guard_pauses g WHERE g.store_id = a.store_id AND g.channel = a.channel)`

// GuardPause is one reason for which the guard has paused a channel, with the figures that it went by. Only
// ResumeChannel ends it: the fault lies with the messages, so neither a probe nor another account would mend it.
type GuardPause struct {
	Channel     shop.Channel `json:"channel"`
	Kind        alert.Kind   `json:"kind" enum:"guard_opt_outs,guard_complaints" doc:"That of its alert."`
	PausedAt    time.Time    `json:"paused_at"`
	CountedFrom time.Time    `json:"counted_from"`
	Messages    int          `json:"messages" doc:"Sent by the channel between those two times."`
	Events      int          `json:"events" doc:"The opt-outs or complaints that they drew."`

	Percent      float64 `json:"percent"`
	LeastPercent float64 `json:"least_percent" doc:"The true rate is at least this, with 95% confidence."`
	LimitPercent float64 `json:"limit_percent" doc:"The limit then in force."`
}

func (p GuardPause) detail() shop.Explanation {
	return guardFindings[p.Kind](p.Events, p.Messages, p.Percent, p.LeastPercent, p.LimitPercent)
}

// GuardPauses lists the pauses in force, including those of channels that have been disconnected since.
func (s *Stores) GuardPauses(ctx context.Context, store shop.StoreID) ([]GuardPause, error) {
	return guardPauses(ctx, s.config.Pool, store)
}

func pausesOf(channel shop.Channel, pauses []GuardPause) []GuardPause {
	return sliceutil.WithoutFunc(pauses, func(p GuardPause) bool { return p.Channel != channel })
}

func guardPauses(ctx context.Context, q db.Querier, store shop.StoreID) ([]GuardPause, error) {
	return db.Collect(ctx, q, func(row pgx.CollectableRow) (p GuardPause, err error) {
		err = row.Scan(&p.Channel, &p.Kind, db.ScanTime(&p.PausedAt), db.ScanTime(&p.CountedFrom), &p.Messages, &p.Events,
			&p.Percent, &p.LeastPercent, &p.LimitPercent)
		return p, err
	}, `
		SELECT channel, kind, paused_at, counted_from, messages, events, percent, least_percent, limit_percent
		FROM guard_pauses WHERE store_id = $1 ORDER BY channel, kind`, store)
}

// PauseChannelsIf records the pauses that judge returns, and raises an alert for each. Like PauseIf, it calls judge under
// the store's lock. Judge must leave out the channels that are paused already.
func (s *Stores) PauseChannelsIf(ctx context.Context, store shop.StoreID, judge func(pgx.Tx) ([]GuardPause, error)) error {
	return db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		if err := lock(ctx, tx, store); err != nil {
			return err
		}
		pauses, err := judge(tx)
		if err != nil || len(pauses) == 0 {
			return err
		}
		for _, p := range pauses {
			if err := s.pauseChannel(ctx, tx, store, p); err != nil {
				return err
			}
		}
		// This makes the waiting carts say why they wait, and set their timers for moving on to their next channel.
		return s.announce(ctx, tx, store, "channel")
	})
}

func (s *Stores) pauseChannel(ctx context.Context, tx pgx.Tx, store shop.StoreID, p GuardPause) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO guard_pauses (store_id, channel, kind, paused_at, counted_from, messages, events, percent, least_percent, limit_percent)
		VALUES (@store, @channel, @kind, @paused_at, @counted_from, @messages, @events, @percent, @least, @limit)`, pgx.NamedArgs{
		"store": store, "channel": p.Channel, "kind": p.Kind, "paused_at": p.PausedAt, "counted_from": p.CountedFrom,
		"messages": p.Messages, "events": p.Events, "percent": p.Percent, "least": p.LeastPercent, "limit": p.LimitPercent,
	})
	if err != nil {
		return fmt.Errorf("pause %s: %w", p.Channel, err)
	}
	condition := alert.Condition{Store: store, Kind: p.Kind, Subject: string(p.Channel)}
	if err := alert.Raise(ctx, tx, condition, p.detail(), p.PausedAt); err != nil {
		return err
	}
	if err := spell.Begin(ctx, tx, channelHeld(store, p.Channel, shop.WaitGuard), p.PausedAt); err != nil {
		return err
	}
	return s.logChange(ctx, tx, store, actorGuard, "channel."+string(p.Channel), "paused: "+string(p.Kind))
}

// ResumeChannel ends the guard's pause of a channel, and closes its alerts. From then on the guard counts only the
// messages that are sent afterwards. It returns ErrNotGuarded if there is no such pause.
func (s *Stores) ResumeChannel(ctx context.Context, store shop.StoreID, channel shop.Channel, actor string) error {
	return db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		if err := lock(ctx, tx, store); err != nil {
			return err
		}
		kinds, err := db.Collect(ctx, tx, pgx.RowTo[alert.Kind],
			`DELETE FROM guard_pauses WHERE store_id = $1 AND channel = $2 RETURNING kind`, store, channel)
		if err != nil {
			return err
		}
		if len(kinds) == 0 {
			return ErrNotGuarded
		}
		for _, kind := range kinds {
			if err := alert.Resolve(ctx, tx, alert.Condition{Store: store, Kind: kind, Subject: string(channel)}, s.config.Now()); err != nil {
				return err
			}
		}
		if err := spell.End(ctx, tx, channelHeld(store, channel, shop.WaitGuard), s.config.Now()); err != nil {
			return err
		}
		if err := s.logChange(ctx, tx, store, actor, "channel."+string(channel), "resumed"); err != nil {
			return err
		}
		return s.announce(ctx, tx, store, "channel")
	})
}
