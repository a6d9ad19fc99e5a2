package workflow_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/shop"
)

func TestDecisionsOnAReviewedCart(t *testing.T) {
	f := setUp(t, twoSteps(`"min_gap": "16h"`))
	cases := []struct {
		action, state string
		now, later    []int // the steps that the shopper has had
	}{
		{"mark_sent", "dispatched", []int{1}, []int{1, 2}},
		{"send_again", "dispatched", []int{1, 1}, []int{1, 1, 2}},
		{"resume", "scheduled", []int{1}, []int{1, 2}},
		{"stop", "suppressed stopped_by_operator", []int{1}, []int{1}},
	}
	carts := f.reviewed(len(cases))
	for i, c := range cases {
		f.wantDecision(carts[i], c.action, http.StatusOK)
		f.wantDecision(carts[i], c.action, http.StatusConflict) // a double click does nothing twice
		f.wantState(carts[i], c.state)
		f.wantSteps(carts[i], c.now...)
	}
	f.w.Pass(day)
	for i, c := range cases {
		f.wantSteps(carts[i], c.later...)
	}
	history := f.View(carts[3]).History
	if last := history[len(history)-1]; last.Actor != "admin" || last.Trigger != "stop" || last.Note == "" {
		t.Errorf("the decision is recorded as %+v", last)
	}
}

func TestResumeKeepsUsedStepsAndEveryStop(t *testing.T) {
	f := setUp(t, twoSteps(""))
	stopped, changed, optedOut, finished := f.abandon(), f.abandon(), f.abandon(), f.abandon()
	f.w.Pass(2 * time.Hour)
	f.wantDecision(stopped, "stop", http.StatusOK)
	f.w.Deliver(f.CartStatusChanged(changed, "active"))
	f.Revoke(optedOut.Shopper)
	stopped = f.touch(stopped) // activity does not undo an operator's stop
	f.w.Pass(2 * day)
	f.wantDecision(finished, "stop", http.StatusOK)

	for _, cart := range []fakesalla.Cart{stopped, changed, optedOut} {
		f.wantSteps(cart, 1)
		f.wantDecision(cart, "resume", http.StatusOK)
	}
	f.wantDecision(finished, "resume", http.StatusOK)
	f.wantSteps(stopped, 1, 2)
	f.wantSteps(changed, 1, 2)
	f.wantSteps(optedOut, 1)
	f.wantState(optedOut, "suppressed opted_out")
	f.wantSteps(finished, 1, 2)
	f.wantState(finished, "suppressed no_steps_left")
}

func TestStopAndResumeDoNotSkipAReview(t *testing.T) {
	f := setUp(t, twoSteps(""))
	cart := f.reviewed(1)[0]
	f.wantDecision(cart, "stop", http.StatusOK)
	f.wantDecision(cart, "resume", http.StatusOK)
	f.wantState(cart, "review_required unknown_outcome")
}

func TestLateProofCancelsAnOrderedRepeat(t *testing.T) {
	f := setUp(t, oneStep(""))
	cart := f.reviewed(1)[0]
	f.Patch(`{"paused": true}`)
	f.wantDecision(cart, "send_again", http.StatusOK)
	f.wantMessages(cart, "1 sms unknown", "1 sms pending")
	f.SMS.Reveal(shop.Address(cart.Shopper.Phone), fakeproviders.Delivered)
	f.w.Pass(2 * time.Hour)
	f.Patch(`{"paused": false}`)
	f.wantMessages(cart, "1 sms delivered")
	f.wantState(cart, "delivered")
	f.wantSteps(cart, 1)
}

func TestDecisionsThatTheStateRefuses(t *testing.T) {
	f := setUp(t, oneStep(""))
	bought := f.reviewed(1)[0]
	f.w.Deliver(f.CartPurchased(bought))
	f.wantState(bought, "converted purchased")
	waiting := f.abandon()
	for _, action := range []string{"stop", "resume", "mark_sent", "send_again"} {
		f.wantDecision(bought, action, http.StatusConflict)
		f.wantDecision(fakesalla.Cart{ID: "404"}, action, http.StatusNotFound)
		if action != "stop" {
			f.wantDecision(waiting, action, http.StatusConflict)
		}
	}
	f.wantState(waiting, "scheduled")
}

func TestOperatorsStopOutlastsAReasonThatLapses(t *testing.T) {
	f := setUp(t, oneStep(""))
	cart := f.abandonAs(f.NewShopper("Sara"))
	f.wantState(cart, "suppressed no_consent")
	f.wantDecision(cart, "stop", http.StatusOK)
	f.Grant(cart.Shopper)
	f.w.Deliver(f.CartStatusChanged(cart, "active"))
	f.wantSilence(cart)
	f.wantState(cart, "suppressed stopped_by_operator")
}

func TestResumeDoesNotOverruleAStatusChangeThatItHid(t *testing.T) {
	f := setUp(t, oneStep(""))
	cart := f.abandon()
	f.wantDecision(cart, "stop", http.StatusOK)
	f.w.Deliver(f.CartStatusChanged(cart, "active"))
	f.w.Settle()
	f.wantDecision(cart, "resume", http.StatusOK)
	f.wantState(cart, "suppressed status_changed")
}
