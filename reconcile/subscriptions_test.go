package reconcile_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/reconcile"
)

const (
	publicURL  = "https://awda.example"
	webhookURL = publicURL + "/webhooks/salla"
)

var neededEvents = []string{
	"abandoned.cart", "abandoned.cart.update", "abandoned.cart.status.changed", "abandoned.cart.purchased",
	"order.created", "order.status.updated",
	"product.status.updated", "product.price.updated", "product.image.updated", "product.category.updated", "product.deleted",
}

// openShop returns a store that has yet to install Awda.
func openShop(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	w := worldtest.New(t, func(c *app.Config) { c.PublicURL = publicURL })
	return fixture{Store: w.OpenStore("Oud House"), t: t, w: w}
}

// usableEvents lists what the store would send to a URL, unfiltered and as version 2.
func (f fixture) usableEvents(url string) (events []string) {
	for _, hook := range f.Hooks() {
		if hook.URL == url && hook.Version == 2 && hook.Rule == "" {
			events = append(events, hook.Event)
		}
	}
	return events
}

// drift lists what the last check did not find in place.
func (f fixture) drift() (events []string) {
	f.t.Helper()
	for _, e := range get[struct{ Subscriptions reconcile.Subscriptions }](f, "/connection").Subscriptions.Events {
		if e.Found != reconcile.InPlace {
			events = append(events, fmt.Sprintf("%s %s mended=%t", e.Event, e.Found, e.Mended))
		}
	}
	return events
}

func TestInstallationRegistersTheNeededEventsOnce(t *testing.T) {
	f := openShop(t)
	f.Install()
	f.w.Settle()
	wantAll(f, "events", f.usableEvents(webhookURL), neededEvents...)

	calls := f.cost(func() { f.authorize(fakesalla.AllScopes()...) })
	assert.Equal(f.t, "the next check's calls",
		[]int{calls[fakesalla.EventList], calls[fakesalla.HookList], calls[fakesalla.Subscribe]}, []int{1, 1, 0})
	wantAll(f, "drift", f.drift())
	wantAll(f, "alerts", f.Alerts())
}

func TestCheckThatRunsOutOfQuotaLeavesItTimeToRefill(t *testing.T) {
	f := openShop(t)
	f.SetQuota(120)
	f.Install()
	f.w.Skip(time.Minute)
	f.Spend(95) // which leaves less than a check may draw on
	calls := f.cost(func() {
		f.authorize(fakesalla.AllScopes()...)
		for range 10 {
			f.w.Skip(time.Second / 2) // in which one call comes back
		}
		f.w.Skip(time.Minute)
	})
	if events, hooks := calls[fakesalla.EventList], calls[fakesalla.HookList]; events > 2 || hooks != 1 {
		t.Errorf("the check began %d times and ended %d times, want at most two beginnings and one end", events, hooks)
	}
}

func TestOnlyWhatIsMissingOrUnsoundIsRegistered(t *testing.T) {
	f := openShop(t)
	f.OfferEvents(neededEvents[:6]...) // a store that offers no product's event is no worse for it
	for i := range cartsPerPage {      // so that Awda's own are on the second page
		f.PutHook(fakesalla.Hook{Event: "order.created", URL: fmt.Sprint("https://other.example/", i), Version: 1})
	}
	others := f.Hooks()
	for _, hook := range []fakesalla.Hook{
		{Event: "abandoned.cart", Version: 1},
		{Event: "abandoned.cart.updated"},
		{Event: "abandoned.cart.status.changed", Rule: "total > 100"},
		{Event: "abandoned.cart.purchased"},
		{Event: "order.status.updated"},
	} {
		hook.URL = webhookURL
		f.PutHook(hook)
	}

	assert.Equal(f.t, "registrations", f.cost(f.Install)[fakesalla.Subscribe], 3)
	wantAll(f, "drift", f.drift(),
		"abandoned.cart unsound mended=true", "abandoned.cart.status.changed unsound mended=true", "order.created missing mended=true")
	assert.Equal(f.t, "sound hooks", len(f.usableEvents(webhookURL)), 6)
	wantAll(f, "alerts", f.Alerts())
	assert.Equal(f.t, "other apps' hooks", f.Hooks()[:len(others)], others)
}

func TestStartingUnderANewURLSubscribesIt(t *testing.T) {
	f := openShop(t)
	f.Install()
	f.w.Settle()
	f.w.Config.PublicURL = "https://moved.example"
	f.w.Restart()
	f.w.Await("webhooks at the new URL", func() bool {
		return slices.Equal(f.usableEvents("https://moved.example/webhooks/salla"), neededEvents)
	})
}

func TestDriftThatCannotBeRepairedIsAnAlertUntilItIs(t *testing.T) {
	f := openShop(t)
	f.OfferEvents("abandoned.cart", "abandoned.cart.updated", "abandoned.cart.purchased", "order.created", "order.status.updated")
	f.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
		switch call.Event {
		case "abandoned.cart":
			return &fakesalla.Fault{Status: http.StatusUnprocessableEntity}
		case "order.created":
			return &fakesalla.Fault{Body: `{"success": true}`} // and it does nothing
		default:
			return nil
		}
	})
	f.Install()
	f.w.Settle()
	wantAll(f, "drift", f.drift(),
		"abandoned.cart missing mended=false", "abandoned.cart.updated missing mended=true",
		"abandoned.cart.status.changed not_offered mended=false", "abandoned.cart.purchased missing mended=true",
		"order.created missing mended=false", "order.status.updated missing mended=true")
	wantAll(f, "alerts", f.Alerts(), "subscription_drift")

	f.OnCall(nil)
	f.OfferEvents(fakesalla.DefaultEvents()...)
	f.authorize(fakesalla.AllScopes()...)
	wantAll(f, "alerts afterwards", f.Alerts())
}

func TestFailedListOfWebhooksRegistersNothingAndIsTriedAgain(t *testing.T) {
	f := openShop(t)
	f.fail(fakesalla.Fault{}, ofKind(fakesalla.HookList))
	assert.Equal(f.t, "registrations", f.cost(f.Install)[fakesalla.Subscribe], 0)
	f.OnCall(nil)
	f.w.Skip(time.Minute)
	wantAll(f, "events", f.usableEvents(webhookURL), neededEvents...)
}

func TestMissingWebhookScopeIsSaidOnceAndStopsNothing(t *testing.T) {
	for name, scopes := range map[string][]string{
		"none":      {"carts.read", "orders.read"},
		"read only": {"carts.read", "orders.read", "webhooks.read"},
	} {
		t.Run(name, func(t *testing.T) {
			f := openShop(t)
			cart := f.PutCart(fakesalla.Cart{Shopper: f.NewShopper("Sara")})
			calls := f.cost(func() {
				f.authorize(scopes...)
				f.authorize(scopes...)
			})
			assert.Equal(f.t, "registrations", calls[fakesalla.Subscribe], 0)
			assert.Equal(f.t, "alerts ever",
				get[struct{ Alerts []struct{ Kind string } }](f, "/alerts").Alerts, []struct{ Kind string }{{"no_webhook_scope"}})
			assert.Equal(f.t, "the cart was swept", f.state(cart) != "", true)

			f.authorize(fakesalla.AllScopes()...)
			wantAll(f, "alerts with the scope", f.Alerts())
		})
	}
}
