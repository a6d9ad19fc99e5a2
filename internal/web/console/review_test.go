package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

// caseOf returns the selector of a cart's card in Review.
func caseOf(cart fakesalla.Cart) string { return fmt.Sprintf("#case-%x", string(cart.ID)) }

func focused(b *browsertest.Browser) string {
	return "#" + browsertest.Eval[string](b, `document.activeElement.id`)
}

// slowDoubleClick clicks twice at one spot with the mouse, and lets the page answer the first click before the second.
func slowDoubleClick(b *browsertest.Browser, selector string) {
	at := browsertest.Eval[[2]float64](b, fmt.Sprintf(`((e) => {
		e.scrollIntoView({block: "nearest"})
		const box = e.getBoundingClientRect()
		return [box.x + box.width / 2, box.y + box.height / 2]
	})(document.querySelector(%q))`, selector))
	for count := range int64(2) {
		for _, kind := range []input.DispatchMouseEventType{"mousePressed", "mouseReleased"} {
			browsertest.Call(b, input.DispatchMouseEvent,
				input.DispatchMouseEventParams{Type: kind, X: at[0], Y: at[1], Button: "left", ClickCount: count + 1})
		}
		b.Settle()
	}
}

func TestOneClickIsOneDecision(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("دار الورد", worldtest.Policy(`"flood": {"carts": 5, "within": "10m", "times_usual": 1}`, "1h", "24h"))
	var carts []fakesalla.Cart
	for range 30 { // more than a page
		shopper := s.Consenting("سارة")
		s.SMS.Script(shop.Address(shopper.Phone), fakeproviders.Behaviour{Reply: fakeproviders.AcceptAndDrop, Hidden: true})
		carts = append(carts, s.Abandon(fakesalla.Cart{Shopper: shopper}))
		w.Skip(time.Second)
	}
	w.Skip(time.Hour)
	w.Skip(7 * 24 * time.Hour)
	var flood []fakesalla.Cart
	for range 6 {
		flood = append(flood, s.Abandon(fakesalla.Cart{Shopper: s.Consenting("هند")}))
	}
	w.Pass(time.Hour)
	b := signIn(t, w, s.Key("operator"))
	b.Click(menu("/review"))
	b.Screenshot("review-queue")
	b.Click(`[id^=flood-] [href*="flood="]`)
	b.Sees("#bulk", "Choose all 6 that match")
	assert.Equal(t, "the cards on a flood's page", browsertest.Eval[int](b, `document.querySelectorAll(".case").length`), len(flood))
	b.Click(menu("/review"))
	b.Sees(caseOf(carts[0]), "“Send again” is not offered. Its last activity is longer ago")

	note := func(cart fakesalla.Cart) string { return "note[" + string(cart.ID) + "]" }
	b.Fill(note(carts[3]), "Half a thought")
	b.Click(caseOf(carts[4]) + " [name=chosen]")
	layout := func() string {
		return browsertest.Eval[string](b, `scrollY + " " + [...document.querySelectorAll(".case")].map((card) => card.offsetTop)`)
	}
	stop := caseOf(carts[1]) + " [value=stop]"
	browsertest.Eval[bool](b, fmt.Sprintf(`document.querySelector(%q).scrollIntoView({block: "center"}); true`, stop))
	before := layout()
	slowDoubleClick(b, stop)
	b.Sees(caseOf(carts[1]), "Cart "+string(carts[1].ID)+" is stopped.")
	assert.Equal(t, "the list", layout(), before)
	assert.Equal(t, "what waits", b.Text("#in-review")+" "+b.Text("#count-unknown_outcome"), "35 29")
	assert.Equal(t, "another cart's note", b.Value(note(carts[3])), "Half a thought")
	assert.Equal(t, "the ticks", browsertest.Eval[int](b, `document.querySelectorAll("[name=chosen]:checked").length`), 1)

	b.Click(caseOf(carts[2]) + " [value=resume]")
	b.Sees(caseOf(carts[2]), "but cart "+string(carts[2].ID)+" gets no reminder. Its last activity")
	assert.Equal(t, "the focus", focused(b), caseOf(carts[2]))

	b.Fill(note(carts[0]), strings.Repeat("x", 2001))
	b.Click(caseOf(carts[0]) + " [value=stop]")
	b.Sees(caseOf(carts[0]), "Nothing was changed")
	assert.Equal(t, "the refused note", len(b.Value(note(carts[0]))), 2001)

	b.Fill(note(carts[4]), "It is in the provider's log")
	b.Click("#bulk [value=mark_sent]")
	b.Sees("#bulk", "1 message was marked as sent. 1 ended at once")
	b.Sees(caseOf(carts[4]), "No further reminder follows")
	history := s.View(carts[4]).History
	assert.Equal(t, "a ticked card's own note", history[len(history)-1].Note, "It is in the provider's log")
	b.Click("#bulk [value=stop]")
	b.Sees("#bulk", "Choose at least one cart")

	b.Sees("[id^=flood-]", "A flood: 6 carts wait")
	b.Audit("Review after some decisions")
	b.Screenshot("review-decided")
	slowDoubleClick(b, "[id^=flood-] [value=resume]")
	b.Sees("[id^=flood-]", "6 carts were resumed")
	assert.Equal(t, "the note after the other decisions", b.Value(note(carts[3])), "Half a thought")
	w.Settle()
	assert.Equal(t, "reminders to a released shopper", len(s.Received(flood[0].Shopper)), 1)

	b.Click(`.tabs [href$="reason=unknown_outcome"]`)
	assert.Equal(t, "ways to send again in bulk", browsertest.Eval[int](b, `document.querySelectorAll("#bulk [value=send_again]").length`), 0)
	b.Sees("#bulk", "Choose all 27 that match")
	b.Click("[name=matching]")
	b.Click("#bulk [value=stop]")
	b.Sees("#bulk", "27 carts were stopped")
	b.Sees(caseOf(carts[0]), "is stopped")
	expectPage(t, w.SignIn(s.Key("viewer"), "en").Get(s.Page("")), http.StatusOK, "Unknown outcome 29") // and not as unreminded
	assert.Equal(t, "a cart on the next page", s.View(carts[29]).Reason, "stopped_by_operator")

	// On a cart's own page, Resume takes the place of Stop.
	b.Go(w.URL() + s.Page("/carts/"+string(flood[0].ID)))
	slowDoubleClick(b, "[value=stop]")
	b.Sees("main", "Cart "+string(flood[0].ID)+" is stopped.")
	assert.Equal(t, "the cart after a double click", s.View(flood[0]).Reason, "stopped_by_operator")
}

