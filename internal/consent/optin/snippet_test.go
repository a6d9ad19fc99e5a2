package optin_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/awda/awda/internal/consent/optin"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

const (
	card = `document.querySelector("awda-consent")?.shadowRoot.querySelector("section")`
	// watching counts the script's calls, so that a test can tell when it has done all that it will.
	watching = `window.calls = []; window.busy = 0; { const real = fetch; window.fetch = (url, options) => {
		calls.push(url); busy++;
			return real(url, options).then(async (reply) => (await reply.clone().text(), reply)).finally(() => setTimeout(() => busy--)) } };`
)

// visitor is a browser on a shop's own site.
type visitor struct {
	*browsertest.Browser
	site, snippet string
	page          atomic.Pointer[fakesalla.Page]
}

func visit(t *testing.T, s *world.Store) *visitor {
	v := &visitor{snippet: watching + s.World.Snippet()}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { s.Show(w, *v.page.Load()) }))
	t.Cleanup(site.Close)
	v.Browser, v.site = browsertest.Open(t), site.URL
	return v
}

func (v *visitor) open(cart fakesalla.Cart, page fakesalla.Page) {
	page.Snippet, page.Shopper, page.Cart = v.snippet, cart.Shopper, cart.ID
	v.page.Store(&page)
	v.Go(v.site)
	v.rest()
}

func (v *visitor) rest() {
	v.Settle()
	v.Await(`busy === 0`)
	v.Settle()
}

func (v *visitor) asked() bool {
	v.rest()
	return browsertest.Eval[bool](v.Browser, `Boolean(`+card+`)`)
}

func (v *visitor) calls() int { return browsertest.Eval[int](v.Browser, `calls.length`) }

func TestScriptIsSmall(t *testing.T) {
	if size := len(worldtest.New(t).Snippet()); size >= 7500 {
		t.Errorf("it weighs %d bytes", size)
	}
}

func TestScriptAsksOnceAndRemembersEitherAnswer(t *testing.T) {
	w := worldtest.New(t)
	s := storefront(w, `<b>دار الورد</b>`)
	v := visit(t, s)
	v.Resize(375)

	first := s.NewCart(s.NewShopper("سارة"))
	v.open(first, fakesalla.Page{})
	assert.Equal(t, "calls with an empty cart", v.calls(), 0)
	v.open(first, fakesalla.Page{Guest: true, Filled: true})
	assert.Equal(t, "calls for a guest", v.calls(), 0)
	v.Click("#sign-in")
	v.Await(card)
	v.Audit("the question")
	v.Screenshot("storefront.ar")
	assert.Equal(t, "the card", browsertest.Eval[[]string](v.Browser, `((c, [yes, no]) => [
		c.querySelector("p").innerText, getComputedStyle(c).direction, getComputedStyle(no).borderColor,
			String(yes.offsetWidth - no.offsetWidth >> 1 > 0),
	])(`+card+`, `+card+`.querySelectorAll("button"))`), []string{
		"هل يناسبك أن يذكّرك <b>دار الورد</b> بسلتك إن لم يكتمل طلبك، برسائل تسويقية عبر واتساب أو الرسائل النصية أو البريد الإلكتروني؟",
		"rtl", "rgb(124, 45, 18)", "false",
	})
	v.Press(kb.Enter)
	assert.Equal(t, "asking after a stray Enter", v.asked(), true)
	v.Press(kb.Tab + kb.Enter)
	assert.Equal(t, "asking after a yes", v.asked(), false)
	v.open(first, fakesalla.Page{Filled: true})
	assert.Equal(t, "calls for the same cart", v.calls(), 0)

	later := s.NewCart(first.Shopper) // the first was bought, so Awda never hears of it
	v.open(later, fakesalla.Page{})
	v.Click("#add")
	assert.Equal(t, "asking about a later cart", v.asked(), false)
	s.Abandon(later)

	refused := s.NewCart(s.NewShopper("Hind"))
	v.open(refused, fakesalla.Page{Language: shop.English, Filled: true})
	v.Await(card + `?.matches(":dir(ltr)")`)
	v.Screenshot("storefront.en")
	v.Press(kb.Tab + kb.Tab + kb.Enter)
	v.rest()
	v.open(s.NewCart(refused.Shopper), fakesalla.Page{Filled: true})
	assert.Equal(t, "calls after a no", v.calls(), 0)
	s.Abandon(refused)

	ignored := s.NewCart(s.NewShopper("ريم"))
	v.open(ignored, fakesalla.Page{Filled: true})
	v.Await(card)
	v.rest()
	browsertest.Eval[bool](v.Browser, `sessionStorage.clear()`)
	v.open(ignored, fakesalla.Page{Filled: true})
	assert.Equal(t, "asking in a later visit", v.asked(), false)

	w.Settle()
	assert.Equal(t, "the carts", []string{s.View(later).State, s.View(refused).Reason}, []string{"scheduled", "no_consent"})
	assert.Equal(t, "the totals", totals(s), optin.Answers{Asked: 3, Agreed: 1, Declined: 1, Confirmed: 1})
}

