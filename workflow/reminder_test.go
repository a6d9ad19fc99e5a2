package workflow_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestEachStepGoesOnceAndOnTime(t *testing.T) {
	f := setUp(t, twoSteps(""))
	cart := f.abandon()
	f.w.Pass(58 * time.Minute)
	f.wantState(cart, "scheduled")
	f.wantSteps(cart)

	f.w.Pass(22 * time.Hour)
	f.wantSteps(cart, 1)
	f.w.Pass(2 * time.Hour)
	f.wantSteps(cart, 1, 2)
	f.wantState(cart, "dispatched")

	back := f.w.Fetch(http.MethodGet, f.w.CartLink(f.Received(cart.Shopper)[0]), "", "")
	if got := back.Header.Get("Location"); got != cart.CheckoutURL {
		t.Errorf("the link leads to %q, want %q", got, cart.CheckoutURL)
	}
	f.w.Pass(7 * day)
	f.wantState(cart, "expired too_old")
	f.wantSteps(cart, 1, 2)
}

func TestHistoryExplainsEachChange(t *testing.T) {
	f := setUp(t, oneStep(""))
	cart := f.abandon()
	f.w.Pass(2 * time.Hour)
	f.w.Deliver(f.CartPurchased(cart))
	f.wantState(cart, "converted purchased")

	type entry struct {
		To, Reason, Actor, Trigger string
		Version, Read              int
	}
	brief := func(c world.ChangeView) entry {
		return entry{c.To, c.Reason, c.Actor, c.Trigger, c.PolicyVersion, c.Read}
	}
	view := f.View(cart)
	if diff := cmp.Diff([]entry{
		{"observed", "first_seen", "store", "abandoned.cart", 2, 0},
		{"verified_abandoned", "read_active", "awda", "verification", 2, 1},
		{"eligible", "step_allowed", "awda", "verification", 2, 1},
		{"scheduled", "enqueued", "awda", "verification", 2, 1},
		{"dispatched", "accepted", "provider", "reply", 2, 2},
		{"converted", "purchased", "store", "abandoned.cart.purchased", 2, 2},
		{"pending", "", "awda", "verification", 2, 1},
		{"sending", "", "awda", "gate", 2, 2},
		{"sent", "", "provider", "reply", 2, 2},
	}, sliceutil.Map(slices.Concat(view.History, view.Messages[0].History), brief)); diff != "" {
		t.Errorf("history (-want +got):\n%s", diff)
	}

	var permit struct {
		Decision struct{ Verdict string }
		Facts    struct{ Consented []string }
		Arm      struct {
			Arm     string
			Rollout int `json:"rollout_percent"`
		}
	}
	grounds := view.Messages[0].History[1].Facts
	if err := json.Unmarshal(grounds, &permit); err != nil {
		t.Fatal(err)
	}
	if permit.Decision.Verdict != "send" || !slices.Contains(permit.Facts.Consented, "sms") ||
		permit.Arm.Arm != "reminded" || permit.Arm.Rollout != 100 {
		t.Errorf("the permit's grounds are %s", grounds)
	}
	reads, snapshots := f.count(`SELECT count(*) FROM cart_reads`), f.count(`SELECT count(snapshot) FROM cart_reads`)
	if reads != 2 || snapshots != 1 {
		t.Errorf("%d reads hold %d snapshots, want 2 and 1: a repeat needs only its time", reads, snapshots)
	}
	assert.Equal(t, "rows of history that share a transaction",
		f.count(`SELECT count(*) - count(DISTINCT tx::text) FROM cart_history`), 0)
}

func TestDefaultPolicySendsThreeRemindersByDay(t *testing.T) {
	f := setUp(t, "")
	cart := f.abandon()
	f.w.Pass(5 * day)
	f.wantMessages(cart, "1 sms sent", "2 sms sent", "3 sms sent")
	for _, message := range f.Received(cart.Shopper) {
		if !strings.Contains(message.Text, "Oud House") || strings.Contains(message.Text, "{{") {
			t.Errorf("the text does not name the store, or shows a placeholder: %q", message.Text)
		}
	}
}

func TestShopperWithoutPhoneGetsEmail(t *testing.T) {
	f := setUp(t, oneStep(""))
	shopper := f.Consenting("Eve\r\nBcc: spy@example.com {{cart_link}}")
	shopper.Phone = ""
	cart := f.abandonAs(shopper)
	f.w.Pass(2 * time.Hour)
	f.wantMessages(cart, "1 email sent")
	mail := f.Received(shopper)[0]
	if mail.Headers.Get("Bcc") != "" || strings.Count(mail.Text, "/c/") != 1 || f.Email.Count() != 1 {
		t.Errorf("the name did not stay text: %v\n%s", mail.Headers, mail.Text)
	}
}

