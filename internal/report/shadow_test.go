package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func TestTheShadowReportSaysWhatWouldHaveHappened(t *testing.T) {
	w := worldtest.New(t)
	s := w.OpenStore("متجر")
	s.Install()
	s.Connect(s.SMS)
	s.Publish(worldtest.Policy(`"backfill": "24h"`, "1h", "2h"))
	setPrices(s)
	carts := abandon(s, 4)
	byEmail(s)
	for _, total := range []string{"30", "40"} {
		carts = append(carts, s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("no consent"), Total: total}))
	}
	w.Skip(time.Minute)
	buy(s, carts[0], "10")
	carts[1].Status = shop.CartPurchased
	s.PutCart(carts[1]) // and no event says so
	w.Pass(3 * time.Hour)
	buy(s, carts[2], "200")
	buy(s, carts[4], "30")

	got := get[report.ShadowReport](s, "/reports/shadow")
	assert.Equal(t, "carts", []string{tally(got.Carts), tally(got.Bought), tally(got.StillOpen), tally(got.NotBought)},
		[]string{"2: 499.00 SAR", "1: 200.00 SAR", "1: 249.50 SAR", "0: "})
	assert.Equal(t, "messages", []any{got.Messages.Count, len(got.Messages.Parts), sums(got.Messages.Cost.Total)}, []any{4, 2, "0.80 SAR"})
	for _, cart := range got.Latest {
		assert.Equal(t, "to whom", cart.Customer, map[bool]shop.CustomerID{true: carts[2].Shopper.ID, false: carts[3].Shopper.ID}[cart.Bought])
	}
	assert.Equal(t, "stopped",
		got.Stopped, []report.StoppedMessages{{Reason: "ordered", Count: 1}, {Reason: "purchased", Count: 1, AtGate: 1}})
	assert.Equal(t, "out of reach",
		[]string{tally(got.OutOfReach[0].Carts), tally(got.OutOfReach[0].NotBought), tally(got.OutOfReach[1].Carts)},
		[]string{"2: 70.00 SAR", "1: 40.00 SAR", "1: 249.50 SAR"})
	assert.Equal(t, "sent", []int{s.SMS.Count(), summary(s).Harm.Messages}, []int{0, 0})

	assert.Equal(t, "the bought cart at its own value", tally(got.BoughtCarts), "1: 249.50 SAR")

	abandon(s, 1)
	w.Pass(90 * time.Minute)
	s.Patch(`{"mode": "live"}`)
	w.Pass(time.Hour)
	got = get[report.ShadowReport](s, "/reports/shadow")
	assert.Equal(t, "after going live", []int{got.Carts.Count, got.BoughtCarts.Count, got.StillOpen.Count, got.RemindedLater.Count},
		[]int{3, 1, 1, 1})

	w.Skip(8 * day)
	assert.Equal(t, "a week later", tally(get[report.ShadowReport](s, "/reports/shadow").NotBought), "1: 249.50 SAR")
}

func TestTheShadowReportPricesEachPersonsOwnVariant(t *testing.T) {
	const people = 20
	sms := func(text string) string {
		return `"steps": [{"after": "1h", "messages": [{"channel": "sms", "text": {"ar": "` + text + ` {{cart_link}} {{unsubscribe_link}}"}}]}]`
	}
	w, s := liveStore(t, sms("a")+", "+variant("long", worldtest.Policy(sms(strings.Repeat("a", 170)))))
	s.Patch(`{"mode": "shadow"}`)
	setPrices(s)
	abandon(s, people)
	w.Skip(time.Hour)
	// One segment each would be 2.00, and two each 4.00.
	got := get[report.ShadowReport](s, "/reports/shadow").Messages
	if got.Count != people || sums(got.Cost.Total) <= "2.00 SAR" || sums(got.Cost.Total) >= "4.00 SAR" {
		t.Errorf("got %d messages for %s", got.Count, sums(got.Cost.Total))
	}
}
