package console_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestMarketerIsWarnedOfEndingATestAndAdoptsItsWinner(t *testing.T) {
	t.Parallel()
	const variants = `"variants": [{"name": "Sooner", "percent": 50, "steps": [
		{"after": "30m", "messages": [{"channel": "sms", "text": {"en": "{{cart_link}} {{unsubscribe_link}}"}}]}]}]`
	w := worldtest.New(t)
	s := w.LiveStore("دار الورد", "{"+variants+"}")
	shoppers := make([]fakesalla.Shopper, 80)
	for i := range shoppers {
		shoppers[i] = s.NewShopper("سارة")
	}
	s.Grant(shoppers...)
	for _, shopper := range shoppers {
		s.Abandon(fakesalla.Cart{Shopper: shopper})
	}
	w.Skip(40 * time.Minute)
	s.Publish(`{"exclude": {"products": ["7"]}, ` + variants + "}")
	for _, shopper := range shoppers {
		if len(s.Received(shopper)) > 0 {
			w.Deliver(s.OrderCreated(s.PutOrder(fakesalla.Order{Shopper: shopper, Total: "100"})))
		}
	}
	w.Skip(8 * 24 * time.Hour)

	key := s.Key("marketer")
	marketer := w.SignIn(key, "en")
	const ends = "so publishing ends the running A/B test"
	expectPage(t, marketer.Get(s.Page("/policy/versions/1")), http.StatusOK, ends)
	w.Must(http.MethodPut, s.Path("/policies/draft"), `{"revision": 0, "based_on": 3, "document": {"daily_cap": 5}}`)
	expectPage(t, marketer.Get(s.Page("/policy/draft")), http.StatusOK, ends)

	b := signIn(t, w, key)
	b.Go(w.URL() + s.Page("/reports/tests"))
	b.Sees("main", "versions 2 to 3")
	inBothLanguages(b, "ab-test-won")
	b.Click("#adopt-winner")
	b.Sees("main", "everyone now gets the steps that you chose")
	adopted := get[version](s, "/policies/current").Document
	assert.Equal(t, "the policy", []any{adopted.Steps[0].After.String(), adopted.HasTest()}, []any{"30m", false})
	assert.Equal(t, "the draft", get[version](s, "/policies/draft").Document.DailyCap, 5)
	expectPage(t, marketer.Post(s.Page("/reports/tests/2/adopt"), url.Values{"variant": {"control"}}),
		http.StatusConflict, "That test has ended")
}

// inBothLanguages audits the English page that the browser shows, and then its Arabic twin on a phone.
func inBothLanguages(b *browsertest.Browser, name string) {
	b.Audit(name)
	b.Screenshot(name + ".en")
	b.Click(`.look [name="lang"]`)
	b.Resize(phone)
	b.Fits(name)
	b.Screenshot(name + ".ar")
	b.Resize(desktop)
	b.Click(`.look [name="lang"]`)
}