func TestAskingTheStoreItself(t *testing.T) {
	t.Parallel()
	w, s := liveStore(t)
	operator := w.SignIn(s.Key("operator"), "en")
	unheardOf := func() fakesalla.Cart { return s.PutCart(fakesalla.Cart{Shopper: s.NewShopper("ريم")}) }
	byCart, byCustomer, byPhone := unheardOf(), unheardOf(), unheardOf()
	for text, cart := range map[string]fakesalla.Cart{
		string(byCart.ID): byCart, fmt.Sprint(byCustomer.Shopper.ID): byCustomer, "0" + byPhone.Shopper.Phone[4:]: byPhone,
	} {
		form := url.Values{"q": {text}}
		expectPage(t, operator.Post(s.Page("/carts"), form), http.StatusOK, "No cart has this", "Ask the store itself")
		expectPage(t, operator.Post(s.Page("/carts/search"), form), http.StatusOK, "The store was searched", string(cart.ID))
	}
	expectPage(t, operator.Post(s.Page("/carts/search"), url.Values{"q": {"42"}}), http.StatusOK, "has no abandoned cart")

	email := url.Values{"q": {"nobody@example.com"}}
	reply := operator.Post(s.Page("/carts"), email)
	expectPage(t, reply, http.StatusOK, "but not by email")
	assert.Equal(t, "the store is offered for an email", strings.Contains(reply.Body, "/carts/search"), false)
	expectPage(t, operator.Post(s.Page("/carts/search"), email), http.StatusUnprocessableEntity, "but not by email")
}

func TestASearchsAddressServesOnlyItsOwnerAndNotForLong(t *testing.T) {
	t.Parallel()
	w, s := liveStore(t)
	email := s.Consenting("سارة").Email
	key := s.Key("operator")
	operator, colleague := w.SignIn(key, "en"), w.SignIn(s.Key("owner"), "en")
	var addresses []string
	for path, field := range map[string]string{"/carts": "q", "/consent": "address"} {
		address := operator.Post(s.Page(path), url.Values{field: {email}}).Header.Get("HX-Push-Url")
		assert.Equal(t, path+" for its owner", strings.Contains(operator.Get(address).Body, email), true)
		assert.Equal(t, path+" for a colleague", strings.Contains(colleague.Get(address).Body, email), false)
		expectPage(t, operator.Get(s.Page(path+"?search=AAAA")), http.StatusOK)
		addresses = append(addresses, address)
	}
	w.Skip(13 * time.Hour)
	for _, address := range addresses {
		assert.Equal(t, "the next day", strings.Contains(w.SignIn(key, "en").Get(address).Body, email), false)
	}
}
