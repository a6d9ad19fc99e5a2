package reconcile_test

import (
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
)

func (f fixture) recorded(order fakesalla.Order) string {
	f.t.Helper()
	return ask[string](f, `SELECT concat_ws(' ', status, total, currency) FROM orders WHERE id = $1`, order.ID)
}

func TestLostOrderStopsItsShoppersCartsAndIsRecorded(t *testing.T) {
	f := setUp(t, remindAfter("1h", "24h"))
	cart, strangers := f.abandon(), f.abandon()
	f.w.Pass(2 * time.Hour)
	order := f.PutOrder(fakesalla.Order{Shopper: cart.Shopper, Total: "300.25"})
	assert.Equal(f.t, "details calls", f.cost(func() { f.sweeps(3) })[fakesalla.OrderDetails], 1)

	wantAll(f, "findings", findings(f, order.ID), "missing_order recorded")
	assert.Equal(f.t, "state", f.state(cart), "converted ordered")
	assert.Equal(f.t, "the order cited", f.View(cart).Order, string(order.ID))
	assert.Equal(f.t, "the order", f.recorded(order), "under_review 300.25 SAR")
	f.w.Pass(day)
	assert.Equal(f.t, "reminders", []int{f.reminders(cart), f.reminders(strangers)}, []int{1, 2})
}

func TestLostOrderStopsTheCartThatItNamesUnderAnotherIdentity(t *testing.T) {
	f := setUp(t, remindAfter("1h"))
	heard, unheard := f.abandon(), f.abandonUnheard()
	for _, cart := range []fakesalla.Cart{heard, unheard} {
		f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Huda"), Cart: cart.ID})
	}
	f.sweeps(1)
	wantAll(f, "states", []string{f.state(heard), f.state(unheard)}, "converted ordered", "converted ordered")
}

func TestKnownOrdersLostStatusCostsNoDetailsCall(t *testing.T) {
	f := setUp(t, remindAfter("1h"))
	order := f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Huda"), Total: "300.25"})
	f.w.Deliver(f.OrderCreated(order))
	order.Status = "canceled"
	f.PutOrder(order)
	assert.Equal(f.t, "calls", f.cost(func() { f.sweeps(1) }), bill{fakesalla.OrderList: 1, fakesalla.CartList: 1})
	assert.Equal(f.t, "the order", f.recorded(order), "canceled 300.25 SAR")
}

func TestOrdersOfDaysWhoseSweepsFailedAreFound(t *testing.T) {
	f := setUp(t, remindAfter("1h"))
	order := f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Huda")})
	f.fail(fakesalla.Fault{}, ofKind(fakesalla.OrderList))
	for range 4 {
		f.w.Skip(day)
		f.Sweep()
	}
	f.OnCall(nil)
	f.sweeps(1)
	wantAll(f, "findings", findings(f, order.ID), "missing_order recorded")
}

func TestOrdersFromWhenAwdaWasNotInstalledAreNotRead(t *testing.T) {
	f := setUp(t, remindAfter("1h"))
	f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Huda"), PlacedAt: f.w.Clock.Now().Add(-5 * time.Hour)})
	assert.Equal(f.t, "reads from before the first installation", f.cost(f.Sweep)[fakesalla.OrderDetails], 0)

	f.w.Deliver(f.Uninstalled())
	f.w.Skip(day)
	f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Huda")})
	f.w.Skip(30 * day)
	assert.Equal(f.t, "an uninstalled store's sweep", f.cost(f.Sweep), bill{})
	calls := f.cost(func() { f.authorize(fakesalla.AllScopes()...) })
	assert.Equal(f.t, "pages and reads on reinstalling", []int{calls[fakesalla.OrderList], calls[fakesalla.OrderDetails]}, []int{1, 0})
}
