package workflow

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// usualSpan is the history from which a store's usual rate of carts is taken.
const usualSpan = 7 * 24 * time.Hour

// countForFloods gives a new cart its likeness, a hash of its products and quantities, and has it counted. It is
// counted at the time of its own activity, so that catching up after an outage does not look like a flood.
func (u *unit) countForFloods(c *cart, items []shop.Item, activity time.Time) {
	if !c.leftAt.IsZero() || len(items) == 0 || activity.IsZero() {
		return
	}
	lines := sliceutil.Map(items, func(item shop.Item) string { return fmt.Sprint(item.Product, " ", item.Quantity) })
	c.likeness, c.leftAt = db.LockKey(sliceutil.SortedSet(lines)...), activity.Truncate(time.Minute)
	u.newlyLeft = append(u.newlyLeft, c)
}

func saveCounts(writes *pgx.Batch, store shop.StoreID, carts []*cart) {
	if len(carts) == 0 {
		return
	}
	writes.Queue(`
		INSERT INTO cart_counts AS c (store_id, minute, likeness, carts)
		SELECT $1, minute, likeness, count(*) FROM unnest($2::timestamptz[], $3::bigint[]) AS t (minute, likeness)
		GROUP BY minute, likeness ORDER BY minute, likeness
		ON CONFLICT (store_id, minute, likeness) DO UPDATE SET carts = c.carts + excluded.carts`, store,
		db.Times(carts, func(c *cart) time.Time { return c.leftAt }), sliceutil.Map(carts, func(c *cart) int64 { return c.likeness }))
}

// floodsSQL returns the indexes of the carts that came in a flood. For each cart it finds the most carts of the same
// likeness in any window of length $4 that contains it. That is a flood if it is at least $5, and at least $6 times
// the store's carts of the week before.
const floodsSQL = `
	SELECT t.position - 1
	FROM unnest($2::timestamptz[], $3::bigint[]) WITH ORDINALITY AS t (left_at, likeness, position), LATERAL (
		SELECT max(carts) FILTER (WHERE minute >= t.left_at) AS peak FROM (
			SELECT minute, sum(carts) OVER (ORDER BY minute RANGE $4::interval PRECEDING) AS carts FROM cart_counts
			WHERE store_id = $1 AND minute BETWEEN t.left_at - $4::interval AND t.left_at + $4::interval AND likeness = t.likeness) windows) w
	WHERE CASE WHEN peak >= $5 THEN peak >= $6::float8 * (
		SELECT coalesce(sum(carts), 0) FROM cart_counts
		WHERE store_id = $1 AND minute >= t.left_at - $4::interval - $7::interval AND minute < t.left_at - $4::interval) END`

// findFloods marks those of the carts that came in a flood and have had no reminder yet.
func (u *unit) findFloods(ctx context.Context, tx pgx.Tx, ids []shop.CartID) error {
	limit := u.policy.Document.Flood
	carts := slices.DeleteFunc(sliceutil.Map(ids, func(id shop.CartID) *cart { return u.carts[id] }), func(c *cart) bool {
		return c.likeness == 0 || c.leftAt.Sub(u.store.InstalledAt) < usualSpan || usedStep(c).Position > 0
	})
	if limit.Carts == 0 || len(carts) == 0 {
		return nil
	}
	within := time.Duration(limit.Within)
	flooded, err := db.Collect(ctx, tx, pgx.RowTo[int], floodsSQL, u.store.ID,
		db.Times(carts, func(c *cart) time.Time { return c.leftAt }), sliceutil.Map(carts, func(c *cart) int64 { return c.likeness }),
		within, limit.Carts, float64(limit.TimesUsual)*within.Hours()/usualSpan.Hours(), usualSpan)
	if err != nil {
		return fmt.Errorf("look for floods: %w", err)
	}
	for _, i := range flooded {
		carts[i].flooded = true
	}
	return nil
}

// reportFlood keeps an alert open while a flood's carts wait for review.
func (u *unit) reportFlood(ctx context.Context, tx pgx.Tx, changed []*cart) error {
	if !slices.ContainsFunc(changed, func(c *cart) bool { return (c.reason == policy.Flood) != (c.stored.reason == policy.Flood) }) {
		return nil
	}
	// Otherwise two units that each clear one of the last two carts would both leave it open.
	if err := db.LockStore(ctx, tx, u.store.ID, "flood"); err != nil {
		return err
	}
	detail, err := db.One(ctx, tx, pgx.RowTo[string], `
		SELECT CASE WHEN EXISTS (SELECT FROM carts WHERE state = $2 AND store_id = $1 AND reason = $3) THEN $4 ELSE '' END`,
		u.store.ID, ReviewRequired, policy.Flood,
		"Many look-alike carts came at once, and wait for review. Stop them, or resume those that are real.")
	if err != nil {
		return err
	}
	return alert.Set(ctx, tx, alert.Condition{Store: u.store.ID, Kind: alert.CartFlood}, detail, u.now)
}
