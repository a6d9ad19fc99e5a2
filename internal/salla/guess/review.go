package guess

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/shop"
)

const (
	reviewEvery = time.Hour
	// alarmsLast is how long evidence can keep an alert open.
	alarmsLast = 7 * 24 * time.Hour
)

// Apply asks for a review of a store whose events bring new evidence, in the inbox's transaction.
func (c *Checker) Apply(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) error {
	if !slices.ContainsFunc(events, isEvidence) {
		return nil
	}
	_, err := tx.Exec(ctx,
		`INSERT INTO guess_reviews (store_id, due_at) SELECT * FROM unnest($1::text[], $2::timestamptz[]) ON CONFLICT DO NOTHING`,
		db.StoreColumn{string(store)}, []time.Time{c.config.Now().Add(reviewEvery)})
	return err
}

func isEvidence(event inbox.Event) bool {
	switch event.Data.(type) {
	case shop.CartSeen, shop.CartStatusChanged, shop.OrderSeen:
		return true
	default:
		return false
	}
}

// Queue reviews the stores that are due, one at a time, and raises or ends their alerts. It makes no call to Salla, and
// a store with neither new events nor such an alert costs it nothing.
func (c *Checker) Queue() queue.Queue {
	return queue.Turns[struct{}]{
		Name: "guesses", Backlog: `SELECT due_at, NULL FROM guess_reviews`, Logger: c.config.Logger, Poll: c.config.Poll,
		Due:  db.Due[struct{}](c.config.Pool, c.config.Now, `SELECT FROM guess_reviews WHERE due_at <= $1 LIMIT 1`),
		Turn: func(ctx context.Context, _ struct{}) (bool, error) { return c.reviewNext(ctx) },
	}
}

// reviewNext takes no lease. Two processes that pick one store come to the same alerts, and the random choice among the
// stores that have waited longest makes that rare. It also keeps a store whose review fails from holding the others up.
func (c *Checker) reviewNext(ctx context.Context) (more bool, err error) {
	now := c.config.Now()
	store, err := db.One(ctx, c.config.Pool, pgx.RowTo[shop.StoreID], `
		SELECT store_id FROM (SELECT store_id FROM guess_reviews WHERE due_at <= $1 ORDER BY due_at LIMIT 100) due
		ORDER BY random() LIMIT 1`, now)
	if errors.Is(err, shop.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	alarms, err := c.alarmsOf(ctx, store)
	if err != nil {
		return false, err
	}
	return true, db.Tx(ctx, c.config.Pool, func(tx pgx.Tx) error { return saveReview(ctx, tx, store, alarms, now) })
}

// alarmsOf returns the detail of each alert that a store should have.
func (c *Checker) alarmsOf(ctx context.Context, id shop.StoreID) (map[alert.Kind]shop.Explanation, error) {
	store, err := c.config.Records.Store(ctx, id)
	if errors.Is(err, shop.ErrNotFound) || err == nil && store.Connection == shop.Disconnected {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	e, err := c.gather(ctx, store, c.config.Now().Add(-alarmsLast))
	if err != nil {
		return nil, err
	}
	return e.alarms(), nil
}

func (e *evidence) alarms() map[alert.Kind]shop.Explanation {
	alarms := map[alert.Kind]shop.Explanation{}
	for _, g := range guesses {
		if g.alert != "" {
			alarms[g.alert] = shop.JoinExplanations(" ", alarms[g.alert], g.judge(e).alarm)
		}
	}
	maps.DeleteFunc(alarms, func(_ alert.Kind, detail shop.Explanation) bool { return detail.IsZero() })
	return alarms
}

// saveReview sets a store's alerts, unless another process has reviewed it meanwhile. A store with an alert is reviewed
// again, so that the alert ends even if no event follows.
func saveReview(ctx context.Context, tx pgx.Tx, store shop.StoreID, alarms map[alert.Kind]shop.Explanation, now time.Time) error {
	sql, args := `DELETE FROM guess_reviews WHERE store_id = $1 AND due_at <= $2`, []any{store, now}
	if len(alarms) > 0 {
		sql, args = `UPDATE guess_reviews SET due_at = $3 WHERE store_id = $1 AND due_at <= $2`, append(args, now.Add(reviewEvery))
	}
	if tag, err := tx.Exec(ctx, sql, args...); err != nil || tag.RowsAffected() == 0 {
		return err
	}
	done := map[alert.Kind]bool{"": true}
	for _, g := range guesses {
		if done[g.alert] {
			continue
		}
		done[g.alert] = true
		if err := alert.Set(ctx, tx, alert.Condition{Store: store, Kind: g.alert}, alarms[g.alert], now); err != nil {
			return err
		}
	}
	return nil
}
