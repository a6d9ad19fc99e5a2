package console_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func TestNewStoreGoesFromInstallToADeliveredWhatsAppReminder(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s, meta := w.OpenStore("دار الورد"), w.Providers.Meta
	s.WhatsApp = meta.OpenBusinessOnPhone()
	s.Install()
	w.Settle()

	b := openDashboard(t, s, "ar", "light")
	b.Open("home", "/setup")
	b.Click(`#step-channel .primary`)
	b.Click(`[href$="/channels/whatsapp"]`)
	b.Click("#sign-up")
	b.Click("#on-phone")
	b.Sees("#losses", "قوائم الرسائل الجماعية")
	b.Sees(".way-out", "خارج اللوحة")
	meta.FailOnce("history")
	b.Enter(w.Config.MetaPageURL)
	const button = `document.querySelector("button:enabled")`
	b.Await(button)
	assert.Equal(t, "what Meta's script gets of the console's page",
		browsertest.Eval[string](b.Browser,
			`Promise.resolve().then(() => parent.document.body.dataset.session).catch(({name}) => name)`), "SecurityError")
	browsertest.Eval[bool](b.Browser, button+`.click()`)
	b.Enter(w.URL())
	b.Sees("#retry", "تعذّر إكمال الربط")
	b.Screenshot("job-signup")
	b.Click("#retry button")
	b.Toasted("رُبط واتساب")

	w.Settle()
	b.Open("home", "/setup")
	b.Sees("#step-channel", "بانتظار ميتا")
	w.CallApp(s.WhatsApp.ApproveAll())
	b.Click("#step-consent summary")
	b.Click("#step-consent .primary")
	b.Fill("question.ar", "أيذكّرك {{store_name}} بسلتك عبر {{channels}}؟")
	b.Click(`[name=channels][value=email]`)
	const question = "أيذكّرك دار الورد بسلتك عبر واتساب أو الرسائل النصية؟"
	b.Sees("#prompts", question)
	b.Act("حفظ")
	b.Click("#asking")
	b.Sees("main", "متجرك يسأل المتسوقين")
	b.Open("home", "/setup")
	b.Click("#step-live summary")
	b.Fill("rollout_percent", "100")
	b.Click("#step-live button")
	b.Toasted("بدأ الإرسال الفعلي")

	cart := s.NewCart(s.NewShopper("سارة"))
	page := fakesalla.Page{Snippet: w.Snippet(), Shopper: cart.Shopper, Cart: cart.ID}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { s.Show(w, page) }))
	defer site.Close()
	b.Go(site.URL)
	b.Browser.Click("#add")
	const card = `document.querySelector("awda-consent").shadowRoot`
	b.Await(card + `.querySelector("p").innerText === "` + question + `"`)
	browsertest.Eval[bool](b.Browser, card+`.querySelector("button").click()`)
	w.Await("the yes", func() bool { return worldtest.Rows(w, "opt_ins") == 1 })

	s.Abandon(cart)
	w.Pass(2 * time.Hour)
	received := s.Received(cart.Shopper)
	if len(received) != 1 || !strings.HasPrefix(received[0].Text, "مرحبًا سارة، سلتك في دار الورد") {
		t.Fatalf("she got %+v", received)
	}
	w.CallApp(s.WhatsApp.Receipt(received[0], fakeproviders.Delivered))
	w.Settle()
	assert.Equal(t, "the cart", s.View(cart).State, "delivered")

	b.load(s.Dashboard(w.URL(), fakesalla.Installer, "ar", "light"))
	b.Open("home", "/setup")
	b.Sees("#reach", "100%")
	b.Open("settings", "/consent")
	b.Click(`.tabs [href$=storefront]`)
	assert.Equal(t, "asked, agreed, declined and recorded",
		browsertest.Eval[[]string](b.Browser, `[...answers.querySelectorAll("b")].map((b) => b.innerText)`), []string{"1", "1", "0", "1"})
}

