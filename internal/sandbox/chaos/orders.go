package main

import (
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
)

// One in so many of the campaign's carts is an unpaid order. It meets the same faults, with its payment for a purchase.
const orderEvery = 10

// paidInSilence is a fault of orders alone: no event tells of the payment, and the store's list lags behind it. Only the
// gate's own read of the order can prevent the reminder.
const paidInSilence cartFault = "payment with no event"

// becomeOrder makes the cart an unpaid order. A third of those without a fault get paidInSilence.
func (k *cart) becomeOrder() {
	k.order = &fakesalla.Order{Shopper: k.Shopper}
	if k.fault == noFault && k.delay.Milliseconds()%3 == 0 {
		k.fault = paidInSilence
	}
}

// put puts the cart or the order in its store, and returns the event that announces it and one that says no more.
func (k *cart) put() (first, update fakesalla.Webhook) {
	s := k.store
	if k.order == nil {
		k.Cart = s.PutCart(k.Cart)
		return s.CartAbandoned(k.Cart), s.At(k.UpdatedAt.Add(time.Second)).CartUpdated(k.Cart)
	}
	*k.order = s.PutOrder(k.order.Unpaid())
	k.Cart = world.AsCart(*k.order)
	return s.OrderCreated(*k.order), s.At(k.UpdatedAt.Add(time.Second)).OrderStatusUpdated(*k.order)
}

// purchase returns the event of the cart's purchase, or of the order's payment.
func (k *cart) purchase() fakesalla.Webhook {
	if k.order == nil {
		return k.store.CartPurchased(k.Cart)
	}
	return k.store.OrderStatusUpdated(k.order.Paid())
}

func (k *cart) uploadsReceipt() bool { return k.delay.Milliseconds()%2 == 1 }

// payInSilence runs once the store has made up its first answer about the order, so the next read is the first to differ.
func (k *cart) payInSilence() {
	paid := k.order.Paid()
	if k.uploadsReceipt() {
		paid = *k.order
		paid.Receipt = true
	}
	paid.ListLags = true
	k.store.PutOrder(paid)
	k.locked(func() { k.stoppedAt = time.Now() })
}

// ending returns the state and the reason that the cart's stop must lead to.
func (k *cart) ending() (state, reason string) {
	switch {
	case k.fault == paidInSilence && k.uploadsReceipt():
		return "suppressed", "may_be_paid"
	case k.fault == orderedInSilence:
		return "converted", "ordered"
	case k.optsOut():
		return "suppressed", "opted_out"
	case k.order != nil:
		return "converted", "paid"
	default:
		return "converted", "purchased"
	}
}

// neverWaited reports whether an order was paid before Awda heard that it waited, so that Awda need not list it.
func (k *cart) neverWaited() bool { return k.order != nil && k.fault == boughtFirst && k.fired.Load() }
