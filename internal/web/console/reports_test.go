package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestMarketerBacktestsAVariantAndPublishesIt(t *testing.T) {
	t.Parallel()
	w, s := liveStore(t)
	for range 20 {
		s.Abandon(fakesalla.Cart{Shopper: s.Consenting("سارة")})
	}
	w.Skip(5 * time.Hour)
	b := signIn(t, w, s.Key("marketer"))
	b.Go(w.URL() + s.Page("/policy/edit"))
	b.Click("#add-variant")
	const step = "variants[0].steps[0]"
	b.Fill("variants[0].name", "Later")
	b.Fill("variants[0].percent", "100")
	b.Fill(step+".after", "3")
	b.Fill(step+".messages[0].text.en", "Second thoughts?")
	b.Click("#open-1")
	b.Click("#save")
	b.Sees(`.field:has([name="variants[0].percent"]) .problem`, "from 1 to 99")
	b.Sees("#mistakes", "Variant Later · Step 1 · SMS · Text (English)")
	b.Fill("variants[0].percent", "٩٠")
	b.Click("#open-0-of-1")
	b.Fill(step+".messages[0].text.en", "Second thoughts? {{cart_link}} {{unsubscribe_link}}")
	b.Sees(".preview.sms", "Second thoughts? http")
	b.Click("#add-step-of-1")
	b.Audit("the editor with a variant")
	b.Screenshot("job-editor-variant")
	b.Click("#save")
	b.Sees(".differences", "Later, for 90% of people, after 3 hours, 1 day, 2 days")
	b.Click("#backtest summary")
	b.Sees("#backtest", "Carts that would differ")
	b.Audit("a backtest")
	b.Screenshot("job-backtest")
	b.Click("#publish")
	b.Sees("main", "Variant Later")

	published := get[version](s, "/policies/current").Document
	variant := published.Variants[0]
	assert.Equal(t, "the variant",
		fmt.Sprintln(variant.Name, variant.Percent, variant.Steps[0].After, published.Steps[0].After), "Later 90 3h 1h\n")
	b.Click("#edit")
	b.Click("#save")
	b.Sees("main", "Nothing differs")

	// An export covers the days on the screen, also those that were chosen on another tab or have only been typed.
	b.Click(menu("/reports"))
	b.Set("from", "2027-01-01")
	b.Set("attribution", "click")
	b.Click(".days button")
	b.Click(`.tabs [href*="/data"]`)
	assert.Equal(t, "the rule", b.Value("attribution"), "click")
	browsertest.Eval[bool](b, `HTMLAnchorElement.prototype.click = function () { window.saved = this.download }; true`)
	b.Set("to", "2027-01-02")
	b.Click(`#export [value=orders]`)
	b.Await(`window.saved?.endsWith("-orders-2027-01-01-2027-01-02.xlsx")`)
	b.Set("to", "2026-01-02")
	b.Click(`#export [value=orders]`)
	b.Sees("#export", "not be after the last day")
}

func TestResultsTakePricesDaysAndAHoldout(t *testing.T) {
	w, s := liveStore(t)
	cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("سارة")})
	w.Pass(2 * time.Hour)
	w.Deliver(s.OrderCreated(s.PutOrder(fakesalla.Order{Shopper: cart.Shopper, Total: "300"})))
	w.Settle()
	marketer := w.SignIn(s.Key("marketer"), "en")
	expectPage(t, marketer.Get(s.Page("/reports")), http.StatusOK, "Not enough data", "Start measuring", "Enter your prices", "300")

	prices := url.Values{"price.currency": {"SAR"}, "price.sms": {"a lot"}}
	expectPage(t, marketer.Post(s.Page("/reports/prices"), prices), http.StatusUnprocessableEntity, "up to 6 decimals")
	prices.Set("price.sms", "٠٫٢٥")
	expectPage(t, marketer.Post(s.Page("/reports/prices"), prices), http.StatusSeeOther)
	expectPage(t, marketer.Post(s.Page("/reports/holdout"), url.Values{"percent": {"101"}}), http.StatusUnprocessableEntity, "from 0 to 100")
	expectPage(t, marketer.Post(s.Page("/reports/holdout"), url.Values{"percent": {"15"}}), http.StatusSeeOther)
	expectPage(t, marketer.Get(s.Page("/reports")), http.StatusOK, "299.50", "Change its size")

	expectPage(t, marketer.Get(s.Page("/health/engine")), http.StatusOK, "Store reads per recovered cart")
	expectPage(t, marketer.Get(s.Page("/reports?from=2027-01-05&to=2027-01-05")), http.StatusOK,
		"Reminders sent0Before: 1", "“Before” is from 4 Jan to 4 Jan")

	for _, path := range []string{"/reports", "/reports/shadow", "/reports/data", "/reports/export", "/health/engine"} {
		expectPage(t, marketer.Get(s.Page(path+"?from=2027-01-05&to=2027-01-04")), http.StatusUnprocessableEntity, "not be after the last day")
	}
	if file := marketer.Get(s.Page("/reports/export?table=orders&format=csv")); !strings.Contains(file.Body, string(cart.ID)) {
		t.Errorf("the export is %d %s", file.Status, file.Body)
	}
}

