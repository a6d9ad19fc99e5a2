package reconcile_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

const largeStore = 6000 // carts

func TestCostOfAReminder(t *testing.T) {
	f := setUp(t, remindAfter("1h", "24h"))
	f.PutProduct(fakesalla.Product{ID: fakesalla.DefaultProduct, Name: "Oud oil"})
	var cart fakesalla.Cart
	assert.Equal(f.t, "a new cart", f.cost(func() { cart = f.abandon() }),
		bill{fakesalla.CartDetails: 1, fakesalla.ProductDetails: 1, fakesalla.CustomerDetails: 1})
	assert.Equal(f.t, "its reminder", f.cost(func() { f.w.Pass(time.Hour) }),
		bill{fakesalla.CartDetails: 1, fakesalla.OrderList: 1, fakesalla.ProductDetails: 1})
	assert.Equal(f.t, "reminders", f.reminders(cart), 1)
}

func TestFiftyUpdatesWithinTheSettleTimeCostOneRead(t *testing.T) {
	f := setUp(t, worldtest.Policy(`"settle": "15m"`, "1h"))
	cart := f.abandon()
	for i := range 50 {
		f.w.Clock.Skip(10 * time.Second)
		cart.UpdatedAt = f.w.Clock.Now()
		cart = f.PutCart(cart)
		if i%10 == 0 {
			f.Sweep() // it gets there before the event
		}
		f.w.Deliver(f.CartUpdated(cart))
	}
	f.w.Pass(30 * time.Minute)
	assert.Equal(f.t, "state", f.state(cart), "scheduled")
	assert.Equal(f.t, "reads", len(f.Reads(cart.ID)), 1)
}

// The two halves share a store, since finding its carts is most of the work.
func TestLargeStoreIsSweptWithinItsQuotaAndThenCostsOnlyItsPages(t *testing.T) {
	f := setUp(t, remindAfter("72h"), worldtest.FullPool)
	f.withoutEnrichment()
	due := f.abandon()
	f.w.Skip(72*time.Hour - 2*time.Minute)
	f.abandonManyUnheard(largeStore)
	f.findCartsUnderASmallQuota(due)

	due.Status = shop.CartPurchased
	f.w.Deliver(f.CartPurchased(f.PutCart(due)))
	f.SetQuota(1_000_000)
	for read := 0; read < largeStore; read += 1000 { // in parts, each within the world's patience
		f.w.Await("the backlog", func() bool { return len(f.Calls()) > read })
	}
	f.w.Settle()
	assert.Equal(f.t, "carts", f.census(), map[string]int{"scheduled": largeStore, "converted purchased": 1})
	assert.Equal(f.t, "their reads, and the reminded cart's two", tally(f.Calls())[fakesalla.CartDetails], largeStore+2)
	f.passOverUnchangedCarts()
}

// findCartsUnderASmallQuota makes a whole pass, during which a reminder falls due.
func (f fixture) findCartsUnderASmallQuota(due fakesalla.Cart) {
	const quota = 120
	f.SetQuota(quota)
	// Time runs ahead only once the backlog has taken all that it may.
	lowest := quota
	hurry := func(what string, done func() bool) {
		f.w.Await(what, func() bool {
			balance := get[struct{ Quota struct{ Balance int } }](f, "/connection").Quota.Balance
			if lowest = min(lowest, balance); balance <= quota/2 {
				f.w.Clock.Skip(5 * time.Second)
			}
			return done()
		})
	}
	sweep := func() {
		f.w.Must(http.MethodPost, f.Path("/reconcile"), "")
		hurry("the sweep", func() bool { now := f.status(); return !now.Sweeping && now.NextSweepAt.IsZero() })
	}
	sweep()
	hurry("the reminder's time", func() bool { return f.w.Clock.Now().After(due.UpdatedAt.Add(72 * time.Hour)) })
	f.w.Await("the reminder", func() bool { return f.reminders(due) == 1 })
	for range 4 {
		sweep()
	}

	assert.Equal(f.t, "a whole pass", f.lastSweep().EndedPass, true)
	assert.Equal(f.t, "a backlog remains", f.census()["observed"] > largeStore/2, true)
	assert.Equal(f.t, "a quarter of the quota was always there for the gate", lowest >= quota/4, true)
	for _, change := range f.View(due).Messages[0].History {
		assert.Equal(f.t, "the reminder waited for quota", change.Reason == "quota", false)
	}
	assert.Equal(f.t, "a 429",
		slices.ContainsFunc(f.Calls(), func(call fakesalla.Call) bool { return call.Status == http.StatusTooManyRequests }), false)
}

func (f fixture) passOverUnchangedCarts() {
	const (
		heardOrders, lostOrders = 40, 5
		sweeps, orderPages      = 4, 2
	)
	for i := range heardOrders + lostOrders {
		if order := f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Huda")}); i < heardOrders {
			f.w.Deliver(f.OrderCreated(order))
		}
	}
	calls := f.cost(func() {
		f.sweeps(sweeps - 1)
		assert.Equal(f.t, "pages read before the last sweep", f.status().PagesRead, 75)
		f.sweeps(1)
	})
	assert.Equal(f.t, "a pass over unchanged carts", calls,
		bill{fakesalla.CartList: 100, fakesalla.OrderList: sweeps * orderPages, fakesalla.OrderDetails: lostOrders})
	assert.Equal(f.t, "it was whole", f.lastSweep().EndedPass, true)
	assert.Equal(f.t, "the calls on its record",
		ask[int](f, `SELECT sum(calls) FROM (SELECT calls FROM sweeps ORDER BY id DESC LIMIT $1) t`, sweeps), 100+sweeps*orderPages+lostOrders)
}
