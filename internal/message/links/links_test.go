package links_test

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const (
	bilingualPolicy = `"steps": [
		{"after": "1h", "messages": [{"channel": "sms", "text": {
			"ar": "سلتك {{cart_link}} {{unsubscribe_link}}", "en": "Your cart {{cart_link}} {{unsubscribe_link}}"}}]},
		{"after": "24h", "messages": [{"channel": "sms", "text": {"ar": "سلتك {{cart_link}} {{unsubscribe_link}}"}}]}]`

	saysStopped = "Reminders stopped"
)

// reminder is the first of a cart's two reminders, which has just been sent.
type reminder struct {
	*world.World
	store              *world.Store
	cart               fakesalla.Cart
	cartLink, stopLink string
}

func remind(t *testing.T, storeName, language string) reminder {
	t.Helper()
	w := worldtest.New(t)
	s := w.LiveStore(storeName, worldtest.Policy(bilingualPolicy))
	s.Patch(`{"language": "` + language + `"}`)
	cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	w.Pass(2 * time.Hour)
	received := s.Received(cart.Shopper)
	if len(received) != 1 {
		t.Fatalf("the shopper got %d messages", len(received))
	}
	return reminder{World: w, store: s, cart: cart, cartLink: w.CartLink(received[0]), stopLink: w.UnsubscribeLink(received[0])}
}

// optOuts lists the actor of each revocation in the ledger.
func (r reminder) optOuts(t *testing.T) (all []string) {
	t.Helper()
	r.Settle()
	err := r.Pool.QueryRow(t.Context(), `SELECT array_agg(actor) FROM consents WHERE status = 'revoked'`).Scan(&all)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

var oneOptOut = []string{"shopper"}

func expectPage(t *testing.T, reply world.Reply, status int, texts ...string) {
	t.Helper()
	assert.Equal(t, "status", reply.Status, status)
	for _, text := range texts {
		if !strings.Contains(reply.Body, text) {
			t.Errorf("the page lacks %q", text)
		}
	}
	for name, value := range map[string]string{
		"Content-Type": "text/html; charset=utf-8", "Content-Security-Policy": "default-src 'none'",
		"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex",
	} {
		if got := reply.Header.Get(name); !strings.HasPrefix(got, value) {
			t.Errorf("%s is %q, want %q", name, got, value)
		}
	}
}

func TestCartLinkLeadsToTheCurrentCheckout(t *testing.T) {
	r := remind(t, "Dar Alward", "ar")
	leadsTo := func(url string) {
		t.Helper()
		for _, method := range []string{http.MethodGet, http.MethodHead} {
			reply := r.Fetch(method, r.cartLink, "", "")
			assert.Equal(t, method+" status", reply.Status, http.StatusFound)
			assert.Equal(t, "Location", reply.Header.Get("Location"), url)
			assert.Equal(t, "Cache-Control", reply.Header.Get("Cache-Control"), "no-store")
		}
	}
	leadsTo(r.cart.CheckoutURL)

	r.cart.CheckoutURL = "https://moved.example.com/checkout?cart=1&step=2"
	r.store.PutCart(r.cart)
	r.Pass(24 * time.Hour)
	leadsTo(r.cart.CheckoutURL)
}

func TestCartWithoutACheckoutLeadsToTheStore(t *testing.T) {
	r := remind(t, "Dar Alward", "ar")
	r.cart.CheckoutURL = "not a URL"
	r.store.PutCart(r.cart)
	r.Pass(24 * time.Hour)
	assert.Equal(t, "the target", r.Fetch(http.MethodGet, r.cartLink, "", "").Header.Get("Location"), "https://shop.example.com")
}

// Mail scanners fetch every link of a message before its recipient sees it.
func TestOnlyAPostUnsubscribes(t *testing.T) {
	r := remind(t, "Dar Alward", "ar")
	r.store.Patch(`{"paused": true}`)
	r.Pass(24 * time.Hour)
	statuses := func() (all []string) {
		for _, message := range r.store.View(r.cart).Messages {
			all = append(all, message.Status)
		}
		return all
	}

	expectPage(t, r.Fetch(http.MethodHead, r.stopLink, "", ""), http.StatusOK)
	expectPage(t, r.Fetch(http.MethodGet, r.stopLink, "", ""), http.StatusOK, `<form method="post">`)
	assert.Equal(t, "opt-outs after HEAD and GET", r.optOuts(t), nil)
	assert.Equal(t, "messages after HEAD and GET", statuses(), []string{"sent", "pending"})

	for range 2 {
		expectPage(t, r.Fetch(http.MethodPost, r.stopLink, "", ""), http.StatusOK, saysStopped)
		r.Skip(time.Minute)
	}
	assert.Equal(t, "opt-outs", r.optOuts(t), oneOptOut)
	assert.Equal(t, "messages", statuses(), []string{"sent", "cancelled"})
	assert.Equal(t, "reason", r.store.View(r.cart).Reason, "opted_out")

	r.store.Patch(`{"paused": false}`)
	r.Pass(24 * time.Hour)
	assert.Equal(t, "messages received", len(r.store.Received(r.cart.Shopper)), 1)
}

func TestOneClickPostsUnsubscribe(t *testing.T) {
	for contentType, body := range map[string]string{
		"application/x-www-form-urlencoded": "List-Unsubscribe=One-Click",
		"multipart/form-data; boundary=b":   "--b\r\nContent-Disposition: form-data; name=\"List-Unsubscribe\"\r\n\r\nOne-Click\r\n--b--\r\n",
	} {
		r := remind(t, "Dar Alward", "ar")
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, r.stopLink, strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("Content-Type", contentType)
		response, err := r.Client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		assert.Equal(t, "the status for "+contentType, response.StatusCode, http.StatusOK)
		assert.Equal(t, "opt-outs", r.optOuts(t), oneOptOut)
	}
}

func TestTokenWorksOnItsOwnRouteOnly(t *testing.T) {
	r := remind(t, "Dar Alward", "ar")
	for _, c := range []struct{ method, url string }{
		{http.MethodGet, strings.Replace(r.stopLink, "/u/", "/c/", 1)},
		{http.MethodGet, strings.Replace(r.cartLink, "/c/", "/u/", 1)},
		{http.MethodPost, strings.Replace(r.cartLink, "/c/", "/u/", 1)},
		{http.MethodPost, r.stopLink[:len(r.stopLink)-1]},
		{http.MethodPost, r.URL() + "/u/AAAAAAAAAAAA"},
		{http.MethodGet, r.URL() + "/c/%00%ff"},
		{http.MethodGet, r.URL() + "/u/AAAAAAAAAAAA/"},
		{http.MethodGet, r.URL() + "/u/"},
		{http.MethodGet, r.URL() + "/c"},
	} {
		expectPage(t, r.Fetch(c.method, c.url, "", ""), http.StatusNotFound, "هذا الرابط لا يعمل", "This link")
	}
	assert.Equal(t, "opt-outs", r.optOuts(t), nil)
}

func TestLinksOutlastWhatAPhoneOrASentenceAdds(t *testing.T) {
	r := remind(t, "Dar Alward", "ar")
	forms := []string{"%E2%80%8F<>", "/<>", "<>?fbclid=1", "<>/?a=b", "<>%20to%20stop", "<>Thanks", "<>.Thanks/again", "<>%0Aللإيقاف"}
	for mark := range strings.FieldsSeq("/ // /. . ... , ، ) ). ] > \" ' » ! ؟ \u200f \u202c") {
		var encoded strings.Builder
		for _, b := range []byte(mark) {
			fmt.Fprintf(&encoded, "%%%02X", b)
		}
		forms = append(forms, "<>"+mark, "<>"+encoded.String())
	}
	for _, form := range forms {
		passedOn := func(link string) string {
			route, token := path.Split(link)
			return route + strings.Replace(form, "<>", token, 1)
		}
		for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost} {
			target := r.Fetch(method, passedOn(r.cartLink), "", "").Header.Get("Location")
			assert.Equal(t, method+" of the cart's "+form, target, r.cart.CheckoutURL)
			assert.Equal(t, method+" of the opt-out's "+form, r.Fetch(method, passedOn(r.stopLink), "", "").Status, http.StatusOK)
		}
	}
	assert.Equal(t, "opt-outs", r.optOuts(t), oneOptOut)
}

