package overview_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/report/overview"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

type storeOverview struct {
	Waiting     cartview.WaitingTotals
	Reach       overview.Reach
	Recovered   []shop.Money
	NotReminded []report.ReasonTally `json:"not_reminded"`
}

func read(s *world.Store) storeOverview {
	s.World.Settle()
	return worldtest.Get[storeOverview](s, "/overview")
}

func abandon(s *world.Store) fakesalla.Cart {
	return s.Abandon(fakesalla.Cart{Shopper: s.Consenting("سارة"), Total: "450"})
}

func TestRevenueIsTheOrdersThatStandAndReasonsAreOfUnremindedCarts(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("متجر", worldtest.Policy("", "1h", "24h"))
	s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("too long ago")})
	w.Skip(31 * 24 * time.Hour)
	kept, cancelled, optedOut, erased := abandon(s), abandon(s), abandon(s), abandon(s)
	s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("no consent")})
	w.Pass(2 * time.Hour)
	order := s.PutOrder(fakesalla.Order{Shopper: cancelled.Shopper, Total: "103.50", Status: "payment_pending", PendingPayment: true})
	w.Deliver(s.OrderCreated(order))
	assert.Equal(t, "an unpaid order", read(s).Recovered, []shop.Money{})

	w.Skip(time.Minute)
	order.Status = "canceled"
	w.Deliver(s.OrderStatusUpdated(s.PutOrder(order)), s.OrderCreated(s.PutOrder(fakesalla.Order{Shopper: kept.Shopper, Total: "80"})))
	s.Revoke(optedOut.Shopper)
	w.Must(http.MethodPost, s.Path("/shoppers/erase"), fmt.Sprintf(`{"address": %q}`, erased.Shopper.Phone))
	s.Abandon(erased)
	got := read(s)
	assert.Equal(t, "revenue", got.Recovered, []shop.Money{{Amount: "80.00", Currency: "SAR"}})
	if len(got.NotReminded) != 1 || got.NotReminded[0].Reason != "no_consent" || got.NotReminded[0].Count != 1 {
		t.Errorf("the reasons are %v", got.NotReminded)
	}
}

func TestCappedIsTheCartsThatWaitForTheNextDay(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("متجر", worldtest.Policy(`"daily_cap": 2`, "1h", "72h"))
	for range 3 {
		abandon(s)
	}
	assert.Equal(t, "before the cap is reached", read(s).Waiting, cartview.WaitingTotals{Reminders: 3})
	w.Pass(2 * time.Hour)
	assert.Equal(t, "at the cap", read(s).Waiting, cartview.WaitingTotals{Reminders: 3, Capped: 1})
	w.Pass(24 * time.Hour)
	assert.Equal(t, "on the next day", read(s).Waiting, cartview.WaitingTotals{Reminders: 3})
}

func TestWaitingIsTheCartsWithAStepToCome(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("متجر", worldtest.Policy(`"settle": "10m"`, "1h", "3h"))
	abandon(s)
	for _, moment := range []string{"before it is read", "before its first step", "between its steps"} {
		assert.Equal(t, moment, read(s).Waiting, cartview.WaitingTotals{Reminders: 1})
		w.Pass(45 * time.Minute)
	}
	w.Pass(time.Hour)
	assert.Equal(t, "after its last", read(s).Waiting, cartview.WaitingTotals{})

	s.Patch(`{"mode": "shadow"}`)
	abandon(s)
	for _, moment := range []string{"before it is read", "before its first step", "between its steps"} {
		assert.Equal(t, "in shadow, "+moment, read(s).Waiting, cartview.WaitingTotals{Withheld: 1})
		w.Pass(45 * time.Minute)
	}
}

func TestAStoreSaysWhatShareItReachesAndAlertsAtNone(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("متجر", "")
	host := w.SignIn(w.Config.AdminToken, "en")
	want := func(percent int, obstacle overview.Obstacle, sentence string) {
		t.Helper()
		reach := read(s).Reach
		assert.Equal(t, sentence, []any{reach.RemindedPercent, reach.Obstacle}, []any{percent, obstacle})
		unable := []overview.Obstacle{overview.NoChannel, overview.NoTemplate, overview.NoRollout, overview.AllHeldOut}
		assert.Equal(t, "an alert with "+sentence, slices.Contains(s.Alerts(), "nobody_reachable"), slices.Contains(unable, obstacle))
		for _, page := range []string{"", "/setup"} {
			if body := strings.NewReplacer("\u2068", "", "\u2069", "").Replace(host.Get(s.Page(page)).Body); !strings.Contains(body, sentence) {
				t.Errorf("the page %q lacks %q", page, sentence)
			}
		}
	}
	want(100, "", "will go to 100% of the shoppers who can be reached")
	s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("no consent")})
	w.Pass(20 * time.Minute)
	want(0, "", "none of the latest carts can be reached")
	abandon(s)
	w.Pass(time.Hour)
	want(50, "", "about 50% of carts")

	w.Must(http.MethodPut, s.Path("/holdout"), `{"percent": 100}`)
	want(0, overview.AllHeldOut, "every shopper is in the holdout")
	w.Must(http.MethodPut, s.Path("/holdout"), `{"percent": 20}`)
	s.Patch(`{"rollout_percent": 0}`)
	want(0, overview.NoRollout, "set to 0% of shoppers")
	s.Patch(`{"rollout_percent": 50}`)
	want(20, "", "about 20% of carts")
	s.Patch(`{"paused": true}`)
	want(0, overview.Paused, "Sending is paused")
	s.Patch(`{"paused": false}`)

	w.Must(http.MethodDelete, s.Path("/channels/sms"), "")
	w.Must(http.MethodDelete, s.Path("/channels/email"), "")
	want(0, overview.NoChannel, "none of the channels that your reminders use is connected")
	assert.Equal(t, "carts that can be reached", read(s).Reach.Reachable, 0)
	s.Connect(s.WhatsApp)
	want(0, overview.NoTemplate, "none of its texts is approved")
	s.Patch(`{"mode": "shadow"}`)
	want(0, overview.InShadow, "In shadow mode")
	s.Patch(`{"mode": "live"}`)
	s.CallBack(shop.WhatsApp, s.WhatsApp.ApproveAll())
	want(20, "", "about 20% of carts")
	s.Publish(worldtest.Policy("", "1h"))
	want(0, overview.NoChannel, "none of the channels that your reminders use is connected")

	assert.Must(w.Pool.Exec(t.Context(), `DELETE FROM alerts`)) // as before an upgrade
	w.Skip(24 * time.Hour)
	assert.Equal(t, "alerts without a change", s.Alerts(), []string{"nobody_reachable"})
	w.Deliver(s.Uninstalled())
	w.Settle()
	assert.Equal(t, "that one after an uninstall", slices.Contains(s.Alerts(), "nobody_reachable"), false)
}