func TestGoingLiveOffersAHoldout(t *testing.T) {
	w := worldtest.New(t)
	s := w.OpenStore("دار الورد")
	s.Install()
	owner := w.SignIn(s.Key("owner"), "en")
	for _, path := range []string{"/setup", "/settings"} {
		expectPage(t, owner.Get(s.Page(path)), http.StatusOK, "Leave 10% of shoppers unreminded")
	}
	expectPage(t, owner.Post(s.Page("/setup/live"), url.Values{"rollout_percent": {"100"}, "with_holdout": {"on"}}), http.StatusSeeOther)
	assert.Equal(t, "the holdout", get[version](s, "/policies/current").Document.HoldoutPercent, 10)

	small := w.LiveStore("دار العود", "")
	small.Patch(`{"mode": "shadow"}`)
	for range 20 {
		small.Abandon(fakesalla.Cart{Shopper: small.Consenting("سارة")})
	}
	w.Skip(time.Hour)
	owner = w.SignIn(small.Key("owner"), "en")
	expectPage(t, owner.Get(small.Page("/settings")), http.StatusOK,
		"Leave 50% of shoppers unreminded", "the wait for a verdict is then about 10 months", "Shoppers a day: 20", "partly a guess")
	expectPage(t, owner.Get(small.Page("/reports")), http.StatusOK, "10% over a year", "50% Suits your volume about 10 months")
	owner.Post(small.Page("/settings"), url.Values{
		"mode": {"live"}, "rollout_percent": {"100"}, "timezone": {"Asia/Riyadh"}, "language": {"ar"},
		"with_holdout": {"on"}, "offered_holdout": {"50"},
	})
	assert.Equal(t, "the small store's holdout", get[version](small, "/policies/current").Document.HoldoutPercent, 50)
}

func TestAHoldoutOfMostShoppersIsPublishedOnlyAfterAQuestion(t *testing.T) {
	w, s := liveStore(t)
	marketer := w.SignIn(s.Key("marketer"), "en")
	inForce := func() int {
		return get[struct {
			Document struct {
				Holdout int `json:"holdout_percent"`
			}
		}](s, "/policies/current").Document.Holdout
	}
	asksFirst := func(path string, form url.Values) {
		t.Helper()
		for _, answer := range []string{"", "60"} {
			form.Set("large_holdout", answer)
			expectPage(t, marketer.Post(s.Page(path), form), http.StatusUnprocessableEntity, "no new cart is reminded", "Nothing was published")
		}
		assert.Equal(t, path+" unconfirmed", inForce(), 0)
		form.Set("large_holdout", "100")
		expectPage(t, marketer.Post(s.Page(path), form), http.StatusSeeOther)
		assert.Equal(t, path+" confirmed", inForce(), 100)
		expectPage(t, marketer.Get(s.Page("/reports")), http.StatusOK, "Everyone is held out")
		expectPage(t, marketer.Post(s.Page("/reports/holdout"), url.Values{"percent": {"0"}}), http.StatusSeeOther)
	}
	asksFirst("/reports/holdout", url.Values{"percent": {"١٠٠"}})
	asksFirst("/policy/versions/3/restore", url.Values{})
	draft := world.Decode[struct{ Revision json.Number }](w,
		w.Must(http.MethodPut, s.Path("/policies/draft"), `{"revision": 0, "based_on": 6, "document": {"holdout_percent": 100}}`))
	asksFirst("/policy/draft/publish", url.Values{"revision": {draft.Revision.String()}})
}