func TestBurstOfUpdatesCostsOneRead(t *testing.T) {
	f := setUp(t, oneStep(`"settle": "15m"`))
	cart := f.abandon()
	for range 10 {
		cart = f.touch(cart)
	}
	f.w.Pass(10 * time.Minute)
	f.wantState(cart, "scheduled")
	for range 10 {
		cart = f.touch(cart)
	}
	f.w.Pass(58 * time.Minute)
	if reads := len(f.Reads(cart.ID)); reads != 1 {
		t.Errorf("%d reads, want 1", reads)
	}
	f.wantSteps(cart) // each update put the step off
	f.w.Pass(5 * time.Minute)
	f.wantMessages(cart, "1 sms sent")
}

func TestActivityKnownOnlyToTheGatePostpones(t *testing.T) {
	f := setUp(t, oneStep(""))
	cart := f.abandon()
	f.w.Skip(30 * time.Minute)
	cart.UpdatedAt = f.w.Clock.Now()
	f.PutCart(cart)
	f.w.Pass(55 * time.Minute)
	f.wantSteps(cart)
	f.w.Pass(10 * time.Minute)
	f.wantSteps(cart, 1)
}

func TestReadOvertakenByActivityIsRepeated(t *testing.T) {
	f := setUp(t, oneStep(`"min_cart_value": {"SAR": "50"}`))
	await, release := f.pauseAt(fakesalla.CartDetails)
	cart := f.Abandon(fakesalla.Cart{Shopper: f.Consenting("Sara"), Total: "20"})
	await()
	cart.Total = "80"
	cart = f.touch(cart)
	f.w.Await("the update to be applied", func() bool { return f.count(`SELECT count(*) FROM inbox_queue`) == 0 })
	release()
	f.wantState(cart, "scheduled")
}

// Field case: delayed scheduler runs pile up.
func TestOnlyTheLatestOverdueStepFollowsAnOutage(t *testing.T) {
	f := setUp(t, twoSteps(""))
	cart := f.abandon()
	f.w.StopProcesses()
	f.w.Clock.Skip(30 * time.Hour)
	f.w.AddProcess()
	f.w.Pass(2 * day)
	f.wantSteps(cart, 2)
	if skipped := f.View(cart).Messages[0]; skipped.Step != 1 || skipped.Status != "cancelled" || skipped.Reason == "" {
		t.Errorf("the skipped step is recorded as %+v", skipped)
	}
}

func TestStoresShareNothing(t *testing.T) {
	first := setUp(t, oneStep(`"min_gap": "24h"`))
	second, third := storeIn(t, first.w, oneStep(`"min_gap": "24h"`)), storeIn(t, first.w, oneStep(""))
	cart := first.abandon()
	second.Grant(cart.Shopper)
	second.Abandon(cart) // the same cart id and the same shopper
	third.Abandon(cart)
	first.w.Deliver(first.CartPurchased(cart))
	first.Revoke(cart.Shopper)
	first.w.Pass(2 * time.Hour)
	first.wantSteps(cart)
	second.wantSteps(cart, 1)
	third.wantState(cart, "suppressed no_consent")
}

func TestSlowStoreAndSlowProviderHoldUpNoOther(t *testing.T) {
	slowStore := setUp(t, oneStep(""), worldtest.FullPool)
	w := slowStore.w
	slowSMS, healthy := storeIn(t, w, oneStep("")), storeIn(t, w, oneStep(""))
	const backlog = 210 // more than one lane takes at once
	slowStore.abandonMany(backlog)
	slowSMS.abandonMany(backlog)
	w.Skip(time.Minute)
	byMail := slowSMS.Consenting("Huda")
	byMail.Phone = ""
	slowSMS.abandonAs(byMail)
	healthy.abandon()

	hang := make(chan struct{})
	defer close(hang)
	var reads, sends atomic.Int64
	slowStore.OnCall(func(fakesalla.Call) *fakesalla.Fault { reads.Add(1); <-hang; return nil })
	slowSMS.SMS.OnAttempt(func(fakeproviders.Attempt) fakeproviders.Behaviour {
		sends.Add(1)
		<-hang
		return fakeproviders.Behaviour{}
	})
	w.Clock.Skip(time.Hour)
	w.Await("the others' reminders", func() bool {
		return reads.Load() > 0 && sends.Load() > 0 && healthy.SMS.Count() == 1 && slowSMS.Email.Count() == 1
	})
	if reads.Load() >= backlog || sends.Load() >= backlog {
		t.Errorf("%d reads and %d sends are in flight for one store; they should be capped", reads.Load(), sends.Load())
	}
}

func TestEventsBeforeAuthorizeWaitForTheirStore(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	f := fixture{Store: w.OpenStore("Oud House"), t: t, w: w}
	authorize := f.Authorized()
	w.Clock.Skip(time.Minute)
	left, bought := f.Abandon(fakesalla.Cart{Shopper: f.NewShopper("Sara")}), f.Abandon(fakesalla.Cart{Shopper: f.NewShopper("Huda")})
	w.Deliver(f.CartPurchased(bought))
	w.Pass(10 * time.Minute)
	f.wantState(left, "")

	w.Deliver(authorize)
	f.wantState(left, "observed")
	f.wantState(bought, "converted purchased")
}
