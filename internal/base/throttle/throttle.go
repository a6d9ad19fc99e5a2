// Package throttle limits how often something may be done, across processes.
package throttle

import (
	"context"
	"fmt"
	"time"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// Limit allows something Max times in a window of time, which opens with the first use.
type Limit struct {
	What string // a plural, such as "test messages"
	Max  int
	Per  time.Duration
}

// ExceededError reports a limit that is used up.
type ExceededError struct {
	Limit
	Wait time.Duration
}

func (e *ExceededError) Error() string {
	return fmt.Sprintf("too many %s; try again in %s", e.What, e.Wait.Round(time.Second))
}

// takeSQL counts one use. It also deletes a few windows that have ended, so the table needs no separate pruning.
const takeSQL = `
	WITH cleared AS (
		DELETE FROM throttles WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM throttles WHERE ends_at <= $3 AND (scope, key) <> ($1, $2) LIMIT 2 FOR UPDATE SKIP LOCKED))
	)
	INSERT INTO throttles AS t (scope, key, ends_at, used) VALUES ($1, $2, $4, 1)
	ON CONFLICT (scope, key) DO UPDATE SET
		used = CASE WHEN t.ends_at <= $3 THEN 1 ELSE least(t.used, $5) + 1 END,
		ends_at = CASE WHEN t.ends_at <= $3 THEN $4 ELSE t.ends_at END
	RETURNING used, ends_at`

// Take counts one use by someone, or returns an *ExceededError. The store and who may be empty.
func (l Limit) Take(ctx context.Context, q db.Querier, store shop.StoreID, who string, now time.Time) error {
	_, err := l.TakeWithBalance(ctx, q, store, who, now)
	return err
}

// Balance is what is left of a window.
type Balance struct {
	Left int
	Ends time.Duration // from now
}

// TakeWithBalance is Take for a caller that reports what is left. The balance is valid with an *ExceededError too.
func (l Limit) TakeWithBalance(ctx context.Context, q db.Querier, store shop.StoreID, who string, now time.Time) (Balance, error) {
	var (
		used int
		ends time.Time
	)
	if err := q.QueryRow(ctx, takeSQL, store, l.What+":"+who, now, now.Add(l.Per), l.Max).Scan(&used, &ends); err != nil {
		return Balance{}, fmt.Errorf("count %s: %w", l.What, err)
	}
	balance := Balance{Left: max(l.Max-used, 0), Ends: ends.Sub(now)}
	if used > l.Max {
		return balance, &ExceededError{Limit: l, Wait: balance.Ends}
	}
	return balance, nil
}
