package incoming

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// A source's events carry no status, so exports show these labels in its place. Nothing interprets them.
const cancelledLabel, refundedLabel = "canceled", "restored"

// unplaced dates an order that is known only by its cancellation. The workflow keeps
// the later of two times, so the order's own replaces it.
var unplaced = time.Unix(0, 0).UTC()

func (e event) isOrder() bool {
	return e.Finding.Outcome == Applied && e.Finding.Action != Grant && e.Finding.Action != OptOut
}

func (e event) when() time.Time { return cmp.Or(e.At, e.ReceivedAt) }

// orderID keeps a sender's numbers apart from the store's, and from other senders'.
func (a arrival) orderID() shop.OrderID {
	return shop.OrderID(fmt.Sprintf("%s:%s", a.Source.actor(), cmp.Or(a.Finding.Order, fmt.Sprintf("%.8x", a.key))))
}

// withOrders gives all of an order's events the same facts, since the workflow takes
// the newest event's. Only a cancellation or a refund states a status, so no
// other event can undo one.
func (s Sources) withOrders(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event, arrivals []arrival) ([]inbox.Event, error) {
	buyers := func(a arrival) []buyer {
		return sliceutil.Map(a.Finding.stops(s.Hasher, store), func(name shop.Identifier) buyer { return buyer{a.orderID(), name} })
	}
	known, err := loadPlacings(ctx, tx, store, slices.Concat(sliceutil.Map(arrivals, buyers)...))
	if err != nil {
		return nil, fmt.Errorf("find a source's orders: %w", err)
	}
	orders := map[shop.OrderID]shop.Order{}
	slices.SortStableFunc(arrivals, func(a, b arrival) int { return a.when().Compare(b.when()) })
	for _, a := range arrivals {
		orders[a.orderID()] = a.amend(orders[a.orderID()], known.date(a, buyers(a)))
	}
	events = slices.Clone(events)
	for _, a := range arrivals {
		order := orders[a.orderID()]
		if a.Finding.Action == Order {
			order.Person = a.Finding.person()
			if a.Finding.Cart != "" {
				order.Carts = []shop.CartID{a.Finding.Cart}
			}
		}
		events[a.place].Data = shop.OrderSeen{At: a.when(), Order: order}
	}
	return events, nil
}

func (a arrival) amend(order shop.Order, placedAt time.Time) shop.Order {
	f := a.Finding
	order.ID, order.Number = a.orderID(), f.Order
	if placedAt.After(order.PlacedAt) {
		order.PlacedAt = placedAt
	}
	switch f.Action {
	case Cancellation:
		order.Status, order.Progress = cancelledLabel, shop.OrderCancelled
	case Refund:
		order.Status, order.Progress = refundedLabel, shop.OrderRefunded
	default:
		order.Total = cmp.Or(f.Total, order.Total)
	}
	return order
}

// buyer is a person or a cart that an order names.
type buyer struct {
	order shop.OrderID
	name  shop.Identifier
}

// placings are the times of the orders that are known.
type placings map[buyer]time.Time

// date keeps an order's first time, so that news of an old one converts no newer
// cart. That holds only for the same buyer: a till may use a number again.
func (p placings) date(a arrival, buyers []buyer) time.Time {
	if a.Finding.Action != Order {
		return cmp.Or(a.Finding.PlacedAt, unplaced)
	}
	at := cmp.Or(a.Finding.PlacedAt, cmp.Or(sliceutil.Map(buyers, func(b buyer) time.Time { return p[b] })...), a.when())
	for _, b := range buyers {
		p[b] = at
	}
	return at
}

func loadPlacings(ctx context.Context, tx pgx.Tx, store shop.StoreID, buyers []buyer) (placings, error) {
	rows, err := tx.Query(ctx, `
		SELECT b.*, (SELECT placed_at FROM orders WHERE store_id = $1 AND id = b.id)
		FROM unnest($2::text[], $3::text[]) b (id, name)
		WHERE EXISTS (SELECT FROM order_people WHERE store_id = $1 AND identifier = b.name AND order_id = b.id OFFSET 0)`, store,
		sliceutil.Map(buyers, func(b buyer) string { return string(b.order) }),
		sliceutil.Map(buyers, func(b buyer) string { return string(b.name) }))
	if err != nil {
		return nil, err
	}
	var (
		b  buyer
		at time.Time
	)
	known := placings{}
	_, err = pgx.ForEachRow(rows, []any{&b.order, &b.name, db.ScanTime(&at)}, func() error { known[b] = at; return nil })
	return known, err
}
