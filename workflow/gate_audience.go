package workflow

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// readAudience finds out whether a person has ordered before. An order that was cancelled unpaid does not count.
func (e *Engine) readAudience(ctx context.Context, store shop.StoreID, person shop.Person) (policy.Audience, error) {
	ordered, err := e.hasOrdered(ctx, store, person)
	if errors.Is(err, shop.ErrUnsearchable) {
		ordered, err = e.guestHasOrdered(ctx, store, person)
	}
	switch {
	case err != nil:
		return "", err
	case ordered:
		return policy.Returning, nil
	default:
		return policy.FirstTime, nil
	}
}

func (e *Engine) hasOrdered(ctx context.Context, store shop.StoreID, person shop.Person) (bool, error) {
	orders, more, err := e.config.Reader.OrderHistory(ctx, store, person)
	if err != nil || len(orders) == 0 {
		return more, err
	}
	if more || slices.ContainsFunc(orders, func(order shop.Order) bool { return order.Progress != shop.OrderCancelled }) {
		return true, nil
	}
	// The store does not say whether a cancelled order had been paid, but Awda may have seen that it was.
	return db.One(ctx, e.config.Pool, pgx.RowTo[bool],
		`SELECT EXISTS (SELECT FROM orders WHERE store_id = $1 AND id = ANY($2) AND may_be_paid)`,
		store, sliceutil.Map(orders, func(order shop.Order) string { return string(order.ID) }))
}

// guestHasOrdered is hasOrdered for a guest whom the store cannot search for. One recorded order proves a yes, but a no
// needs the store's whole history.
func (e *Engine) guestHasOrdered(ctx context.Context, store shop.StoreID, guest shop.Person) (bool, error) {
	recorded := func() (bool, error) {
		return db.One(ctx, e.config.Pool, pgx.RowTo[bool], `
			SELECT EXISTS (
				SELECT FROM order_people p JOIN real_orders o ON o.store_id = $1 AND o.id = p.order_id
				WHERE p.store_id = $1 AND p.identifier = $2)`,
			store, guest.Email.Identifier(e.config.Hasher, store))
	}
	if ordered, err := recorded(); ordered || err != nil {
		return ordered, err
	}
	doubt := e.recordStoreOrders(ctx, store, guest, time.Time{})
	if ordered, err := recorded(); ordered || err != nil {
		return ordered, err
	}
	return false, doubt
}
