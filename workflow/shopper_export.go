package workflow

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// EventNames returns all that a stored event about the shopper may be found by: their
// identifiers, carts and messages, and the ids that providers gave them.
func (e *Engine) EventNames(ctx context.Context, tx pgx.Tx, store shop.StoreID, shopper Shopper) ([]shop.Identifier, error) {
	names, err := db.Collect(ctx, tx, pgx.RowTo[shop.Identifier],
		db.ForEach("$2", `SELECT recipient_id FROM recipient_ids WHERE store_id = $1 AND identifier = wanted`),
		store, sliceutil.Strings(shopper.People))
	if err != nil {
		return nil, fmt.Errorf("list a shopper's ids: %w", err)
	}
	for _, cart := range shopper.Carts {
		messages, err := e.config.Outbox.List(ctx, tx, store, cart)
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			names = append(names, m.Names(e.config.Hasher, store)...)
		}
	}
	return slices.Concat(shopper.People, sliceutil.Map(shopper.Carts, shop.CartID.Identifier), names), nil
}

// Orders returns some orders as they were last seen.
func (e *Engine) Orders(ctx context.Context, store shop.StoreID, ids []shop.OrderID) ([]shop.Order, error) {
	return db.Collect(ctx, e.config.Pool, scanOrder, ordersSQL, store, sliceutil.Strings(ids))
}

var ordersSQL = db.ForEach("$2", `
	SELECT id, coalesce(number, ''), placed_at, coalesce(status, ''), coalesce(total::text, ''), coalesce(currency, ''),
		coalesce(payment_method, ''), coalesce(coupon_codes, '[]'), coalesce(discount::text, '')
	FROM orders WHERE store_id = $1 AND id = wanted`)

func scanOrder(row pgx.CollectableRow) (o shop.Order, err error) {
	err = row.Scan(&o.ID, &o.Number, db.ScanTime(&o.PlacedAt), &o.Status, &o.Total.Amount, &o.Total.Currency,
		&o.PaymentMethod, &o.CouponCodes, &o.Discount.Amount)
	if o.Discount.Amount != "" {
		o.Discount.Currency = o.Total.Currency
	}
	return o, err
}

// DrawEntry says whether the shopper was drawn to be reminded, held out or left in shadow.
type DrawEntry struct {
	At  time.Time  `json:"at"`
	Arm policy.Arm `json:"arm"`
}

// Draws returns the arms that some people were drawn into, oldest first.
func Draws(ctx context.Context, tx pgx.Tx, store shop.StoreID, people []shop.Identifier) ([]DrawEntry, error) {
	each := db.ForEach("$2", `SELECT assigned_at, arm FROM arms WHERE store_id = $1 AND identifier = wanted`)
	return db.Collect(ctx, tx, pgx.RowToStructByPos[DrawEntry],
		`SELECT DISTINCT * FROM (`+each+`) t ORDER BY 1`, store, sliceutil.Strings(people))
}

// AnyMuted reports whether any of some people has switched the store's notifications off.
func AnyMuted(ctx context.Context, tx pgx.Tx, store shop.StoreID, people []shop.Identifier) (bool, error) {
	each := db.ForEach("$2", `SELECT muted FROM customers WHERE store_id = $1 AND identifier = wanted`)
	return db.One(ctx, tx, pgx.RowTo[bool], `SELECT true IN (`+each+`)`, store, sliceutil.Strings(people))
}

// CouponCodes returns the codes of the coupons that were made for a cart.
func (e *Engine) CouponCodes(ctx context.Context, store shop.StoreID, id shop.CartID) ([]string, error) {
	return db.Collect(ctx, e.config.Pool, pgx.RowTo[string], `SELECT code FROM coupons WHERE store_id = $1 AND cart_id = $2`, store, id)
}

// Activity returns the times at which a shopper changed a cart, oldest first.
func (e *Engine) Activity(ctx context.Context, store shop.StoreID, id shop.CartID) ([]time.Time, error) {
	return db.Collect(ctx, e.config.Pool, pgx.RowTo[time.Time], `
		SELECT at FROM past_activity WHERE store_id = $1 AND cart_id = $2
		UNION SELECT last_activity FROM carts WHERE store_id = $1 AND id = $2 AND last_activity IS NOT NULL ORDER BY 1`, store, id)
}
