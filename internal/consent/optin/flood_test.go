package optin_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// flood posts made-up ids from some clients, each all at once, and returns a wait
// for how many were accepted.
func flood(t *testing.T, s *world.Store, clients, each int) (accepted func() int) {
	var (
		posting sync.WaitGroup
		taken   atomic.Int64
	)
	for n := range clients * each {
		posting.Go(func() {
			body := fmt.Sprintf(`{"store": %q, "cart": "%d", "customer": "%[2]d"}`, s.Merchant(), n)
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.World.URL()+"/storefront/consents", strings.NewReader(body))
			request.Header.Set("X-Forwarded-For", fmt.Sprint("203.0.113.", n%clients))
			response, err := s.World.Client.Do(request)
			if err != nil {
				t.Error(err)
				return
			}
			defer response.Body.Close()
			if response.StatusCode == http.StatusAccepted {
				taken.Add(1)
			}
		})
	}
	return func() int {
		posting.Wait()
		return int(taken.Load())
	}
}

// The posts' table is locked, so every one of them is stuck for as long as the test likes.
func TestFloodOfPostsHoldsUpNoWebhookOrReminder(t *testing.T) {
	w := worldtest.New(t, worldtest.FullPool)
	s := storefront(w, "Ours")
	shopper := s.Consenting("سارة")
	jam, err := w.Pool.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = jam.Rollback(t.Context()) }()
	if _, err := jam.Exec(t.Context(), `LOCK prompt_totals`); err != nil {
		t.Fatal(err)
	}
	stuck := func() int {
		return worldtest.Rows(w, `pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`)
	}
	accepted := flood(t, s, 3, 100)
	w.Await("the flood to reach the database", func() bool { return stuck() > 0 })

	s.Abandon(fakesalla.Cart{Shopper: shopper})
	w.Pass(time.Hour + time.Minute)
	assert.Equal(t, "reminders during the flood", len(s.Received(shopper)), 1)
	if connections := stuck(); connections > 1 {
		t.Errorf("the flood holds %d connections", connections)
	}
	_ = jam.Rollback(t.Context())
	accepted()
}

func TestFloodOfPostsFillsNoTable(t *testing.T) {
	w := worldtest.New(t)
	s, other := storefront(w, "Ours"), storefront(w, "Theirs")
	assert.Equal(t, "posts taken from one client", flood(t, s, 1, 150)(), 120)
	assert.Equal(t, "another client's", s.Agree(s.NewCart(s.NewShopper("سارة"))).Status, http.StatusAccepted)
	taken := 121
	for range 10 {
		taken += flood(t, s, 130, 1)()
	}
	assert.Equal(t, "posts taken in a minute", taken, 1200)
	assert.Equal(t, "another store's", other.Agree(other.NewCart(other.NewShopper("هند"))).Status, http.StatusAccepted)

	// As an hour of that would leave it.
	_, err := w.Pool.Exec(t.Context(), `
		INSERT INTO opt_ins (store_id, cart_id, identifier, posted_at, expires_at)
		SELECT $1, 'old' || n, '', $2, $2::timestamptz + interval '1 day' FROM generate_series(1, 20000) n`, s.StoreID(), w.Clock.Now())
	if err != nil {
		t.Fatal(err)
	}
	w.Skip(time.Minute)
	cart := s.NewCart(s.NewShopper("ريم"))
	s.Agree(cart)
	assert.Equal(t, "posts kept, with the other store's", worldtest.Rows(w, "opt_ins"), 20_001)
	assert.Equal(t, "totals kept", worldtest.Rows(w, "prompt_totals"), 2)
	assert.Equal(t, "events made", worldtest.Rows(w, "event_log WHERE type ^@ 'consent.'")+worldtest.Rows(w, "throttles"), 0)
	s.Abandon(cart)
	w.Settle()
	assert.Equal(t, "the newest post's cart", s.View(cart).State, "scheduled")
}
