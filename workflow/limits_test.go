package workflow_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func (f fixture) wantSMSCount(want int) {
	f.t.Helper()
	f.w.Settle()
	if got := f.SMS.Count(); got != want {
		f.t.Fatalf("%d SMS went out, want %d", got, want)
	}
}

func TestCrawlersCartIsSuppressedAndMarked(t *testing.T) {
	f := setUp(t, oneStep(""))
	crawler := fakesalla.Shopper{Name: "John Smith", Email: "johnsmith001@storebotmail.joonix.net"}
	f.Grant(crawler)
	cart := f.abandonAs(crawler)
	f.wantSilence(cart)
	f.wantState(cart, "suppressed excluded")
	history := f.View(cart).History
	if facts := string(history[len(history)-1].Facts); !strings.Contains(facts, `"crawler":true`) {
		t.Errorf("reports could not leave it out: %s", facts)
	}
}

func TestDailyCapHoldsAcrossProcessesUntilTheStoresNextDay(t *testing.T) {
	f := setUp(t, oneStep(`"daily_cap": 3, "quiet_hours": [{"from": "00:00", "to": "02:00"}]`))
	f.w.AddProcess()
	other := storeIn(t, f.w, oneStep(`"daily_cap": 3`))
	carts := f.abandonMany(8)
	other.abandonMany(2)
	f.w.Pass(15*time.Hour + 50*time.Minute) // to 01:50 in Riyadh, where it is already Tuesday
	f.wantSMSCount(3)
	other.wantSMSCount(2)
	if !slices.ContainsFunc(carts, func(c fakesalla.Cart) bool { return f.View(c).Messages[0].Reason == "daily_cap" }) {
		t.Error("no message says why it waits")
	}
	f.w.Pass(20 * time.Minute)
	f.wantSMSCount(6)
	f.w.Pass(day)
	for _, cart := range carts {
		f.wantSteps(cart, 1)
	}
}

func TestDailyCapCountsDoubtButNotFailure(t *testing.T) {
	f := setUp(t, worldtest.Policy(`"daily_cap": 2, `+couponSteps(tenPercent, "1h")))
	failed := f.abandon()
	f.scriptSMS(failed, badNumber)
	f.w.Skip(time.Hour)
	doubtful := f.abandon()
	f.scriptSMS(doubtful, lost)
	f.w.Skip(time.Hour)
	last := f.abandon()
	f.w.Skip(time.Hour)
	f.wantMessages(failed, "1 sms failed", "1 email sent")
	f.wantMessages(doubtful, "1 sms unknown")
	f.wantMessages(last, "1 sms pending")
	f.wantCouponRequests(2)

	f.Publish(oneCouponStep())
	f.wantSteps(last, 1)
}

func TestReminderDueOnAQuietDayWaitsForTheNextOpening(t *testing.T) {
	t.Parallel()
	friday := time.Date(2027, time.January, 8, 14, 13, 0, 0, time.UTC) // 17:13 in Riyadh
	f := storeIn(t, worldtest.NewAt(t, friday), oneStep(`"quiet_hours": [{"from": "21:00", "to": "09:00"}, {"days": ["fri"]}]`))
	cart := f.abandon()
	opening := time.Date(2027, time.January, 9, 6, 0, 0, 0, time.UTC)
	f.w.Pass(opening.Sub(f.w.Clock.Now()) - 2*time.Minute)
	f.wantSteps(cart)
	f.w.Pass(3 * time.Minute)
	f.wantSteps(cart, 1)
}
