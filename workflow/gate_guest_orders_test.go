package workflow_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
)

// abandonAsGuest has a guest with only an email leave a cart.
func (f fixture) abandonAsGuest() fakesalla.Cart {
	guest := fakesalla.Shopper{Name: "Guest", Email: f.NewShopper("").Email}
	f.Grant(guest)
	return f.abandonAs(guest)
}

func (f fixture) wantOrdersUnclear(cart fakesalla.Cart) {
	f.t.Helper()
	view := f.View(cart)
	said := slices.ContainsFunc(view.Messages, func(m world.MessageView) bool {
		return m.Status == "pending" && m.Reason == "orders_unclear"
	})
	if !said || len(f.Received(cart.Shopper)) > 0 {
		f.t.Errorf("she got %d messages, and her cart is %+v", len(f.Received(cart.Shopper)), view)
	}
}

func (f fixture) orderReads() (reads int) {
	for _, call := range f.Calls() {
		if call.Kind == fakesalla.OrderDetails {
			reads++
		}
	}
	return reads
}

func TestGuestsOrderIsFoundAmongTheStoresWithoutItsEvent(t *testing.T) {
	f := setUp(t, oneStep(""))
	signedUp, recent, stayedAway := f.abandonAsGuest(), f.abandonAsGuest(), f.abandonAsGuest()
	f.World.Skip(time.Minute)
	customer := f.NewShopper("Noura")
	customer.Email = signedUp.Shopper.Email
	f.PutOrder(fakesalla.Order{Shopper: customer})
	f.PutOrder(fakesalla.Order{Shopper: recent.Shopper, PlacedAt: f.World.Clock.Now().Add(-20 * time.Hour)})
	f.PutOrder(fakesalla.Order{Shopper: stayedAway.Shopper, PlacedAt: f.World.Clock.Now().Add(-72 * time.Hour)})
	f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Huda")})
	f.World.Pass(2 * time.Hour)

	f.wantState(signedUp, "converted ordered")
	f.wantState(recent, "suppressed recent_order")
	f.wantSteps(signedUp)
	f.wantSteps(recent)
	f.wantSteps(stayedAway, 1)
}

func TestGuestWithAPlaceholderPhoneIsJudgedByHerEmail(t *testing.T) {
	f := setUp(t, oneStep(""))
	const placeholder = "+966500000000"
	for range 6 {
		customer := f.NewShopper("Huda")
		customer.Phone = placeholder
		f.World.Deliver(f.OrderCreated(f.PutOrder(fakesalla.Order{Shopper: customer})))
	}
	bought, left := f.abandonAsGuest(), f.abandonAsGuest()
	for _, cart := range []fakesalla.Cart{bought, left} {
		cart.Shopper.Phone = placeholder
		f.PutCart(cart)
	}
	f.World.Skip(time.Minute)
	f.PutOrder(fakesalla.Order{Shopper: fakesalla.Shopper{Name: "Guest", Phone: placeholder, Email: bought.Shopper.Email}})
	f.World.Pass(2 * time.Hour)
	f.wantState(bought, "converted ordered")
	f.wantSteps(bought)
	f.wantSteps(left, 1)
}

func TestGuestIsRemindedOnceEveryOrderIsKnownToBeAnothers(t *testing.T) {
	f := setUp(t, oneStep(""))
	cart := f.abandonAsGuest()
	for i := range 35 { // two pages, of which 25 orders take two attempts to read
		if order := f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Huda")}); i < 10 {
			f.World.Deliver(f.OrderCreated(order))
		}
	}
	f.World.Pass(2 * time.Hour)
	f.wantSteps(cart, 1)
	assert.Equal(t, "orders read in full", f.orderReads(), 25)
}

func TestGuestIsNotRemindedWhileAnOrderMayBeHers(t *testing.T) {
	t.Parallel()
	for name, cloud := range map[string]func(fixture){
		"it names nobody":       func(f fixture) { f.World.Deliver(f.OrderCreated(f.PutOrder(fakesalla.Order{}))) },
		"its row is unreadable": func(f fixture) { f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Huda"), Garbled: true}) },
		"its details fail": func(f fixture) {
			f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Huda")})
			f.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
				if call.Kind == fakesalla.OrderDetails {
					return new(fakesalla.Fault)
				}
				return nil
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, oneStep(""))
			cart := f.abandonAsGuest()
			cloud(f)
			f.World.Pass(time.Hour + 2*time.Minute)
			f.wantOrdersUnclear(cart)
		})
	}
}

func TestGuestIsNotTakenForAFirstTimeCustomerWithoutProof(t *testing.T) {
	f := setUp(t, strings.Replace(oneStep(""), `"after":`, `"when": {"customers": "first_time"}, "after":`, 1))
	longAgo := f.World.Clock.Now().AddDate(-1, 0, 0)
	returning, newcomer := f.abandonAsGuest(), f.abandonAsGuest()
	f.PutOrder(fakesalla.Order{Shopper: returning.Shopper, PlacedAt: longAgo})
	f.World.Pass(2 * time.Hour)
	f.wantSteps(returning)
	f.wantSteps(newcomer, 1)

	for range 601 { // more than the gate reads
		f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Huda"), PlacedAt: longAgo})
	}
	unknown := f.abandonAsGuest()
	f.World.Pass(time.Hour + time.Minute)
	f.wantOrdersUnclear(unknown)
}