func TestMetasScriptHasAnOriginToItself(t *testing.T) {
	w, s := liveStore(t)
	host := w.SignIn(w.Config.AdminToken, "en")
	allows := func(reply world.Reply) bool {
		policy := reply.Header.Get("Content-Security-Policy")
		return policy == "" || strings.Contains(policy, w.Config.MetaScriptURL)
	}
	apart := func(path string) world.Reply { return w.Fetch(http.MethodGet, w.Config.MetaPageURL+path, "", "") }
	for _, path := range append(pagePaths(t, s, nil), "/sign-in") {
		assert.Equal(t, path+" allows it", allows(host.Get(path)), false)
		assert.Equal(t, path+" on its origin", apart(path).Status, http.StatusNotFound)
	}
	frame := apart("/meta-signup")
	assert.Equal(t, "its frame allows it", frame.Status == http.StatusOK && allows(frame), true)
	assert.Equal(t, "its frame on the console's origin", host.Get("/meta-signup").Status, http.StatusNotFound)
}

func TestChecklistSuggestsDroppingSallasRemindersOnlyOnceCartsCanBeReached(t *testing.T) {
	w, s := liveStore(t)
	host := w.SignIn(w.Config.AdminToken, "en")
	var shoppers []fakesalla.Shopper
	for range 9 {
		shoppers = append(shoppers, s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("سارة")}).Shopper)
	}
	s.Abandon(fakesalla.Cart{})
	s.Grant(shoppers[:2]...)
	s.GrantWhatsApp(shoppers[2])
	w.Settle()
	expectPage(t, host.Get(s.Page("/setup")), http.StatusOK,
		"20% of carts can be reached", "Ask shoppers for consent in your storeUp to 70% more", "opted out10%",
		"Keep Salla's own reminders on", "Needs the networks' approval", "ends in -AD", "allow-list")

	s.Grant(shoppers[2:5]...)
	w.Settle()
	expectPage(t, host.Get(s.Page("/setup")), http.StatusOK, "50% of carts can be reached", "Switch them off")
}

func TestRejectionsWarningsAndHoldsShowInTheConsole(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("دار الورد", "")
	s.Connect(s.WhatsApp)
	w.Settle()
	s.CallBack(shop.WhatsApp, s.WhatsApp.Review("REJECTED", "INVALID_FORMAT", s.WhatsApp.Submitted()[0]))
	w.Deliver(s.Event("app.trial.expired", []byte(`{}`)))
	w.Must(http.MethodPut, s.Path("/channels/sms"), `{"provider": "unifonic", "settings": {"app_sid": "x", "sender_id": "Rose"}}`)
	w.Settle()
	host := w.SignIn(w.Config.AdminToken, "en")
	expectPage(t, host.Get(s.Page("/channels/whatsapp/templates")), http.StatusOK,
		"RejectedIts format or its placeholders were not accepted", "In review", "The trial or subscription has ended")
	expectPage(t, host.Post(s.Page("/channels/sms/test"), nil), http.StatusOK, "The sender name does not end in -AD")
	expectPage(t, host.Post(s.Page("/channels/link-host"), url.Values{"host": {"shop"}}),
		http.StatusUnprocessableEntity, "Must be a host name")
	expectPage(t, host.Post(s.Page("/consent/storefront"), url.Values{"question.ar": {"؟"}}), http.StatusUnprocessableEntity,
		"Must have {{store_name}} and {{channels}}", "Choose at least one channel")
	host.Post(s.Page("/holds/plan/lift"), nil)
	assert.Equal(t, "the hold", get[struct{ Hold string }](s, "").Hold, "")
	host.Post(s.Page("/settings/alerts"), url.Values{"emails": {"a@example.com، b@example.com"}})
	assert.Equal(t, "who is told", get[struct{ Emails []string }](s, "/alert-emails").Emails, []string{"a@example.com", "b@example.com"})
}
