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

const (
	// usualSpan is the history from which a store's usual rate of carts is taken.
	usualSpan = 7 * 24 * time.Hour
	// visitSpan is how far back a shopper's other doings are taken to be part of the visit in which she left a cart.
	visitSpan = 24 * time.Hour
)

// countForFloods has a new cart counted. It is counted at the time of its own activity, so that catching up after an
// outage does not look like a flood.
//
// A stranger's cart gets a likeness, which is a hash of its products and quantities. A known shopper's gets none, so it
// adds to the store's usual rate and never to a flood.
func (u *unit) countForFloods(c *cart, seen shop.Cart, activity time.Time) {
	if !c.leftAt.IsZero() || len(seen.Items) == 0 || activity.IsZero() {
		return
	}
	c.leftAt = activity.Truncate(time.Minute)
	if !u.knownShopper(c, seen.CreatedAt) {
		lines := sliceutil.Map(seen.Items, func(item shop.Item) string { return fmt.Sprint(item.Product, " ", item.Quantity) })
		c.likeness = db.LockKey(sliceutil.SortedSet(lines)...)
	}
	u.newlyLeft = append(u.newlyLeft, c)
}

// knownShopper reports whether a cart's shopper had ordered, or agreed to messages, before any flood that the cart could
// be part of. A robot can do both, by the storefront's opt-in or by cash on delivery, so nothing counts that was done
// during its visit or within a flood's period before it.
func (u *unit) knownShopper(c *cart, createdAt time.Time) bool {
	before := u.visitStart(c, createdAt).Add(-time.Duration(u.policy.Document.Flood.Within))
	return slices.ContainsFunc(c.people, func(person shop.Identifier) bool {
		granted := u.consents[person].GrantedSince
		return !granted.IsZero() && granted.Before(before) || u.orders.anyBefore(person, before)
	})
}

// visitStart returns when a cart's shopper turned up. It looks at the cart's creation and at her other carts, or a robot
// could make its own opt-in look old by touching the cart later, or by coming back with another.
func (u *unit) visitStart(c *cart, createdAt time.Time) time.Time {
	start := c.leftAt
	if c.leftAt.Sub(createdAt) < visitSpan {
		start = earlier(start, createdAt)
	}
	for _, other := range u.siblingCarts(c) {
		suspect := other.reason == policy.Flood || other.reason == policy.StoppedByOperator
		if other.likeness != 0 && (suspect || c.leftAt.Sub(other.leftAt) < visitSpan) {
			start = earlier(start, other.leftAt)
		}
	}
	return start
}

func saveCounts(writes *pgx.Batch, store shop.StoreID, carts []*cart) {
	if len(carts) == 0 {
		return
	}
	writes.Queue(`
		INSERT INTO cart_counts AS c (store_id, minute, likeness, carts)
		SELECT *, count(*) FROM unnest($1::text[], $2::timestamptz[], $3::bigint[]) GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
		ON CONFLICT (store_id, minute, likeness) DO UPDATE SET carts = c.carts + excluded.carts`, db.ColumnOfStore(store, carts),
		db.Times(carts, func(c *cart) time.Time { return c.leftAt }), sliceutil.Map(carts, func(c *cart) int64 { return c.likeness }))
}

// floodedCart is a cart that came in a flood, with the decision about that flood if an operator has made one.
type floodedCart struct {
	Index  int
	Action Action
	Actor  string
}

// floodsSQL returns a floodedCart for each cart that came in a flood. For each cart it finds the most carts of the same
// likeness in any window of length $4 that contains it. That is a flood if it is at least $5, and at least $6 times
// the store's carts of the week before.
const floodsSQL = `
	SELECT t.position - 1, coalesce(d.action, ''), coalesce(d.actor, '')
	FROM unnest($2::timestamptz[], $3::bigint[]) WITH ORDINALITY AS t (left_at, likeness, position), LATERAL (
		SELECT max(carts) FILTER (WHERE minute >= t.left_at) AS peak FROM (
			SELECT minute, sum(carts) OVER (ORDER BY minute RANGE $4::interval PRECEDING) AS carts FROM cart_counts
			WHERE store_id = $1 AND minute BETWEEN t.left_at - $4::interval AND t.left_at + $4::interval AND likeness = t.likeness) windows) w
	LEFT JOIN LATERAL (
		SELECT action, actor FROM flood_decisions WHERE store_id = $1 AND likeness = t.likeness AND until >= t.left_at) d ON true
	WHERE CASE WHEN peak >= $5 THEN peak >= $6::float8 * (
		SELECT coalesce(sum(carts), 0) FROM cart_counts
		WHERE store_id = $1 AND minute >= t.left_at - $4::interval - $7::interval AND minute < t.left_at - $4::interval) END`

// findFloods marks those of the carts that came in a flood and have had no reminder yet. If an operator has decided
// about the whole flood, it carries that decision out instead of having the cart wait for another.
func (u *unit) findFloods(ctx context.Context, tx pgx.Tx, ids []shop.CartID) error {
	limit := u.policy.Document.Flood
	carts := slices.DeleteFunc(sliceutil.Map(ids, func(id shop.CartID) *cart { return u.carts[id] }), func(c *cart) bool {
		return !u.mayBeInFlood(c)
	})
	if limit.Carts == 0 || len(carts) == 0 {
		return nil
	}
	within := time.Duration(limit.Within)
	flooded, err := db.Collect(ctx, tx, pgx.RowToStructByPos[floodedCart], floodsSQL, u.store.ID,
		db.Times(carts, func(c *cart) time.Time { return c.leftAt }), sliceutil.Map(carts, func(c *cart) int64 { return c.likeness }),
		within, limit.Carts, float64(limit.TimesUsual)*within.Hours()/usualSpan.Hours(), usualSpan)
	if err != nil {
		return fmt.Errorf("look for floods: %w", err)
	}
	for _, f := range flooded {
		c := carts[f.Index]
		c.flooded = f.Action != Resume
		if f.Action == Stop && c.state.open() {
			u.stopWithFlood(c, f.Actor)
		}
	}
	return nil
}

// mayBeInFlood asks again whether the shopper is known, since an address or an old grant may have come to light after
// the cart was counted.
func (u *unit) mayBeInFlood(c *cart) bool {
	if c.likeness == 0 || c.leftAt.Sub(u.store.InstalledAt) < usualSpan || usedStep(c).Position > 0 {
		return false
	}
	var createdAt time.Time
	if c.snapshot != nil {
		createdAt = c.snapshot.Cart.CreatedAt
	}
	return !u.knownShopper(c, createdAt)
}

// stopWithFlood stops a cart in the name of the operator who stopped its flood.
func (u *unit) stopWithFlood(c *cart, actor string) {
	defer func(own cause) { u.cause = own }(u.cause)
	u.cause = cause{actor: actor, trigger: string(Stop)}
	u.applyAction(c, Stop)
	u.advance(c)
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
	flooded, err := db.One(ctx, tx, pgx.RowTo[bool], `SELECT EXISTS (SELECT FROM carts WHERE state = $2 AND store_id = $1 AND reason = $3)`,
		u.store.ID, ReviewRequired, policy.Flood)
	if err != nil {
		return err
	}
	var detail shop.Explanation
	if flooded {
		detail = sayCartFlood
	}
	return alert.Set(ctx, tx, alert.Condition{Store: u.store.ID, Kind: alert.CartFlood}, detail, u.now)
}