func TestPageSpeaksTheMessagesLanguageFirst(t *testing.T) {
	const arabic, english = `lang="ar" dir="rtl">`, `lang="en" dir="ltr">`
	for language, texts := range map[string][]string{
		"ar": {"<html " + arabic, "<h1>إيقاف", english, "<h2>Stop"},
		"en": {"<html " + english, "<h1>Stop", arabic, "<h2>إيقاف"},
	} {
		r := remind(t, "Dar Alward", language)
		r.store.Patch(`{"language": "ar"}`)
		expectPage(t, r.Fetch(http.MethodGet, r.stopLink, "", ""), http.StatusOK, texts...)
	}
}

func TestPageNamesTheStoreAsTextAndNoShopper(t *testing.T) {
	r := remind(t, `<b>Ward</b> & "Co"`, "ar")
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		reply := r.Fetch(method, r.stopLink, "", "")
		expectPage(t, reply, http.StatusOK, "&lt;b&gt;Ward&lt;/b&gt; &amp; &#34;Co&#34;")
		for _, text := range []string{"<b>", r.cart.Shopper.Name, r.cart.Shopper.Phone[4:], r.cart.Shopper.Email} {
			if strings.Contains(reply.Body, text) {
				t.Errorf("the page after %s holds %q", method, text)
			}
		}
	}
}

func TestUnrecordedOptOutDoesNotLookLikeSuccess(t *testing.T) {
	r := remind(t, "Dar Alward", "ar")
	refused := func(status int) {
		t.Helper()
		expectPage(t, r.Fetch(http.MethodPost, r.stopLink, "", ""), status, "Reminders are still on", `<form method="post">`)
	}
	if _, err := r.Pool.Exec(t.Context(), `ALTER TABLE consents ADD CONSTRAINT fault CHECK (false) NOT VALID`); err != nil {
		t.Fatal(err)
	}
	refused(http.StatusInternalServerError)

	pgtest.Admit(t, r.Config.DatabaseURL, false)
	refused(http.StatusServiceUnavailable)
	for _, link := range []string{r.cartLink, r.stopLink} {
		expectPage(t, r.Fetch(http.MethodGet, link, "", ""), http.StatusServiceUnavailable, "unavailable")
	}
}
