package workflow_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/testkit/assert"
)

func (f fixture) visit(link string) { f.w.Fetch(http.MethodGet, link, "", "") }

func TestAVisitToItsLinkSettlesADoubtfulMessage(t *testing.T) {
	f := setUp(t, twoSteps(""))
	carts := f.reviewed(4)
	clicked, unsubscribing, repeated, untouched := carts[0], carts[1], carts[2], carts[3]
	f.Patch(`{"paused": true}`)
	f.wantDecision(repeated, "send_again", http.StatusOK)
	f.wantMessages(repeated, "1 sms unknown", "1 sms pending")

	f.visit(f.w.CartLink(f.lastTo(clicked)))
	f.visit(f.w.UnsubscribeLink(f.lastTo(unsubscribing)))
	f.visit(f.w.CartLink(f.lastTo(repeated)))
	f.wantState(clicked, "dispatched")
	history := f.View(clicked).History
	assert.Equal(t, "the proof", history[len(history)-1].Reason, "link_visited")
	f.wantDecision(clicked, "send_again", http.StatusConflict)

	f.Patch(`{"paused": false}`)
	f.w.Pass(day)
	for _, cart := range carts[:3] {
		f.wantMessages(cart, "1 sms sent", "2 sms sent")
		f.wantSteps(cart, 1, 2)
	}
	f.wantState(untouched, "review_required unknown_outcome")
}

func TestVisitsThatProveNothing(t *testing.T) {
	f := setUp(t, oneStep(""))
	cart := f.abandon()
	// The provider inspects the link and refuses the message. Its answer to the next try is lost.
	await, release := f.pauseSMS(cart, fakeproviders.Busy)
	f.w.Clock.Skip(time.Hour)
	await()
	refusedLink := f.w.CartLink(f.SMS.Attempts()[0])
	f.visit(refusedLink)
	f.scriptSMS(cart, lost)
	release()
	f.w.Pass(3 * time.Hour)
	f.wantState(cart, "review_required unknown_outcome")

	f.visit(refusedLink)
	f.wantState(cart, "review_required unknown_outcome")
	f.visit(f.w.CartLink(f.lastTo(cart)))
	f.wantState(cart, "dispatched")
}
