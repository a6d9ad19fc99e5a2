package workflow_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/shop"
)

var (
	busy      = fakeproviders.Behaviour{Reply: fakeproviders.Busy}
	badNumber = fakeproviders.Behaviour{Reply: fakeproviders.BadRecipient}
)

func TestRateLimitIsRetriedThroughTheGate(t *testing.T) {
	f := setUp(t, oneStep(""))
	patient, buyer := f.abandon(), f.abandon()
	f.scriptSMS(patient, busy, busy, busy, busy)
	f.scriptSMS(buyer, busy)
	f.w.Skip(time.Hour)
	buyer.Status = shop.CartPurchased
	f.PutCart(buyer)
	f.w.Pass(time.Hour)

	f.wantMessages(patient, "1 sms sent")
	f.wantSteps(patient, 1)
	if reads := len(f.Reads(patient.ID)); reads != 6 {
		t.Errorf("%d reads, want one to verify and one for each of five tries", reads)
	}
	f.wantState(buyer, "converted purchased")
	f.wantSteps(buyer)
}

func TestEndlessRefusalsFallBack(t *testing.T) {
	f := setUp(t, twoSteps(""))
	cart := f.abandon()
	f.scriptSMS(cart, slices.Repeat([]fakeproviders.Behaviour{busy}, 8)...)
	f.w.Pass(2 * day)
	f.wantMessages(cart, "1 sms failed", "1 email sent", "2 sms sent")
	f.wantAlerts() // the second step was the probe
}

// Field case: one rejection repeats the whole batch.
func TestOneRejectionRepeatsNothing(t *testing.T) {
	f := setUp(t, twoSteps(""))
	f.w.Must(http.MethodDelete, f.Path("/channels/email"), "")
	carts := f.abandonMany(3)
	f.scriptSMS(carts[1], badNumber)
	for range 5 {
		f.w.Pass(2 * time.Hour)
		f.w.Restart()
	}
	f.wantSteps(carts[0], 1)
	f.wantSteps(carts[2], 1)
	f.wantState(carts[1], "suppressed undeliverable")
	if calls := len(f.SMS.Attempts()); calls != 3 {
		t.Errorf("%d calls to the provider, want 3", calls)
	}

	f.touch(carts[1]) // the shopper may have mended their number
	f.w.Pass(2 * time.Hour)
	f.wantMessages(carts[1], "1 sms failed", "1 sms sent")
}

func TestBadNumberFallsBackForEveryStep(t *testing.T) {
	f := setUp(t, twoSteps(""))
	cart := f.abandon()
	f.scriptSMS(cart, badNumber)
	f.w.Pass(2 * day)
	f.wantMessages(cart, "1 sms failed", "1 email sent", "2 email sent")
	f.wantSteps(cart, 1, 2)
}

func TestExpiredCredentialPausesTheChannel(t *testing.T) {
	f := setUp(t, oneStep(""))
	first := f.abandon()
	f.w.Skip(10 * time.Minute)
	rest := f.abandonMany(5)
	f.SMS.Revoke()
	f.w.Pass(70 * time.Minute)
	if calls := len(f.SMS.Attempts()) + len(f.Email.Attempts()); calls != 4 {
		t.Errorf("%d calls, want one, three probes and no fallback", calls)
	}
	if channels := f.w.Must(http.MethodGet, f.Path("/channels"), "").Body; !strings.Contains(channels, "401") {
		t.Errorf("the channels do not show why one is paused: %s", channels)
	}

	f.SMS = f.w.Providers.OpenUnifonic()
	f.Connect(f.SMS)
	for _, cart := range append(rest, first) {
		f.wantMessages(cart, "1 sms sent")
		f.wantSteps(cart, 1)
	}
}

// Field case: a timeout after the provider has accepted.
func TestTimeoutAfterAcceptanceIsSettledByLookup(t *testing.T) {
	f := setUp(t, oneStep(""), func(c *app.Config) { c.CallTimeout = 2 * time.Second })
	cart := f.abandon()
	f.scriptSMS(cart, fakeproviders.Behaviour{Reply: fakeproviders.AcceptAndHang})
	f.w.Pass(3 * time.Hour)
	f.wantMessages(cart, "1 sms sent")
	f.wantState(cart, "dispatched")
	f.wantSteps(cart, 1)
	if statuses := f.View(cart).Messages[0].History; statuses[len(statuses)-1].From != "unknown" {
		t.Errorf("the message was never unknown: %+v", statuses)
	}
}

// The same field case, with a sender that dies or stalls just after the call.
func TestSenderLostAfterTheCall(t *testing.T) {
	f := setUp(t, oneStep(""))
	cart := f.abandon()
	await, answer := f.pauseSMS(cart, fakeproviders.Accept)
	f.w.Clock.Skip(time.Hour)
	await()
	f.count(`WITH expired AS (UPDATE outbox SET lease_until = now() RETURNING 1) SELECT count(*) FROM expired`)
	f.awaitState(cart, "dispatched")
	answer()
	f.w.Pass(3 * time.Hour)
	f.wantMessages(cart, "1 sms sent")
	f.wantSteps(cart, 1)
}

