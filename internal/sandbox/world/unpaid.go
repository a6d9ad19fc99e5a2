package world

import (
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/shop"
)

// LeaveUnpaid puts an order that waits for payment in the shop, and delivers its webhook.
func (s *Store) LeaveUnpaid(order fakesalla.Order) fakesalla.Order {
	s.World.Host.Helper()
	order = s.PutOrder(order.Unpaid())
	s.World.Deliver(s.OrderCreated(order))
	return order
}

// ChangeOrder puts an order in the shop as it now is, and delivers the webhook of its new status.
func (s *Store) ChangeOrder(order fakesalla.Order) {
	s.World.Host.Helper()
	s.World.Deliver(s.OrderStatusUpdated(s.PutOrder(order)))
}

// AsCart returns an order as the helpers for carts take it, such as View and Decide.
func AsCart(order fakesalla.Order) fakesalla.Cart {
	return fakesalla.Cart{ID: order.ID.CartID(), Shopper: order.Shopper, UpdatedAt: order.PlacedAt}
}

// pathOf returns the API's path of a cart, or of the unpaid order that it stands for.
func (s *Store) pathOf(id shop.CartID) string {
	if order := id.Order(); order != "" {
		return s.Path("/unpaid-orders/" + string(order))
	}
	return s.Path("/carts/" + string(id))
}
