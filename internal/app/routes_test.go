package app_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestDatabaseOutage(t *testing.T) {
	w := worldtest.New(t)
	store := w.LiveStore("Store", worldtest.Policy("", "1h"))
	shopper := store.Consenting("Shopper")
	cart := store.PutCart(fakesalla.Cart{Shopper: shopper})
	wantStatus(t, w, "/readyz", "", http.StatusOK)

	pgtest.Admit(t, w.Config.DatabaseURL, false)
	wantStatus(t, w, "/healthz", "", http.StatusOK)
	wantStatus(t, w, "/readyz", "", http.StatusServiceUnavailable)
	if got := w.Post(store.CartAbandoned(cart)); got != http.StatusServiceUnavailable {
		t.Errorf("the webhook got %d, want 503", got)
	}
	wantMetrics(t, w, "awda_dead_letters NaN")

	pgtest.Admit(t, w.Config.DatabaseURL, true)
	w.Reconnect()
	w.Await("readiness", func() bool { return w.Fetch(http.MethodGet, w.URL()+"/readyz", "", "").Status == http.StatusOK })
	// Awda finds each of its cut connections by using it.
	w.Await("a webhook to be taken", func() bool { return w.Post(store.Installed()) == http.StatusOK })
	w.Settle()
	if view := store.View(cart); view.State != "" {
		t.Errorf("the refused webhook was stored: %+v", view)
	}
	remind(t, store, shopper)
}

func TestRequestsAreRefusedWhileTheDatabaseHasNoRoom(t *testing.T) {
	// The queues poll as they do in production, so that it is Awda's own connection that meets the lock.
	w := worldtest.New(t, func(c *app.Config) { c.Ticks = nil })
	store := w.LiveStore("Store", "")
	w.Config.DatabaseURL += "&pool_max_conns=1"
	w.Restart()
	jam, err := w.Pool.Begin(t.Context())
	assert.NoError(t, err)
	defer func() { assert.NoError(t, jam.Rollback(t.Context())) }()
	_, err = jam.Exec(t.Context(), `LOCK inbox_queue`)
	assert.NoError(t, err)
	w.Await("the one connection to be stuck", func() bool {
		return worldtest.Rows(w, "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") > 0
	})

	var asking sync.WaitGroup
	token := strings.Repeat("A", 26)
	for path, method := range map[string]string{
		"/callbacks/" + token: http.MethodPost, "/webhooks/sources/" + token: http.MethodPost, "/api/v1" + store.Path("/carts"): http.MethodGet,
	} {
		asking.Go(func() {
			assert.Equal(t, path, w.Fetch(method, w.URL()+path, w.Config.AdminToken, "").Status, http.StatusServiceUnavailable)
		})
	}
	asking.Wait()
}

func TestMetricsNeedAToken(t *testing.T) {
	const token = "for-metrics"
	w := worldtest.New(t, func(c *app.Config) { c.MetricsToken = token })
	store := w.OpenStore("Store")
	store.Install()

	wantStatus(t, w, "/metrics", token, http.StatusOK)
	wantStatus(t, w, "/metrics", w.Config.AdminToken, http.StatusOK)
	wantStatus(t, w, "/metrics", "", http.StatusUnauthorized)
	wantStatus(t, w, "/metrics", token+"x", http.StatusUnauthorized)
	for _, path := range []string{"/stores", store.Path(""), store.Path("/carts")} {
		wantStatus(t, w, "/api/v1"+path, w.Config.AdminToken, http.StatusOK)
		wantStatus(t, w, "/api/v1"+path, token, http.StatusUnauthorized)
	}

	w.Config.MetricsToken = ""
	w.Restart()
	wantStatus(t, w, "/metrics", "", http.StatusUnauthorized)
	wantStatus(t, w, "/metrics", token, http.StatusUnauthorized)
}

func TestMetricsMove(t *testing.T) {
	w := worldtest.New(t)
	store := w.LiveStore("Store", worldtest.Policy("", "1h"))
	wantMetrics(t, w, "awda_events_total 1", "awda_duplicate_events_total 0", "awda_signature_failures_total 0")

	cart, reminder := remind(t, store, store.Consenting("Shopper"))
	purchase := store.CartPurchased(cart)
	w.Fetch(http.MethodGet, w.CartLink(reminder), "", "")
	w.Deliver(purchase, purchase)
	w.Post(fakesalla.Sign("another secret", purchase.Body))
	w.Settle()
	wantMetrics(t, w, "awda_events_total 3", "awda_duplicate_events_total 1", "awda_signature_failures_total 1",
		`awda_cart_changes_total{reason="purchased",state="converted"} 1`,
		`awda_message_changes_total{channel="sms",status="sent"} 1`,
		`awda_provider_call_seconds_count{call="send",outcome="accepted",provider="unifonic"} 1`,
		`awda_http_request_seconds_count{route="/webhooks/salla",status="401"} 1`)
}

func scrape(w *world.World) string {
	return w.Fetch(http.MethodGet, w.URL()+"/metrics", w.Config.AdminToken, "").Body
}

// wantMetrics waits, since a counter moves just after the commit that it counts.
func wantMetrics(t *testing.T, w *world.World, samples ...string) {
	t.Helper()
	for _, sample := range samples {
		w.Await(sample, func() bool { return strings.Contains(scrape(w), "\n"+sample+"\n") })
	}
}
