package console_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/internal/web/console"
	"github.com/awda/awda/shop"
)

const desktop, phone = 1280, 375

// markup stands for hostile text from a user. Every page must show it as text.
const markup = `<img src=x onerror=alert(1)>`

// populate gives a store something on every page, and returns the ids in their paths.
func populate(w *world.World, s *world.Store) (ids map[string]string) {
	s.ConnectWhatsApp()
	conversation := populateConversation(s)
	reminded := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("نورة")})
	s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("هند"), Total: "1234.5"})
	s.PutCart(fakesalla.Cart{Shopper: s.Consenting("ريم")})
	cartsInReview(s, 2)
	w.Fetch(http.MethodGet, w.CartLink(s.Received(reminded.Shopper)[0]), "", "")
	w.Must(http.MethodPost, s.Path("/carts/"+string(reminded.ID)+"/decisions"), `{"action": "stop", "note": "`+markup+`"}`)
	w.Deliver(s.CartPurchased(reminded), s.Event("abandoned.cart", json.RawMessage(`"unreadable"`)))
	s.Sweep()
	s.SMS.Revoke()
	w.Pass(time.Hour)

	w.Must(http.MethodPost, s.Path("/policies?note="+url.QueryEscape(markup)), `{"holdout_percent": 10, `+worldtest.UnpaidSteps("1h")+`,
		"variants": [{"name": "B", "percent": 50, "steps": [{"after": "2h", "messages": [
			{"channel": "whatsapp", "template": {"ar": "b"}, "link_button": true}]}]}]}`)
	unpaid := s.LeaveUnpaid(fakesalla.Order{Shopper: s.Consenting("لمى")})
	w.Pass(20 * time.Minute)
	season := schedule(s, "white_friday", `{"name": "`+markup+`", "starts_at": "2027-11-26T00:00", "ends_at": "2027-11-30T00:00"}`)
	w.Must(http.MethodPut, s.Path("/policies/draft"), `{"revision": 0, "based_on": 1,
		"document": {"min_gap": "20h", "backfill": "48h", "quiet_hours": [{"from": "21:00", "to": "09:00"}]}}`)
	w.Must(http.MethodPost, s.Path("/invitations"), `{"name": "`+markup+`", "role": "marketer"}`)
	w.Must(http.MethodPost, s.Path("/consents/imports?channel=sms&source="+url.QueryEscape(markup)), "Phone,Status\n0551234500,no\n0551,yes")
	s.Key("viewer")
	sweep := get[struct{ Sweeps []struct{ ID string } }](s, "/sweeps").Sweeps[0].ID
	ids = populateWebhooks(s)
	maps.Copy(ids, map[string]string{"/carts/": string(reminded.ID), "/versions/": "1", "/sweeps/": sweep, "/channels/": string(shop.SMS)})
	maps.Copy(ids, map[string]string{"/seasons/": season, "/programmes/": "high_value", "/conversations/": conversation})
	ids["/unpaid/"] = string(unpaid.ID)
	return ids
}

// pagePaths returns the path of every page that is no download.
func pagePaths(t *testing.T, s *world.Store, ids map[string]string) (paths []string) {
	for _, route := range console.Routes() {
		path := strings.Replace(route.Path, "{store}", string(s.StoreID()), 1)
		for before, id := range ids {
			path = strings.NewReplacer(before+"{id}", before+id, before+"{channel}", before+id, before+"{event}", before+id).Replace(path)
		}
		switch {
		case route.Method != http.MethodGet || strings.Contains(path, "/export") || strings.HasSuffix(path, "/media"):
		case !strings.Contains(path, "{"):
			paths = append(paths, path)
		case ids != nil:
			t.Errorf("nothing is populated for %s", path)
		}
	}
	return paths
}

