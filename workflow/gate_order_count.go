package workflow

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// ordersToCount returns how many of a person's orders the gate must look for, or 0 if the policy needs no more than is known.
func (u *unit) ordersToCount(c *cart) int {
	if c.earlierOrders.Valid || c.id.Kind() == shop.UnpaidOrder {
		return 0
	}
	return u.policy.Document.Needs().Orders
}

// countOrders counts the orders that a person has ever placed, and may stop once it has found enough. An order that was
// cancelled unpaid does not count.
func (e *Engine) countOrders(ctx context.Context, store shop.StoreID, person shop.Person, enough int) (int, error) {
	orders, more, err := e.config.Reader.OrderHistory(ctx, store, person)
	if errors.Is(err, shop.ErrUnsearchable) {
		return e.countGuestOrders(ctx, store, person, enough)
	}
	var cancelled []string
	for _, order := range orders {
		if order.Progress == shop.OrderCancelled {
			cancelled = append(cancelled, string(order.ID))
		}
	}
	count := len(orders) - len(cancelled)
	if more {
		count++
	}
	if err != nil || len(cancelled) == 0 {
		return count, err
	}
	// The store does not say whether a cancelled order had been paid, but Awda may have seen that it was.
	paid, err := db.One(ctx, e.config.Pool, pgx.RowTo[int],
		`SELECT count(*) FROM orders WHERE store_id = $1 AND id = ANY($2) AND may_be_paid`, store, cancelled)
	return count + paid, err
}

// countGuestOrders is countOrders for a guest whom the store cannot search for. Recorded orders prove that there are
// enough, but a smaller count needs the store's whole history.
func (e *Engine) countGuestOrders(ctx context.Context, store shop.StoreID, guest shop.Person, enough int) (int, error) {
	recorded := func() (int, error) {
		return db.One(ctx, e.config.Pool, pgx.RowTo[int], `
			SELECT count(*) FROM order_people p JOIN real_orders o ON o.store_id = $1 AND o.id = p.order_id
			WHERE p.store_id = $1 AND p.identifier = $2`,
			store, guest.Email.Identifier(e.config.Hasher, store))
	}
	if count, err := recorded(); count >= enough || err != nil {
		return count, err
	}
	doubt := e.recordStoreOrders(ctx, store, guest, time.Time{}, "")
	count, err := recorded()
	if count >= enough || err != nil {
		return count, err
	}
	return count, doubt
}
