package workflow

import (
	"context"
	"database/sql"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

func (u *unit) orderSeen(event shop.OrderSeen) {
	order := event.Order
	people := u.addOrder(order, order.Person, later(event.At, order.PlacedAt))
	u.unpaidSeen(order)
	for _, id := range order.Carts {
		if c, ok := u.carts[id]; ok {
			u.advancePerson(c)
		}
	}
	if order.Progress == shop.OrderCancelled {
		people = u.orders.namesOf(order.ID)
		for _, c := range u.cartsOf(people) {
			if c.earlierOrders.V > 0 { // this order may be among them, so the gate counts again
				c.earlierOrders = sql.Null[int]{}
			}
		}
	}
	u.advanceCartsOf(people)
}

// reachedByCancellations returns the people of the orders that some events cancel. Their carts may now go on, and such an
// event need not name them.
func reachedByCancellations(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) ([]shop.Identifier, error) {
	var orders []string
	for _, event := range events {
		if seen, ok := event.Data.(shop.OrderSeen); ok && seen.Order.Progress == shop.OrderCancelled {
			orders = append(orders, string(seen.Order.ID))
		}
	}
	if orders == nil {
		return nil, nil
	}
	return db.Collect(ctx, tx, pgx.RowTo[shop.Identifier],
		db.ForEach("$2", `SELECT identifier FROM order_people WHERE store_id = $1 AND order_id = wanted`), store, orders)
}
