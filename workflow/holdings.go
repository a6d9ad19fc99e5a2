package workflow

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/workflow/shop"
)

// HoldingsOf returns the carts and orders that Erase would delete.
func (e *Engine) HoldingsOf(ctx context.Context, store shop.StoreID, one shop.Identifier) (carts []Record, orders []shop.Order, err error) {
	people, err := e.identifiersOf(ctx, store, one)
	if err != nil {
		return nil, nil, err
	}
	var ids []shop.CartID
	err = e.transact(ctx, store, scope{people: people}, func(tx pgx.Tx, u *unit) (err error) {
		ids = slices.Sorted(maps.Keys(u.carts))
		orders, err = db.Collect(ctx, tx, scanOrder, ordersSQL, store, db.Texts(slices.Sorted(maps.Keys(u.orders.placedAt))))
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	for _, id := range ids {
		record, err := e.Record(ctx, store, id)
		if err != nil {
			return nil, nil, err
		}
		carts = append(carts, record)
	}
	return carts, orders, nil
}

var ordersSQL = db.ForEach("$2", `
	SELECT id, coalesce(number, ''), placed_at, coalesce(status, ''), coalesce(total::text, ''), coalesce(currency, ''),
		coalesce(payment_method, ''), coalesce(coupon_codes, '[]')
	FROM orders WHERE store_id = $1 AND id = wanted`)

func scanOrder(row pgx.CollectableRow) (o shop.Order, err error) {
	err = row.Scan(&o.ID, &o.Number, db.ScanTime(&o.PlacedAt), &o.Status, &o.Total.Amount, &o.Total.Currency, &o.PaymentMethod, &o.CouponCodes)
	return o, err
}
