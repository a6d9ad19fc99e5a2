package links_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

const (
	safari = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) " +
		"Version/18.1 Mobile/15E148 Safari/604.1"
	counted = "" // a click's suspicion
)

func agent(name string) http.Header { return http.Header{"User-Agent": {name}} }

// visit returns where a link leads.
func (r reminder) visit(t *testing.T, method, link string, header http.Header) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, link, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header = header
	response, err := r.Client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.Header.Get("Location")
}

func (r reminder) tap(t *testing.T, link string) string {
	t.Helper()
	return r.visit(t, http.MethodGet, link, agent(safari))
}

func (r reminder) suspicions() []string {
	return sliceutil.Map(r.store.View(r.cart).Clicks, func(c world.ClickView) string { return c.Suspicion })
}

func TestProgramsAreLetThroughAndMarked(t *testing.T) {
	r := remind(t, "Dar Alward", "ar")
	var want []string
	for _, c := range []struct {
		method    string
		header    http.Header
		suspicion string
	}{
		{http.MethodGet, agent(safari), counted},
		{http.MethodGet, agent("Mozilla/5.0 (Linux; Android 10; CUBOT X30) AppleWebKit/537.36 Chrome/120.0 Mobile Safari/537.36"), counted},
		{http.MethodHead, agent(safari), "not_a_browser"},
		{http.MethodGet, http.Header{"User-Agent": {safari}, "Sec-Purpose": {"prefetch"}}, "not_a_browser"},
		{http.MethodGet, agent("WhatsApp/2.24.1 A"), "not_a_browser"},
		{http.MethodGet, agent("Mozilla/5.0 (Macintosh) Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0"), "not_a_browser"},
		{http.MethodGet, agent(""), "not_a_browser"},
	} {
		assert.Equal(t, "the target", r.visit(t, c.method, r.cartLink, c.header), r.cart.CheckoutURL)
		want = append(want, c.suspicion)
	}
	assert.Equal(t, "suspicions", r.suspicions(), want)
}

func TestScannerThatLooksLikeABrowserEarnsNoClick(t *testing.T) {
	r := remind(t, "Dar Alward", "ar")
	message := r.store.Received(r.cart.Shopper)[0]
	r.store.SMS.Reveal(message.To, fakeproviders.Delivered)
	r.store.CallBack(shop.SMS, r.store.SMS.Receipt(message, fakeproviders.Delivered))
	r.Skip(5 * time.Second)
	r.tap(t, r.cartLink)
	r.tap(t, r.stopLink)

	r.Skip(time.Hour)
	assert.Equal(t, "the shopper's target", r.tap(t, r.cartLink), r.cart.CheckoutURL)
	assert.Equal(t, "suspicions", r.suspicions(), []string{"too_soon", counted})
	assert.Equal(t, "opt-outs", len(r.optOuts(t)), 0)
}

func TestFetchingBothLinksAtOnceIsSuspectInEitherOrder(t *testing.T) {
	r := remind(t, "Dar Alward", "ar")
	for _, links := range [][]string{{r.cartLink}, {r.cartLink, r.stopLink}, {r.stopLink, r.cartLink}, {r.cartLink}} {
		r.Skip(time.Minute)
		for _, link := range links {
			r.tap(t, link)
		}
	}
	assert.Equal(t, "suspicions", r.suspicions(), []string{counted, "every_link", "every_link", counted})
}

func TestLinkWorksOnAfterItsClicksAreNoLongerKept(t *testing.T) {
	r := remind(t, "Dar Alward", "ar")
	for range 101 {
		assert.Equal(t, "the target", r.tap(t, r.cartLink), r.cart.CheckoutURL)
	}
	assert.Equal(t, "clicks", len(r.suspicions()), 100)
}

func TestLinkLeadsToTheStoreAfterAPurchase(t *testing.T) {
	r := remind(t, "Dar Alward", "ar")
	r.Deliver(r.store.CartPurchased(r.cart))
	r.Settle()
	assert.Equal(t, "the target", r.tap(t, r.cartLink), "https://shop.example.com")
}

func TestLinkKeepsTheTagsOfItsOwnMessage(t *testing.T) {
	r := remind(t, "Dar Alward", "ar")
	r.store.Publish(worldtest.Policy(`"utm": {"source": "awda", "campaign": "eid sale"}, ` + bilingualPolicy))
	r.Pass(24 * time.Hour)
	second := r.CartLink(r.store.Received(r.cart.Shopper)[1])
	assert.Equal(t, "the first target", r.tap(t, r.cartLink), r.cart.CheckoutURL)
	assert.Equal(t, "the second target",
		r.tap(t, second), r.cart.CheckoutURL+"?utm_campaign=eid+sale&utm_content=step_2&utm_medium=sms&utm_source=awda")
	assert.Equal(t, "clicks", r.store.View(r.cart).Clicks, []world.ClickView{{Attempt: 1}, {Attempt: 2}})
}

func TestWhatsAppButtonLeadsToTheCart(t *testing.T) {
	w := worldtest.New(t)
	r := reminder{World: w, store: w.LiveStore("Dar Alward", "")}
	r.store.ConnectWhatsApp()
	shopper := r.store.NewShopper("Sara")
	r.store.GrantWhatsApp(shopper)
	r.cart = r.store.Abandon(fakesalla.Cart{Shopper: shopper})
	w.Pass(2 * time.Hour)
	assert.Equal(t, "the target", r.tap(t, w.CartLink(r.store.Received(shopper)[0])), r.cart.CheckoutURL)
	assert.Equal(t, "suspicions", r.suspicions(), []string{counted})
}