func TestCardLooksLikeTheTheme(t *testing.T) {
	const (
		// The theme's buttons are children of the card's element, and the plain ones are in its shadow root.
		answers = `[document.querySelector("awda-consent"), ` + card + `].flatMap((root) => [...root.querySelectorAll("button")])`
		look    = `((card, [yes, no]) => ({
			Paper: getComputedStyle(card.getRootNode().host).backgroundColor, Ink: getComputedStyle(card).color,
			Button: getComputedStyle(no).backgroundColor, Alike: yes.offsetWidth === no.offsetWidth && yes.className === no.className,
			YesOnTheRight: yes.getBoundingClientRect().x > no.getBoundingClientRect().x, Link: card.querySelector("a").href,
		}))(` + card + `, ` + answers + `)`
		light, dark, none = "rgb(250, 246, 240)", "rgb(28, 25, 23)", "rgba(0, 0, 0, 0)"
	)
	type seen struct {
		Paper, Ink, Button, Link string
		Alike, YesOnTheRight     bool
	}
	s := storefront(worldtest.New(t), "دار الورد")
	v := visit(t, s)
	for i, c := range []struct {
		name               string
		language           shop.Language
		theme              fakesalla.Theme
		paper, ink, button string
	}{
		{"components", shop.Arabic, fakesalla.Theme{Components: true}, light, "rgb(68, 64, 60)", "rgb(124, 45, 18)"},
		{"components-dark", shop.English, fakesalla.Theme{Components: true, Dark: true}, dark, "rgb(214, 211, 209)", "rgb(253, 186, 116)"},
		{"plain-dark", shop.Arabic, fakesalla.Theme{Dark: true}, dark, "rgb(214, 211, 209)", none},
		{"bare-dark", shop.English, fakesalla.Theme{Bare: true, Dark: true}, dark, "rgb(245, 245, 244)", none},
	} {
		v.Resize(414)
		v.open(s.NewCart(s.NewShopper("سارة")), fakesalla.Page{Language: c.language, Theme: c.theme, Filled: true})
		v.Await(answers + `.length === 2`)
		assert.Equal(t, c.name, browsertest.Eval[seen](v.Browser, look), seen{
			Paper: c.paper, Ink: c.ink, Button: c.button, Alike: true, YesOnTheRight: c.language == shop.Arabic,
			Link: s.World.URL() + "/privacy?lang=" + string(c.language),
		})
		v.Resize(360)
		v.Audit(c.name)
		v.Screenshot("storefront." + c.name)
		v.Press(strings.Repeat(kb.Tab, 1+i%2) + kb.Enter) // yes and no by turns
		assert.Equal(t, "asking after an answer in "+c.name, v.asked(), false)
	}
	assert.Equal(t, "the totals", totals(s), optin.Answers{Asked: 4, Agreed: 2, Declined: 2})
}

func TestScriptKeepsItsQuestionUntilTheCartHoldsSomething(t *testing.T) {
	s := storefront(worldtest.New(t), "دار الورد")
	v, cart := visit(t, s), s.NewCart(s.NewShopper("سارة"))
	v.open(cart, fakesalla.Page{Guest: true})
	v.Click("#sign-in")
	assert.Equal(t, "asking on signing in with an empty cart", v.asked(), false)
	v.open(cart, fakesalla.Page{})
	assert.Equal(t, "asking on the next page", v.asked(), false)
	assert.Equal(t, "what the browser remembers", browsertest.Eval[int](v.Browser, `localStorage.length`), 0)

	browsertest.Eval[bool](v.Browser, `sessionStorage.clear()`) // a later visit
	v.open(cart, fakesalla.Page{})
	v.Click("#add")
	v.Await(card)
	v.rest()
	v.open(cart, fakesalla.Page{})
	assert.Equal(t, "asking once the cart is emptied", v.asked(), false)
	assert.Equal(t, "the totals", totals(s), optin.Answers{Asked: 1})
}

func TestScriptLeavesTheShopAloneIfAwdaIsOffOrDown(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("Ours", "")
	v, cart := visit(t, s), s.NewCart(s.NewShopper("سارة"))
	untouched := func(when string) {
		v.open(cart, fakesalla.Page{Filled: true})
		v.Click("#add")
		assert.Equal(t, "asking "+when, v.asked(), false)
		assert.Equal(t, "the shop's own button "+when, v.Text("#count"), "2")
		assert.Equal(t, "storage "+when, browsertest.Eval[int](v.Browser, `localStorage.length`), 0)
	}
	untouched("when switched off")
	down := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer down.Close()
	v.snippet = strings.ReplaceAll(v.snippet, w.URL(), down.URL)
	untouched("when Awda is down")
}
