package guess_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestForgeriesRaiseNoAlert(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s, other := openDemoStore(w, fakesalla.Quirks{}), openDemoStore(w, fakesalla.Quirks{})
	w.Settle()
	for range 8 {
		s.Agree(s.NewCart(s.NewShopper("Nobody")))
	}
	for _, mark := range []string{"", "a guess", other.Hooks()[0].Headers["Awda-Hook"]} {
		forged := fakesalla.Sign("another secret", s.OrderCreated(fakesalla.Order{ID: "1"}).Body)
		forged.Header.Set("Awda-Hook", mark)
		assert.Equal(t, "the answer", w.Post(forged), http.StatusUnauthorized)
	}
	w.Skip(5 * time.Minute)
	s.fill(8) // none of them has agreed
	s.abandon()
	awaitDeliveries(w)
	w.Skip(2 * time.Hour)

	assert.Equal(t, "alerts", worldtest.Rows(w, "alerts WHERE kind <> 'no_webhook_scope'"), 0)
	assert.Equal(t, "refusals on record", worldtest.Rows(w, "hook_deliveries WHERE hook = 'own_refused'"), 0)
	out := doctor(t, w.Config, s.Store, 0)
	out.wantContradicted(t)
	out.want(t, "storefront_ids", notSeen, "No cart has matched 8 posts")
}

func TestLaggingPurchasesRaiseAnAlertThatEndsWithItsEvidence(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	lag := fakesalla.Quirks{CartLag: 10 * time.Minute}
	lagging, removed, prompt := openDemoStore(w, lag), openDemoStore(w, lag), openDemoStore(w, fakesalla.Quirks{})
	stores := []*demoStore{lagging, removed, prompt}
	var late []fakesalla.Webhook
	for _, s := range stores {
		s.visit()
		s.fill(3)
		s.abandon()
	}
	w.Skip(20 * time.Minute)
	for _, s := range stores {
		for _, cart := range s.carts {
			s.Buy(cart)
			late = append(late, s.CartPurchased(cart))
		}
	}
	w.Skip(5 * time.Minute)
	for _, s := range stores {
		for _, cart := range s.carts {
			w.Must(http.MethodPost, s.Path("/carts/"+string(cart.ID)+"/reread"), "")
		}
	}
	w.Deliver(late...)
	w.Skip(time.Hour)
	assert.Equal(t, "alerts of a store that lags", lagging.Alerts(), []string{"purchases_lag"})
	assert.Equal(t, "alerts of one whose events were merely late", len(prompt.Alerts()), 0)
	doctor(t, w.Config, lagging.Store, 0).want(t, "purchase_in_cart", contradicted, "3 bought carts as active, up to 5m")

	w.Deliver(removed.Uninstalled())
	w.Skip(time.Hour)
	assert.Equal(t, "open alerts after an uninstall", worldtest.Rows(w, "alerts WHERE kind = 'purchases_lag' AND resolved_at IS NULL"), 1)
	w.Skip(7 * 24 * time.Hour)
	assert.Equal(t, "alerts after a quiet week", len(lagging.Alerts()), 0)
	assert.Equal(t, "reviews left", worldtest.Rows(w, "guess_reviews"), 0)

	assert.Equal(t, "visits", worldtest.Rows(w, "dashboard_visits"), 3)
	w.Skip(25 * 24 * time.Hour)
	w.Await("old evidence to go", func() bool { return worldtest.Rows(w, "dashboard_visits")+worldtest.Rows(w, "hook_deliveries") == 0 })
}
