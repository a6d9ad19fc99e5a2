package workflow_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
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

func TestOneDecisionForAllThatMatch(t *testing.T) {
	f := setUp(t, oneStep(""))
	seen := f.reviewed(3)
	asOf := f.review().AsOf
	unseen := f.reviewed(1)[0]
	for _, body := range []string{
		`{"action": "send_again", "matching": {"reason": "unknown_outcome"}}`,
		`{"action": "mark_sent", "matching": {"reason": "flood"}}`,
		`{"action": "stop", "matching": {"reason": "unknown_outcome", "flood": "ab"}}`,
		`{"action": "stop", "matching": {"reason": "unknown_outcome"}, "carts": [{"id": "1"}]}`,
		`{"action": "stop"}`,
	} {
		assert.Equal(t, body, f.w.Call(http.MethodPost, f.Path("/carts/decisions"), body).Status, http.StatusUnprocessableEntity)
	}
	f.wantDecided(`{"action": "stop", "matching": {"reason": "conflicting_evidence"}}`, 0)
	f.wantDecided(fmt.Sprintf(`{"action": "mark_sent", "matching": {"reason": "unknown_outcome", "as_of": %q}}`, asOf), 3)
	for _, cart := range seen {
		f.wantMessages(cart, "1 sms sent")
		history := f.View(cart).History
		assert.Equal(t, "on whose word it was sent", history[len(history)-1].Reason, "marked_sent")
	}
	f.wantState(unseen, "review_required unknown_outcome")
	f.wantDecided(fmt.Sprintf(`{"action": "stop", "carts": [{"id": %q}, {"id": %q, "sequence": 1}, {"id": "404"}]}`, unseen.ID, seen[0].ID), 1)
	f.wantState(seen[0], "dispatched")
}

// wantOffered checks the actions that the API offers for a cart, and those that it calls futile.
func (f fixture) wantOffered(cart fakesalla.Cart, want string) {
	f.t.Helper()
	f.w.Settle()
	got := world.Decode[struct {
		Actions []string                          `json:"useful_actions"`
		Futile  []struct{ Action, Reason string } `json:"futile_actions"`
	}](f.w, f.w.Must(http.MethodGet, f.Path("/carts/"+string(cart.ID)), ""))
	assert.Equal(f.t, "what is offered", fmt.Sprint(got.Actions, got.Futile), want)
}

func TestOnlyActionsWithAnEffectAreOffered(t *testing.T) {
	f := setUp(t, twoSteps(""))
	reviewed := f.reviewed(2)
	doubtful, gone := reviewed[0], reviewed[1]
	f.RemoveCart(gone.ID)
	f.w.Must(http.MethodPost, f.Path("/carts/"+string(gone.ID)+"/reread"), "")
	f.wantOffered(gone, "[mark_sent resume stop] [{send_again not_found}]")
	f.wantOffered(doubtful, "[mark_sent send_again resume stop] []")

	stopped, optedOut, changed, unwilling := f.abandon(), f.abandon(), f.abandon(), f.abandonAs(f.NewShopper("Hind"))
	f.wantOffered(stopped, "[stop] []")
	f.wantDecision(stopped, "stop", http.StatusOK)
	f.wantOffered(stopped, "[resume] []")
	f.Revoke(stopped.Shopper, optedOut.Shopper)
	f.wantOffered(stopped, "[] [{resume opted_out}]")
	f.wantOffered(optedOut, "[] [{resume opted_out}]")
	f.w.Deliver(f.CartStatusChanged(changed, "active"))
	f.wantOffered(changed, "[resume stop] []")
	f.wantOffered(unwilling, "[stop] [{resume no_consent}]")

	f.w.Skip(day)
	f.wantOffered(doubtful, "[mark_sent resume stop] [{send_again overtaken}]")
	f.w.Skip(week)
	f.wantOffered(doubtful, "[mark_sent resume stop] [{send_again too_old}]")
	f.wantOffered(changed, "[stop] [{resume too_old}]")
	f.wantMessages(doubtful, "1 sms unknown") // trying the actions out changed nothing
}
