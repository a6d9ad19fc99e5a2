package reconcile_test

import (
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
)

func everySecond(c *app.Config) { c.ReconcileSchedule = "@every 1s" }

func TestScheduleSweepsAndChecksSubscriptions(t *testing.T) {
	f := setUp(t, remindAfter("1h"), everySecond)
	cart := f.abandonUnheard()
	f.RemoveHook(f.Hooks()[0].ID)
	f.w.Await("the cart and the hook", func() bool { return f.state(cart) == "scheduled" && len(f.Hooks()) == len(neededEvents) })
	assert.Equal(f.t, "the trigger", f.lastSweep().Trigger, "scheduled")
}

func TestScheduleSpreadsStoresOverItsInterval(t *testing.T) {
	const stores = 5
	f := setUp(t, remindAfter("1h"))
	for range stores - 1 {
		f.w.OpenStore("Another").Install()
	}
	f.w.Settle()
	// On a clock that stands still, each store keeps the moment that the tick gave it.
	now := f.w.Clock.Now()
	f.w.Config.Now = func() time.Time { return now }
	everySecond(&f.w.Config)
	f.w.Restart()
	f.w.Await("a moment for each store", func() bool {
		return ask[int](f, `SELECT count(DISTINCT requested_for) FROM sweep_states`) == stores
	})
	assert.Equal(f.t, "all within the interval", ask[bool](f, `SELECT max(requested_for) < $1 FROM sweep_states`, now.Add(time.Second)), true)
}

func TestRequestsDuringASweepMakeOneMoreAfterIt(t *testing.T) {
	f := setUp(t, remindAfter("1h"))
	f.w.AddProcess()
	var first sync.Once
	listing, requested := make(chan struct{}), make(chan struct{})
	f.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
		if call.Kind == fakesalla.CartList {
			first.Do(func() { close(listing) })
			<-requested
		}
		return nil
	})
	calls := f.cost(func() {
		f.w.Must(http.MethodPost, f.Path("/reconcile"), "")
		<-listing
		for _, url := range slices.Repeat(f.w.URLs(), 2) {
			f.w.Fetch(http.MethodPost, url+"/api/v1"+f.Path("/reconcile"), f.w.Config.AdminToken, "")
		}
		close(requested)
	})
	assert.Equal(f.t, "pages", calls[fakesalla.CartList], 2)
}

func (f fixture) fallSilent() {
	f.t.Helper()
	for range 3 {
		wantAll(f, "alerts too early", f.Alerts())
		f.abandonUnheard()
		f.sweeps(1)
	}
	wantAll(f, "alerts", f.Alerts(), "webhooks_silent")
}

func TestSilentWebhooksRaiseAnAlertUntilOneArrives(t *testing.T) {
	f := setUp(t, remindAfter("3h"))
	f.fallSilent()
	f.abandon()
	wantAll(f, "alerts after a webhook", f.Alerts())
	f.fallSilent()
}

func TestCartsFromBeforeTheInstallationAreNoSilence(t *testing.T) {
	f := setUp(t, remindAfter("3h"))
	for range 3 {
		f.PutCart(fakesalla.Cart{Shopper: f.NewShopper("Sara"), UpdatedAt: f.w.Clock.Now().Add(-day)})
		f.sweeps(1)
	}
	wantAll(f, "alerts", f.Alerts())
}

func TestUninstalledStoresAlertsAreResolved(t *testing.T) {
	f := setUp(t, remindAfter("3h"))
	f.fallSilent()
	f.authorize("carts.read", "orders.read")
	f.w.Skip(time.Minute)
	f.w.Deliver(f.Uninstalled())
	f.sweeps(1)
	wantAll(f, "alerts", f.Alerts())
}
