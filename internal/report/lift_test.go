package report_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestLiftComparesPeopleAsDrawnOverClosedWindows(t *testing.T) {
	const people = 100
	w, s := liveStore(t, "", "1h")
	abandon(s, 3) // drawn while there was no holdout
	w.Settle()
	w.Must(http.MethodPut, s.Path("/holdout"), `{"percent": 50}`)
	setPrices(s)
	carts := abandon(s, people)
	w.Skip(time.Minute)
	var reminded, heldOut []fakesalla.Cart
	for _, cart := range carts {
		if s.View(cart).Arm == "holdout" {
			heldOut = append(heldOut, cart)
		} else {
			reminded = append(reminded, cart)
		}
	}
	buy(s, reminded[0], "100") // before any message, and it counts all the same
	w.Skip(time.Hour)
	w.Skip(time.Hour)
	buyers := len(reminded) * 2 / 3 // a clear gain, however the draw has divided people
	for _, cart := range append(reminded[1:buyers:buyers], heldOut[0]) {
		buy(s, cart, "100")
	}
	place(s, fakesalla.Order{Shopper: heldOut[1].Shopper, Status: "canceled"})
	s.Abandon(fakesalla.Cart{Shopper: heldOut[2].Shopper}) // the same person again

	early := summary(s).Lift
	assert.Equal(t, "while the windows are open", []any{early.Verdict, early.StillOpen, early.DaysNeeded > 7},
		[]any{report.NotEnoughData, people + 3, true})

	w.Skip(3 * day)
	place(s, fakesalla.Order{Shopper: heldOut[0].Shopper, Total: "50"}) // a second order, of no cart
	w.Skip(5 * day)
	buy(s, heldOut[3], "900") // after the window
	abandon(s, 2)

	got := summary(s).Lift
	assert.Equal(t, "people",
		[]int{got.Reminded.People, got.Holdout.People, got.StillOpen, got.Uncompared}, []int{len(reminded), len(heldOut), 2, 3})
	assert.Equal(t, "orders", []int{got.Reminded.Orders, got.Holdout.Orders}, []int{buyers, 2})
	assert.Equal(t, "the holdout's revenue", sums(got.Holdout.NetRevenue), "150.00 SAR")
	extra := float64(buyers) - 2*float64(len(reminded))/float64(len(heldOut))
	e := got.ExtraOrders
	if got.Verdict != report.Gain || e.Estimate < extra-0.001 || e.Estimate > extra+0.001 || e.Low >= extra || e.High <= extra {
		t.Errorf("want a gain of %.3f orders, got %+v", extra, got)
	}
	if len(got.ExtraNetRevenue) != 1 || !strings.HasPrefix(sums(got.Reminded.NetRevenue), strconv.Itoa(buyers-1)) {
		t.Errorf("want revenue less the messages' cost, got %+v", got)
	}

	running := *got.Running
	assert.Equal(t, "the running lift's groups", []report.GroupFigures{running.Reminded, running.Holdout},
		[]report.GroupFigures{got.Reminded, got.Holdout})
	assert.Equal(t, "its estimate, and whether its interval is wider",
		[]any{running.ExtraOrders.Estimate, running.ExtraOrders.Low < e.Low, running.Uncompared}, []any{e.Estimate, true, 0})
	otherDays := get[report.Summary](s, "/reports/summary?window=1h&from="+w.Clock.Now().Format(time.DateOnly)).Lift
	assert.Equal(t, "with other days and another window", []any{otherDays.Estimated(), otherDays.Verdict, otherDays.Running.ExtraOrders},
		[]any{false, report.Gain, running.ExtraOrders})

	setHoldout := func(percent string) report.Lift {
		w.Must(http.MethodPut, s.Path("/holdout"), `{"percent": `+percent+`}`)
		w.Skip(time.Minute)
		return summary(s).Lift
	}
	assert.Equal(t, "after resizing", setHoldout("20").Running.Since, running.Since)
	ended := setHoldout("0")
	assert.Equal(t, "once it has ended", []any{ended.Verdict, ended.Running.EndedAt.IsZero(), ended.SuggestedHoldout, len(ended.Offer.Sizes)},
		[]any{report.Gain, false, ended.Offer.Percent, 4})
	anew := setHoldout("10")
	assert.Equal(t, "a new holdout", []any{anew.Verdict, anew.Running.Holdout.People, anew.DaysNeeded},
		[]any{report.NotEnoughData, 0, anew.Offer.Sizes[0].Days})
}

func TestAVariantIsStableForAPersonAndIsJudgedOnEveryoneDrawn(t *testing.T) {
	const people = 100
	byEmailOnly := worldtest.Policy(`"steps": [{"after": "2h", "messages": [
		{"channel": "email", "subject": {"en": "B"}, "text": {"en": "[variant] {{cart_link}} {{unsubscribe_link}}"}}]}]`)
	w, s := liveStore(t, variant("by email", byEmailOnly), "1h")
	withResend(s)
	carts := abandon(s, 10)
	w.Pass(3 * time.Hour)
	for _, cart := range carts {
		s.Abandon(fakesalla.Cart{Shopper: cart.Shopper})
	}
	for len(carts) < people { // the variant cannot reach these
		shopper := s.NewShopper("سارة")
		shopper.Email = ""
		s.Grant(shopper)
		carts = append(carts, s.Abandon(fakesalla.Cart{Shopper: shopper}))
	}
	w.Skip(time.Hour)
	w.Skip(time.Hour)
	w.Skip(time.Hour)
	control := 0
	for i, cart := range carts {
		received := s.Received(cart.Shopper)
		if i < 10 && (len(received) != 2 || received[0].To != received[1].To ||
			(received[0].Subject == "B") != strings.Contains(received[1].Text, "[variant]")) {
			t.Fatalf("one person got %+v", received)
		}
		if len(received) > 0 && received[0].Subject == "" {
			control++
			buy(s, cart, "100")
		}
	}
	type list struct{ Tests []report.ABTest }
	running := get[list](s, "/reports/tests").Tests[0]
	assert.Equal(t, "at first", []any{running.Verdict, running.StillOpen, running.DaysNeeded > 0}, []any{report.NotEnoughData, people, true})

	s.Publish(worldtest.Policy("", "1h"))
	abandon(s, 1)
	w.Skip(8 * day)
	ended := get[list](s, "/reports/tests").Tests[0]
	a, b := ended.Variants[0], ended.Variants[1]
	assert.Equal(t, "the verdict", []any{ended.Verdict, ended.Winner, ended.EndedAt.IsZero()}, []any{report.Won, "control", false})
	assert.Equal(t, "people and orders", []int{a.People, a.Orders, b.People, b.Orders}, []int{control, control, people - control, 0})
	assert.Equal(t, "the variant's lead", []any{b.ExtraOrders.Estimate, b.ExtraNetRevenue[0].Estimate}, []any{-100.0, "-10000.00"})
}
