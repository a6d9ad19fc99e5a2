package app_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestWebhookSecretRotates(t *testing.T) {
	w := worldtest.New(t)
	body := w.OpenStore("Store").Installed().Body
	for _, stage := range []struct {
		secrets  []string
		old, new int
	}{
		{[]string{"old"}, http.StatusOK, http.StatusUnauthorized},
		{[]string{"new", "old"}, http.StatusOK, http.StatusOK},
		{[]string{"new"}, http.StatusUnauthorized, http.StatusOK},
		{nil, http.StatusUnauthorized, http.StatusUnauthorized},
	} {
		w.Config.SallaWebhookSecret = stage.secrets
		w.Restart()
		for secret, want := range map[string]int{"old": stage.old, "new": stage.new, "": http.StatusUnauthorized} {
			if got := w.Post(fakesalla.Sign(secret, body)); got != want {
				t.Errorf("with %q, a webhook signed with %q got %d, want %d", stage.secrets, secret, got, want)
			}
		}
	}
}

func TestSecretKeyRotates(t *testing.T) {
	w := worldtest.New(t)
	store := w.LiveStore("Store", worldtest.Policy("", "1h", "48h"))
	waiting, gone := store.Consenting("Waiting"), store.Consenting("Gone")
	emailed := fakesalla.Shopper{Email: "emailed@example.com"}
	store.Grant(emailed)
	cart, reminder := remind(t, store, waiting)
	_, lastReminder := remind(t, store, gone)
	optOut(t, w, w.UnsubscribeLink(lastReminder))

	w.Config.SecretKey = append([]string{seal.NewKey()}, w.Config.SecretKey...)
	w.Restart()
	moved := func(link string) string { // the restart took another port
		parsed, err := url.Parse(link)
		if err != nil {
			t.Fatal(err)
		}
		return w.URL() + parsed.Path
	}

	// These need the store's token, a channel's settings and a consent, all from before.
	remind(t, store, emailed)
	remind(t, store, store.Consenting("Newcomer"))

	if got := w.Fetch(http.MethodGet, moved(w.CartLink(reminder)), "", "").Header.Get("Location"); got != cart.CheckoutURL {
		t.Errorf("an old cart link leads to %q, want %q", got, cart.CheckoutURL)
	}
	optOut(t, w, moved(w.UnsubscribeLink(reminder)))
	later := store.Abandon(fakesalla.Cart{Shopper: gone})
	w.Pass(time.Hour)
	for name, cart := range map[string]fakesalla.Cart{"an old link": cart, "an old opt-out": later} {
		if view := store.View(cart); view.Reason != "opted_out" || len(store.Received(cart.Shopper)) != 1 {
			t.Errorf("%s did not stop its cart: %+v", name, view)
		}
	}
}

func TestEveryKeyThatWasUsedIsNeeded(t *testing.T) {
	w := worldtest.New(t)
	oldKey, newKey := w.Config.SecretKey[0], seal.NewKey()
	refuse := func(keys ...string) {
		t.Helper()
		config := w.Config
		config.SecretKey = keys
		_ = wantRefusal(t, config, "AWDA_SECRET_KEY is wrong")
	}
	refuse(seal.NewKey())

	w.Config.SecretKey = []string{newKey, oldKey} // the refused key did not become one of them
	w.Restart()
	refuse(newKey)
	refuse(oldKey)
}