func TestRefusalFromASenderThatLostItsLeaseFreesNothing(t *testing.T) {
	f := setUp(t, oneStep(""))
	cart := f.abandon()
	await, answer := f.pauseSMS(cart, fakeproviders.BadRecipient)
	f.w.Clock.Skip(time.Hour)
	await()
	f.count(`WITH expired AS (UPDATE outbox SET lease_until = now() RETURNING 1) SELECT count(*) FROM expired`)
	f.awaitState(cart, "dispatched")
	answer()
	f.w.Restart() // waits for the late report
	f.wantMessages(cart, "1 sms unknown")
}

func TestEmptyLookupProvesNothing(t *testing.T) {
	f := setUp(t, twoSteps(""))
	cart := f.abandon()
	f.scriptSMS(cart, lost)
	f.w.Pass(time.Hour + 55*time.Minute)
	f.wantState(cart, "dispatched")
	f.w.Pass(10 * time.Minute)
	f.wantState(cart, "review_required unknown_outcome")
	if f.SMS.Lookups() == 0 {
		t.Error("it was never looked up")
	}

	f.w.Skip(30 * day) // no later step, no other channel, and no expiry
	f.touch(cart)
	f.wantState(cart, "review_required unknown_outcome")
	f.wantMessages(cart, "1 sms unknown")
	f.wantSteps(cart, 1)
}

func TestLateEvidenceEndsAReview(t *testing.T) {
	f := setUp(t, oneStep(""))
	cases := []struct {
		found    fakeproviders.Status
		state    string
		messages []string
	}{
		{fakeproviders.Sent, "dispatched", []string{"1 sms sent"}},
		{fakeproviders.Delivered, "delivered", []string{"1 sms delivered"}},
		{fakeproviders.Failed, "dispatched", []string{"1 sms failed", "1 email sent"}},
	}
	carts := f.reviewed(len(cases))
	for i, c := range cases {
		f.SMS.Reveal(shop.Address(carts[i].Shopper.Phone), c.found)
	}
	f.w.Pass(2 * time.Hour)
	for i, c := range cases {
		f.wantState(carts[i], c.state)
		f.wantMessages(carts[i], c.messages...)
	}
}

// reviewed returns carts whose first SMS has an unknown outcome, past the grace period.
func (f fixture) reviewed(n int) []fakesalla.Cart {
	f.t.Helper()
	carts := f.abandonMany(n)
	for _, cart := range carts {
		f.scriptSMS(cart, lost)
	}
	f.w.Skip(time.Hour)
	f.w.Skip(time.Hour)
	for _, cart := range carts {
		f.wantState(cart, "review_required unknown_outcome")
	}
	return carts
}

func TestLookupFollowsTheAccountThatSent(t *testing.T) {
	f := setUp(t, twoSteps(""))
	cart := f.abandon()
	f.scriptSMS(cart, lost)
	f.w.Skip(time.Hour)
	replacement := f.w.Providers.OpenUnifonic()
	f.Connect(replacement)
	f.w.Restart()
	f.SMS.Reveal(shop.Address(cart.Shopper.Phone), fakeproviders.Sent)
	f.w.Pass(2 * day)
	f.wantMessages(cart, "1 sms sent", "2 sms sent")
	if f.SMS.Count() != 1 || replacement.Count() != 1 || replacement.Lookups() != 0 {
		t.Errorf("the old account sent %d; the new one sent %d and had %d lookups", f.SMS.Count(), replacement.Count(), replacement.Lookups())
	}
}

func TestAccountReplacedDuringTheReadIsNotUsed(t *testing.T) {
	f := setUp(t, oneStep(""))
	cart := f.abandon()
	await, answer := f.pauseAt(fakesalla.OrderList)
	f.w.Clock.Skip(time.Hour)
	await()
	old := f.SMS
	f.SMS = f.w.Providers.OpenUnifonic()
	f.Connect(f.SMS)
	answer()
	f.wantSteps(cart, 1)
	if calls := len(old.Attempts()); calls != 0 {
		t.Errorf("the replaced account got %d calls", calls)
	}
}

func TestMailDroppedAfterTheFinalDotGoesToReview(t *testing.T) {
	f := setUp(t, twoSteps(""))
	shopper := f.Consenting("Sara")
	shopper.Phone = ""
	f.Email.Script(shop.Address(shopper.Email), fakeproviders.Behaviour{Reply: fakeproviders.AcceptAndDrop})
	cart := f.abandonAs(shopper)
	f.w.Pass(2 * day)
	f.wantState(cart, "review_required unknown_outcome")
	f.wantSteps(cart, 1)
}

// Were the message cancelled, its step would be free when the cart reopens.
func TestStopDoesNotCancelAMessageInFlight(t *testing.T) {
	f := setUp(t, twoSteps(""))
	cart := f.abandon()
	await, answer := f.pauseSMS(cart, fakeproviders.AcceptAndDrop)
	f.w.Clock.Skip(time.Hour)
	await()
	f.wantDecision(cart, "stop", http.StatusOK)
	f.wantDecision(cart, "resume", http.StatusOK)
	answer()
	f.w.Pass(2 * day)
	f.wantSteps(cart, 1, 2)
}

func TestRefusedMessageOfAStoppedCartIsNotRetried(t *testing.T) {
	f := setUp(t, oneStep(""))
	cart := f.abandon()
	await, answer := f.pauseSMS(cart, fakeproviders.Busy)
	f.w.Clock.Skip(time.Hour)
	await()
	f.w.Deliver(f.CartPurchased(cart))
	f.awaitState(cart, "converted")
	answer()
	f.wantSilence(cart)
	f.wantMessages(cart)
}
