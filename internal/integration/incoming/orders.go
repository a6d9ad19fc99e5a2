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

// unknownOrderTime stands in for the time of an order that is known only by its cancellation or refund. The workflow
// keeps the later of two times, so the real time replaces this one when it arrives.
var unknownOrderTime = time.Unix(0, 0).UTC()

func (e event) isOrder() bool {
	return e.Finding.Outcome == Applied && e.Finding.Action != Grant && e.Finding.Action != OptOut
}

func (e event) when() time.Time { return cmp.Or(e.At, e.ReceivedAt) }

// orderID prefixes the sender's order number with the source, so that it cannot clash with the store's or another
// source's.
func (e batchedEvent) orderID() shop.OrderID {
	return shop.OrderID(fmt.Sprintf("%s:%s", e.Source.actor(), cmp.Or(e.Finding.Order, fmt.Sprintf("%.8x", e.key))))
}

// withOrders replaces each event about an order with a shop.OrderSeen. It first merges the batch's events about one
// order, because the workflow keeps only the newest of them. Only a cancellation or a refund sets a status, so no other
// event can undo one.
func (s Sources) withOrders(
	ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event, batched []batchedEvent,
) ([]inbox.Event, error) {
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
		events[e.index].Data, events[e.index].Sender = shop.OrderSeen{At: e.when(), Order: order}, e.Source.actor()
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

// orderTimes says when each known order was placed.
type orderTimes map[buyer]time.Time

// placedAt returns when an event's order was placed. A known order keeps its first time, so that later news of it
// cannot convert a newer cart. This applies only if the buyer is the same too, because a till may use an order number
// again.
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