// otherSizes lists the sizes of type on a page that are not among Salla's five.
const otherSizes = `[...new Set([...main.querySelectorAll("*")]
	.filter((e) => [...e.childNodes].some((n) => n.nodeType === Node.TEXT_NODE && n.data.trim()) && e.checkVisibility())
	.map((e) => getComputedStyle(e).fontSize))].filter((size) => !["11px", "13px", "14px", "16px", "20px"].includes(size))`

// Each page is audited in Arabic at desktop width in the light theme, and in English at phone width in the dark theme. A
// store's pages are audited inside the dashboard, and must also fit Awda's own shell.
func TestEveryPagePassesTheBrowserAudit(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("دار الورد", "")
	var ofStore, ofHost []string
	for _, path := range append(pagePaths(t, s, populate(w, s)), s.Page("/carts/nowhere")) {
		if strings.HasPrefix(path, s.Page("")) {
			ofStore = append(ofStore, path)
		} else {
			ofHost = append(ofHost, path)
		}
	}
	ofHost = append(ofHost, s.Page(""), "/sign-in", "/join/TOKEN", s.Page("/nowhere"))

	for _, look := range []struct {
		language, theme string
		audited, other  int64
	}{{"ar", "light", desktop, phone}, {"en", "dark", phone, desktop}} {
		t.Run(look.language, func(t *testing.T) {
			d := openDashboard(t, s, look.language, look.theme)
			b, query := d.Browser, "?"+url.Values{"lang": {look.language}, "theme": {look.theme}}.Encode()
			show := func(path string, width int64) (name string) {
				b.Resize(width)
				browsertest.Eval[bool](b, fmt.Sprintf(`history.replaceState({htmx: true}, "", %q);
					htmx.ajax("GET", location.href, "body").then(() => true)`, path+query))
				b.Settle()
				if page := browsertest.Eval[string](b, `app.dataset.page`); (page == "failure") != strings.HasSuffix(path, "/nowhere") {
					t.Errorf("%s shows the page %q", path, page)
				}
				return strings.ReplaceAll(strings.Trim(strings.TrimPrefix(path, s.Page("")), "/"), "/", "-") + "." + look.language
			}
			audit := func(shell, path string, keepsTheRules func()) {
				name := shell + "-" + show(path, look.audited)
				assert.Equal(t, name+": users' markup", browsertest.Eval[int](b, `document.querySelectorAll("[onerror]").length`), 0)
				assert.Equal(t, name+": other sizes of type", browsertest.Eval[[]string](b, otherSizes), []string{})
				b.Audit(name)
				keepsTheRules()
				b.Screenshot(fmt.Sprint(name, ".", look.audited))
				b.Resize(look.other)
				b.Fits(name)
				b.Screenshot(fmt.Sprint(name, ".", look.other))
			}
			for _, path := range ofStore {
				audit("dashboard", path, d.keepsTheRules)
				d.Shows("#title", browsertest.Eval[string](b, `main.querySelector("h1").textContent.replace(/[\u2068\u2069]/g, "").trim()`))
			}

			b.Go(w.URL() + "/sign-in" + query)
			b.Fill("key", w.Config.AdminToken)
			b.Click("button.primary")
			for _, path := range ofStore {
				b.Fits("own-" + show(path, look.audited))
			}
			for _, path := range ofHost {
				audit("own", path, func() {})
			}
		})
	}
}

var emptyTable = regexp.MustCompile(`<tbody>\s*</tbody>`)

func TestEveryPageOfANewStoreHasAnEmptyState(t *testing.T) {
	w := worldtest.New(t)
	s := w.OpenStore(markup)
	s.Install()
	w.Settle()
	for _, language := range []string{"ar", "en"} {
		host := w.SignIn(w.Config.AdminToken, language)
		for _, path := range pagePaths(t, s, nil) {
			reply := host.Get(path)
			expectPage(t, reply, http.StatusOK)
			if strings.Contains(reply.Body, markup) || emptyTable.MatchString(reply.Body) {
				t.Errorf("%s has a user's markup, or an empty table", path)
			}
		}
	}
}
