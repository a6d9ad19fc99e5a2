package report_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func guarded(c *app.Config) {
	c.GuardWindow, c.GuardMessages, c.GuardEvents = day, 6, 2
	c.GuardStalePercent, c.GuardUnknownPercent, c.GuardOptOutPercent, c.GuardComplaintPercent = 25, 25, 50, 25
}

// remind sends some reminders, of which the first few do one kind of harm.
func remind(s *world.Store, kind alert.Kind, messages, harmful int) {
	var carts []fakesalla.Cart
	for i := range messages {
		if kind == alert.GuardComplaints {
			carts = append(carts, byEmail(s))
			continue
		}
		if carts = append(carts, abandon(s, 1)...); kind == alert.GuardUnknown && i < harmful {
			s.SMS.Script(shop.Address(carts[i].Shopper.Phone), fakeproviders.Behaviour{Reply: fakeproviders.LoseAndDrop})
		}
	}
	s.World.Skip(time.Hour)
	for _, cart := range carts[:harmful] {
		switch kind {
		case alert.GuardStale:
			place(s, fakesalla.Order{Shopper: cart.Shopper, PlacedAt: cart.UpdatedAt.Add(time.Minute)})
		case alert.GuardOptOuts:
			s.Revoke(cart.Shopper)
		case alert.GuardComplaints:
			s.CallBack(shop.Email, s.Email.Receipt(s.Received(cart.Shopper)[0], fakeproviders.Complained))
		}
	}
	s.World.Settle()
}

func paused(s *world.Store) bool { return get[struct{ Paused bool }](s, "").Paused }

// awaitPause lets the guard's rounds go by until it has paused a store.
func awaitPause(s *world.Store) {
	s.World.Await("the guard", func() bool {
		s.World.Clock.Skip(15 * time.Second)
		return paused(s)
	})
}

func TestStaleMessagesAndUnknownOutcomesPauseTheStoreAndSayWhy(t *testing.T) {
	w := worldtest.New(t, guarded)
	for _, kind := range []alert.Kind{alert.GuardStale, alert.GuardUnknown} {
		s := w.LiveStore(string(kind), worldtest.Policy("", "1h"))
		remind(s, kind, 6, 2)
		awaitPause(s)
		assert.Equal(t, "alerts", s.Alerts(), []string{string(kind)})
		if alerts := w.Must(http.MethodGet, s.Path("/alerts"), "").Body; !strings.Contains(alerts, "in 6 messages is") {
			t.Errorf("%s: got %s", kind, alerts)
		}
	}
}

func TestTheGuardSparesSmallNumbersAndStartsAfreshAfterAResumption(t *testing.T) {
	w := worldtest.New(t, guarded)
	store := func(messages, stale int) *world.Store {
		s := w.LiveStore("متجر", worldtest.Policy("", "1h"))
		remind(s, alert.GuardStale, messages, stale)
		return s
	}
	harmedLongAgo := store(5, 5)
	w.Skip(day)
	remind(harmedLongAgo, alert.GuardStale, 1, 1)
	spared := map[string]*world.Store{
		"few messages": store(5, 5), "few events": store(6, 1), "at the limit": store(8, 2), "long ago": harmedLongAgo,
	}
	s := store(6, 6)
	awaitPause(s)

	waiting := abandon(s, 1)[0]
	w.Skip(2 * time.Hour)
	assert.Equal(t, "a cart during the pause", []any{s.View(waiting).State, len(s.Received(waiting.Shopper))}, []any{"scheduled", 0})
	s.Patch(`{"paused": false}`)
	w.Settle()
	assert.Equal(t, "after resuming", []int{len(s.Alerts()), len(s.Received(waiting.Shopper))}, []int{0, 1})

	awaitPause(store(6, 6)) // so the guard has been round again
	spared["resumed"] = s
	for name, s := range spared {
		assert.Equal(t, name, paused(s), false)
	}
}
