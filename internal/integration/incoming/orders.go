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

// unknownOrderTime dates an order that is known only by its cancellation. The workflow keeps
// the later of two times, so the order's own replaces it.
var unknownOrderTime = time.Unix(0, 0).UTC()

func (e event) isOrder() bool {
	return e.Finding.Outcome == Applied && e.Finding.Action != Grant && e.Finding.Action != OptOut
}

func (e event) when() time.Time { return cmp.Or(e.At, e.ReceivedAt) }

// orderID keeps a sender's numbers apart from the store's, and from other senders'.
func (e batchedEvent) orderID() shop.OrderID {
	return shop.OrderID(fmt.Sprintf("%s:%s", e.Source.actor(), cmp.Or(e.Finding.Order, fmt.Sprintf("%.8x", e.key))))
}

// withOrders gives all of an order's events the same facts, since the workflow takes
// the newest event's. Only a cancellation or a refund states a status, so no
// other event can undo one.
func (s Sources) withOrders(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event, batched []batchedEvent) ([]inbox.Event, error) {
	buyers := func(e batchedEvent) []buyer {
		return sliceutil.Map(e.Finding.stops(s.Hasher, store), func(name shop.Identifier) buyer { return buyer{e.orderID(), name} })
	}
	known, err := loadOrderTimes(ctx, tx, store, slices.Concat(sliceutil.Map(batched, buyers)...))
	if err != nil {
		return nil, fmt.Errorf("find a source's orders: %w", err)
	}
	orders := map[shop.OrderID]shop.Order{}
	slices.SortStableFunc(batched, func(a, b batchedEvent) int { return a.when().Compare(b.when()) })
	for _, e := range batched {
		orders[e.orderID()] = e.mergeInto(orders[e.orderID()], known.placedAt(e, buyers(e)))
	}
	events = slices.Clone(events)
	for _, e := range batched {
		order := orders[e.orderID()]
		if e.Finding.Action == Order {
			order.Person = e.Finding.person()
			if e.Finding.Cart != "" {
				order.Carts = []shop.CartID{e.Finding.Cart}
			}
		}
		events[e.index].Data = shop.OrderSeen{At: e.when(), Order: order}
	}
	return events, nil
}

func (e batchedEvent) mergeInto(order shop.Order, placedAt time.Time) shop.Order {
	f := e.Finding
	order.ID, order.Number = e.orderID(), f.Order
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

// orderTimes are the times of the orders that are known.
type orderTimes map[buyer]time.Time

// placedAt keeps an order's first time, so that news of an old one converts no newer
// cart. That holds only for the same buyer: a till may use a number again.
func (p orderTimes) placedAt(e batchedEvent, buyers []buyer) time.Time {
	if e.Finding.Action != Order {
		return cmp.Or(e.Finding.PlacedAt, unknownOrderTime)
	}
	at := cmp.Or(e.Finding.PlacedAt, cmp.Or(sliceutil.Map(buyers, func(b buyer) time.Time { return p[b] })...), e.when())
	for _, b := range buyers {
		p[b] = at
	}
	return at
}

func loadOrderTimes(ctx context.Context, tx pgx.Tx, store shop.StoreID, buyers []buyer) (orderTimes, error) {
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
	known := orderTimes{}
	_, err = pgx.ForEachRow(rows, []any{&b.order, &b.name, db.ScanTime(&at)}, func() error { known[b] = at; return nil })
	return known, err
}
