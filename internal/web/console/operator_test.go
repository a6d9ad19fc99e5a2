package console_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
)

func TestOperatorClearsTheQueueAndAnswersWhy(t *testing.T) {
	t.Parallel()
	w, s := liveStore(t)
	carts := cartsInReview(s, 5)
	silent := s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("هند")})
	w.Deliver(s.Event("abandoned.cart", json.RawMessage(`"unreadable"`)))
	w.Settle()
	b := openDashboardAs(t, s, "operator")
	b.Open("carts", "/review")
	assert.Equal(t, "the first in the queue", b.Text(".case h2 a"), string(carts[0].ID))

	b.Press("jn")
	assert.Equal(t, "the focus", browsertest.Eval[string](b.Browser, `document.activeElement.name`), "note["+string(carts[0].ID)+"]")
	b.Fill("note["+string(carts[0].ID)+"]", "Seen in the provider's log")
	b.Press(kb.Escape + "m")
	b.Sees("main", "marked as sent")
	history := s.View(carts[0]).History
	assert.Equal(t, "the decision", fmt.Sprint(history[len(history)-1].To, ": ", history[len(history)-1].Note),
		"dispatched: Seen in the provider's log")

	assert.Equal(t, "the focus after a decision", focused(b.Browser), caseOf(carts[0]))

	b.Press("ja")
	b.Shows("dialog", "the shopper gets a duplicate")
	b.Screenshot("job-review")
	assert.Equal(t, "before the warning is accepted", s.View(carts[1]).State, "review_required")
	b.Press("\r")
	b.Sees("main", "may be sent again")
	b.Shows("#tabs", "Carts (3 to review)")
	w.Settle()
	assert.Equal(t, "messages after send_again", len(s.Received(carts[1].Shopper)), 2)

	w.Deliver(s.At(w.Clock.Now()).CartStatusChanged(carts[2], "active"))
	s.Decide(carts[2], "mark_sent")
	b.Press("jr")
	b.Sees("main", "has moved on")

	b.Press("jxjx")
	b.Click("#bulk [value=stop]")
	b.Sees("main", "2 carts were stopped")
	b.Open("carts", "/review")
	b.Sees("main", "Nothing is waiting")
	assert.Equal(t, "reasons", s.View(carts[3]).Reason+" "+s.View(carts[4]).Reason, "stopped_by_operator stopped_by_operator")

	b.Open("carts", "/carts")
	b.Fill("q", "0"+carts[0].Shopper.Phone[4:])
	b.Press("\r")
	b.Click("tbody a")
	b.Sees("#why", "Why was this sent?")
	b.Sees("#why", "the store confirmed that the cart was still abandoned")
	b.Sees("#why", carts[0].Shopper.Phone)
	b.Sees(".timeline", "Salla user 8000000002")
	b.Sees("#why", "An operator confirmed that it went out")
	if page := b.Text("main"); strings.Contains(page, "provider accepted") || strings.Contains(page, "Sent. Nothing proves") {
		t.Errorf("the page claims more than is known: %s", page)
	}
	browsertest.Eval[bool](b.Browser, `history.back()`)
	b.Sees("tbody a", string(carts[0].ID))
	assert.Equal(t, "the search after Back", b.Value("q"), "0"+carts[0].Shopper.Phone[4:])
	assert.Equal(t, "its results", browsertest.Eval[int](b.Browser, `document.querySelectorAll("tbody tr").length`), 1)

	b.Open("carts", "/carts")
	b.Set("reason", "no_consent")
	b.Click(".filters form:last-child button")
	assert.Equal(t, "the filtered list", b.Text("tbody a"), string(silent.ID))
	b.Click("tbody a")
	b.Sees("#why", "Why was nothing sent?")
	b.Sees("#why", "has not agreed to messages")
	b.Sees("#why", "Otherwise step 1 would have gone out")

	b.Open("settings", "/consent")
	b.Fill("address", carts[0].Shopper.Email)
	b.Press("\r")
	b.Sees("#standing", "May be reminded by Email")
	b.Click("#opt-out")
	b.Sees("#standing", "Opted out")
	b.Audit("an address's ledger")
	b.Screenshot("job-consent")
	w.Settle()
	assert.Equal(t, "the cart of the opted-out address", s.View(carts[0]).Reason, "opted_out")

	b.Open("settings", "/health")
	b.Click(`.tabs [href$="/dead-letters"]`)
	b.Click("tbody button")
	b.Sees("#replay", "failed again")
	s.PutCart(fakesalla.Cart{Shopper: s.NewShopper("ريم")})
	b.Click(`.tabs [href$="/sweeps"]`)
	b.Act("Sweep")
	b.Sees("#sweeps", "A cart whose event was lost: 1")
}
