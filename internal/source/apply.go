package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/workflow/shop"
)

// arrival is one of a source's events, and its place in the inbox's batch.
type arrival struct {
	event
	key   []byte
	place int
}

// Apply logs the sources' events among a store's, and records their consents. It
// returns the batch with their orders in the workflow's own words.
func (s Sources) Apply(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) ([]inbox.Event, error) {
	var arrivals []arrival
	bySource := map[ID][]event{}
	for i, e := range events {
		if data, ours := e.Data.(event); ours {
			arrivals, bySource[data.Source] = append(arrivals, arrival{data, e.Key, i}), append(bySource[data.Source], data)
		}
	}
	if arrivals == nil {
		return events, nil
	}
	for _, id := range slices.Sorted(maps.Keys(bySource)) {
		own := bySource[id]
		if err := s.hear(ctx, tx, store, id, own[len(own)-1].ReceivedAt); err != nil {
			return nil, fmt.Errorf("note a source's events: %w", err)
		}
		if err := s.Consents.AddIn(ctx, tx, store, slices.Concat(db.Column(own, event.consents)...), id.actor()); err != nil {
			return nil, err
		}
	}
	if err := logArrivals(ctx, tx, store, arrivals); err != nil {
		return nil, fmt.Errorf("log a source's events: %w", err)
	}
	return withOrders(ctx, tx, store, events, slices.DeleteFunc(arrivals, func(a arrival) bool { return !a.isOrder() }))
}

func (id ID) actor() string { return fmt.Sprintf("source:%d", id) }

// consents are dated by the sender, so the ledger lets no late one replace a newer.
// Their evidence leaves the event's id out: two systems that echo each other's
// opt-outs then make one record, not an endless series.
func (e event) consents() (records []consent.Record) {
	f := e.Finding
	status, channels := consent.Granted, f.Channels
	if f.Action == OptOut {
		status, channels = consent.Revoked, []shop.Channel{shop.SMS, shop.Email}
	}
	for _, channel := range channels {
		if address := f.person().Address(channel); address != "" {
			records = append(records, consent.Record{
				Address: string(address), Channel: channel, Status: status, Source: e.Source.actor(), Evidence: "The signed event " + e.Type, At: e.At,
			})
		}
	}
	return records
}

func (e event) isOrder() bool {
	return e.Finding.Outcome == Applied && e.Finding.Action != Grant && e.Finding.Action != OptOut
}

// orderID keeps a sender's numbers apart from the store's, and from other senders'.
func (a arrival) orderID() shop.OrderID {
	return shop.OrderID(fmt.Sprintf("%s:%s", a.Source.actor(), cmp.Or(a.Finding.Order, fmt.Sprintf("%.8x", a.key))))
}

// An order's status is in the store's own words, so that reports read every order alike.
const cancelledStatus, refundedStatus = "canceled", "restored"

// unplaced dates an order that is known only by its cancellation. The workflow keeps
// the later of two times, so the order's own replaces it.
var unplaced = time.Unix(0, 0).UTC()

// withOrders gives all of an order's events the same facts, since the workflow takes
// the newest event's. Only a cancellation or a refund states a status, so no
// other event can undo one; and an order keeps its first time, so that news of an
// old one converts no newer cart.
func withOrders(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event, arrivals []arrival) ([]inbox.Event, error) {
	orders, err := knownOrders(ctx, tx, store, db.Column(arrivals, arrival.orderID))
	if err != nil {
		return nil, fmt.Errorf("find a source's orders: %w", err)
	}
	slices.SortStableFunc(arrivals, func(a, b arrival) int { return a.when().Compare(b.when()) })
	for _, a := range arrivals {
		orders[a.orderID()] = a.amend(orders[a.orderID()])
	}
	events = slices.Clone(events)
	for _, a := range arrivals {
		order := orders[a.orderID()]
		order.PlacedAt = cmp.Or(order.PlacedAt, unplaced)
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

func (e event) when() time.Time { return cmp.Or(e.At, e.ReceivedAt) }

func (a arrival) amend(order shop.Order) shop.Order {
	f := a.Finding
	order.ID, order.Number, order.PlacedAt = a.orderID(), f.Order, cmp.Or(f.PlacedAt, order.PlacedAt)
	switch f.Action {
	case Cancellation:
		order.Status = cancelledStatus
	case Refund:
		order.Status = refundedStatus
	default:
		order.PlacedAt, order.Total = cmp.Or(order.PlacedAt, a.when()), cmp.Or(f.Total, order.Total)
	}
	return order
}

func knownOrders(ctx context.Context, tx pgx.Tx, store shop.StoreID, ids []shop.OrderID) (map[shop.OrderID]shop.Order, error) {
	found, err := db.Collect(ctx, tx, func(row pgx.CollectableRow) (o shop.Order, err error) {
		err = row.Scan(&o.ID, db.ScanTime(&o.PlacedAt))
		return o, err
	}, db.ForEach("$2", `SELECT id, placed_at FROM orders WHERE store_id = $1 AND id = wanted AND placed_at > $3`), store, db.Texts(ids), unplaced)
	orders := make(map[shop.OrderID]shop.Order, len(found))
	for _, order := range found {
		orders[order.ID] = order
	}
	return orders, err
}
