package app_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// planEvent builds an event of a minute of the day before the world began.
func planEvent(s *world.Store, name string, minute int) fakesalla.Webhook {
	at := worldtest.Monday.Add(-24*time.Hour + time.Duration(minute)*time.Minute)
	return s.At(at).Event("app."+name, json.RawMessage(`{"subscription_id": 1, "item_type": "plan"}`))
}

func holdOf(s *world.Store) string {
	s.World.Settle()
	return worldtest.Get[struct{ Hold string }](s, "").Hold
}

func TestLapsedPlanHoldsSendingUntilItIsRenewedOrLifted(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("Ours", worldtest.Policy("", "0s"))
	w.Deliver(planEvent(s, "subscription.expired", 10))
	held := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("سارة")})
	bought := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("هند")})
	w.Deliver(planEvent(s, "subscription.started", 0), s.CartPurchased(bought))
	w.Pass(time.Hour)
	assert.Equal(t, "while it has lapsed",
		[]string{holdOf(s), s.View(held).State, s.View(bought).State}, []string{"plan", "scheduled", "converted"})
	assert.Equal(t, "messages", s.SMS.Count(), 0)
	assert.Equal(t, "alerts", s.Alerts(), []string{"plan_lapsed"})

	w.Deliver(planEvent(s, "subscription.renewed", 20), planEvent(s, "subscription.canceled", 15),
		s.Event("app.subscription.expired", json.RawMessage(`{"item_type": "addon"}`)))
	w.Pass(time.Hour)
	assert.Equal(t, "once renewed", holdOf(s), "")
	assert.Equal(t, "messages then", s.SMS.Count(), 1)
	assert.Equal(t, "alerts then", s.Alerts(), []string{})

	w.Deliver(planEvent(s, "subscription.expired", 40))
	assert.Equal(t, "lapsed again", holdOf(s), "plan")
	w.Must(http.MethodDelete, s.Path("/holds/plan"), "")
	w.Deliver(planEvent(s, "subscription.canceled", 30))
	assert.Equal(t, "lifted, with an older lapse arriving late", holdOf(s), "")
	w.Deliver(planEvent(s, "subscription.expired", 50))
	assert.Equal(t, "a newer lapse", holdOf(s), "plan")
}

func TestPlanIsJudgedByItsEventsTimesInAnyOrder(t *testing.T) {
	w := worldtest.New(t)
	for story, want := range map[string]string{
		"trial.started trial.expired":                                    "plan",
		"trial.started trial.canceled subscription.started":              "",
		"trial.started subscription.started trial.expired":               "",
		"trial.started subscription.started subscription.expired":        "plan",
		"subscription.started subscription.canceled trial.started":       "",
		"subscription.expired subscription.renewed trial.canceled":       "",
		"subscription.started subscription.renewed subscription.expired": "plan",
	} {
		names := strings.Fields(story)
		for first := range names {
			s := w.OpenStore("Ours")
			s.Install()
			for i := range names {
				minute := (first + len(names) - i) % len(names)
				w.Deliver(planEvent(s, names[minute], minute))
			}
			assert.Equal(t, story+", beginning with "+names[first], holdOf(s), want)
		}
	}
}

func TestLostInstallAlertsTheHostAndAsksTheMerchantToReinstall(t *testing.T) {
	w := worldtest.New(t)
	mail := w.UseMailServer()
	forgotten, visited := w.OpenStore("Forgotten"), w.OpenStore("Visited")
	lost := func() int {
		return worldtest.Rows(w, "alerts WHERE store_id = '' AND kind = 'install_lost' AND resolved_at IS NULL")
	}
	forgotten.Abandon(fakesalla.Cart{Shopper: forgotten.NewShopper("سارة")})
	w.Skip(time.Hour)
	w.Await("the alert", func() bool { return lost() == 1 })
	w.Skip(4 * 24 * time.Hour)

	kept := visited.Abandon(fakesalla.Cart{Shopper: visited.NewShopper("هند")})
	page := w.Fetch(http.MethodGet, w.URL()+"/?lang=en&token="+visited.DashboardToken("1"), "", "")
	assert.Equal(t, "the merchant is asked to reinstall", strings.Contains(page.Body, "<h1>Reinstall Awda</h1>"), true)
	assert.Equal(t, "alerts after the visit", lost(), 2)
	fleet := w.SignIn(w.Config.AdminToken, "en").Get("/fleet").Body
	assert.Equal(t, "the host's page names the store", strings.Contains(fleet, string(forgotten.StoreID())), true)

	w.Skip(3*24*time.Hour + time.Hour)
	w.Await("the first store's alert to end", func() bool { return lost() == 1 })
	assert.Equal(t, "events and bodies left", []int{worldtest.Rows(w, "inbox_queue"), worldtest.Rows(w, "inbox_events")}, []int{1, 1})
	assert.Equal(t, "letters to the host", len(mail.Received(world.HostEmail)), 2)

	visited.Install()
	w.Await("the second store's alert to end", func() bool { return lost() == 0 })
	w.Settle()
	assert.Equal(t, "the cart that waited is known", visited.View(kept).State != "", true)
}
