package workflow

import (
	"slices"
	"time"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// An order that waits for payment is kept as a cart (see shop.Kind), and takes a cart's way through the states, the gate
// and the outbox. This file has all that is particular to it in a unit.

// observeUnpaid returns the cart that stands for an order, and creates it if the order waits for payment and the policy
// has steps for that. It returns nil if there is none.
func (u *unit) observeUnpaid(id shop.OrderID) *cart {
	if c, ok := u.carts[id.CartID()]; ok {
		return c
	}
	order := u.orders.known[id]
	if !u.policy.Document.RemindsToPay() || order.progress != shop.OrderUnpaid || order.erased {
		return nil
	}
	c := u.observe(id.CartID())
	if !c.erased {
		c.lastActivity = clampToSeen(order.placedAt, u.now)
	}
	return c
}

// unpaidSeen applies an event about an order to the cart that stands for it.
//
// Whatever the event says, the shopper may be paying at this moment. So a read from before it allows no permit, and the
// settle time begins again.
func (u *unit) unpaidSeen(order shop.Order) {
	c := u.observeUnpaid(order.ID)
	if c == nil {
		return
	}
	if u.setPerson(c, order.Person); !c.erased && c.stored.state != "" {
		c.statusChangedAt = u.now
		if m := c.pending(); m != nil {
			m.Unclaim()
		}
		if c.state == Suppressed && !lasting(c.reason) && !mendable(c.reason) && u.planWith(c, nil).Verdict == policy.Verify {
			u.reopen(c, orderChanged, u.settledAt(u.now))
		}
	}
	u.advance(c)
}

// applyOrderRead records what a read of an unpaid order showed.
func (u *unit) applyOrderRead(r cartRead) {
	order := r.order
	order.Carts = nil // they may not be locked, and the order's event or a sweep records them
	// An event's own time may be ahead of Awda's clock, and must not outweigh what the store says now.
	u.addOrder(order, order.Person, later(r.at, u.orders.known[order.ID].asOf))
}

// addPayment turns the facts about a cart into those about the unpaid order that it stands for.
func (u *unit) addPayment(facts *policy.Facts, c *cart, person []shop.Identifier) {
	id := c.id.Order()
	own := u.orders.known[id]
	facts.Payment = &policy.Payment{Order: id, Progress: own.progress, Paid: own.paid(), MayBePaid: own.mayBePaid}
	facts.StartedAt = later(facts.StartedAt, u.policy.UnpaidSince)
	facts.HeardAt, facts.StatusChangedAt = later(c.heardAt, c.statusChangedAt), time.Time{}
	facts.Superseded, facts.Orders = false, nil
	for _, other := range u.orders.ofPerson(person) {
		if order := u.orders.known[other]; other != id && !later(order.placedAt, order.placedBy).Before(c.lastActivity) {
			facts.Orders = append(facts.Orders, policy.Order{
				ID: other, PlacedAt: order.placedAt, PlacedBy: order.placedBy,
				Void: order.void(), Unpaid: order.progress == shop.OrderUnpaid && !order.mayBePaid,
			})
		}
	}
}

// convertByPayment ends an unpaid order's reminders, because the order no longer waits for payment.
func (u *unit) convertByPayment(c *cart, plan *cartPlan) {
	c.order = plan.Order
	u.convert(c, plan.Reason, u.orders.known[plan.Order].movedOnAt, plan)
}

// ofKind returns those of some carts that are of one kind.
func ofKind(carts []*cart, kind shop.Kind) []*cart {
	return slices.DeleteFunc(slices.Clone(carts), func(c *cart) bool { return c.id.Kind() != kind })
}
