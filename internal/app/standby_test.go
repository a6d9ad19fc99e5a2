package app_test

import (
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

type feedPage struct {
	Events []struct{ Type string }
	Next   string `json:"next_cursor"`
}

func TestFailoverLosesNothingThatWasAcknowledged(t *testing.T) {
	pair := pgtest.NewPair(t)
	w, err := world.Start(t, world.Config{DatabaseURL: pair.URL, Start: worldtest.Monday, Logger: slog.New(slog.DiscardHandler)})
	assert.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, w.Close()) })
	store := w.LiveStore("Store", worldtest.Policy("", "1h"))
	reminded, waiting := store.Consenting("Sara"), store.Consenting("Nora")
	_, reminder := remind(t, store, reminded)
	cart := store.Abandon(fakesalla.Cart{Shopper: waiting})
	endpoint := store.OpenEndpoint(`"events": ["consent.revoked"]`)
	w.Settle()
	cursor := world.Decode[feedPage](w, w.Must(http.MethodGet, store.Path("/events"), "")).Next
	holds := func(sql string) bool { return assert.Must(db.One(t.Context(), w.Pool, pgx.RowTo[bool], sql)) }

	assert.NoError(t, app.Backup(t.Context(), w.Config, filepath.Join(t.TempDir(), "backup")))
	unsafe := w.Config
	unsafe.DatabaseURL += "&synchronous_commit=local&client_min_messages=error"
	var findings strings.Builder
	err = app.Doctor(t.Context(), unsafe, &findings)
	for _, want := range []string{"synchronous_commit is local", "client_min_messages hides"} {
		if err == nil || !strings.Contains(findings.String(), want) {
			t.Errorf("got %v, want %q in:\n%s", err, want, &findings)
		}
	}

	// The first copy of each request is left visible on the primary alone. Its repeat finds
	// nothing to change, but must still write something, or it would not wait for the standby.
	pair.CutOffStandby()
	purchase := store.CartPurchased(cart)
	for _, request := range []struct {
		name, visibleSQL string
		send             func() int
	}{
		{"a webhook", `SELECT EXISTS (SELECT FROM inbox_events WHERE kind = 'abandoned.cart.purchased')`, func() int {
			return w.Post(purchase)
		}},
		{"an opt-out", `SELECT EXISTS (SELECT FROM consents WHERE status = 'revoked')`, func() int {
			return w.Fetch(http.MethodPost, w.UnsubscribeLink(reminder), "", "").Status
		}},
	} {
		assert.Equal(t, request.name, request.send(), http.StatusServiceUnavailable)
		w.Await(request.name+" to be visible", func() bool { return holds(request.visibleSQL) })
		assert.Equal(t, request.name+", repeated", request.send(), http.StatusServiceUnavailable)
	}
	w.Await("the opt-out's webhook to be claimed", func() bool {
		return holds(`SELECT EXISTS (SELECT FROM webhook_deliveries WHERE attempts > 0)`)
	})
	assert.Equal(t, "a pause", w.Call(http.MethodPatch, store.Path(""), `{"paused": true}`).Status, http.StatusServiceUnavailable)
	wantStatus(t, w, "/readyz", "", http.StatusServiceUnavailable)
	// The feed would show what the failover undoes, and its cursor would pass transaction ids that the standby gives out again.
	assert.Equal(t, "the feed", w.Call(http.MethodGet, store.Path("/events"), "").Status, http.StatusServiceUnavailable)

	pair.FailOver()
	w.Reconnect()
	w.Await("Awda to find the new primary", func() bool { return w.Fetch(http.MethodGet, w.URL()+"/readyz", "", "").Status == http.StatusOK })
	w.Pass(2 * time.Hour)
	assert.Equal(t, "reminders of the cart that had one", len(store.Received(reminded)), 1)
	assert.Equal(t, "reminders of the cart that waited", len(store.Received(waiting)), 1)
	assert.Equal(t, "webhooks about what the failover undid", len(endpoint.Received()), 0)
	news := world.Decode[feedPage](w, w.Must(http.MethodGet, store.Path("/events?types=message.sent&cursor="+cursor), ""))
	assert.Equal(t, "sends in the feed since the old primary's cursor", len(news.Events), 1)
}
