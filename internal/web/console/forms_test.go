package console_test

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/internal/web/console"
	"github.com/awda/awda/shop"
)

func TestViewerSeesNoAddressOrLink(t *testing.T) {
	w, s := liveStore(t)
	cart := cartsInReview(s, 1)[0]
	key, number := s.Key("viewer"), cart.Shopper.Phone
	viewer, api := w.SignIn(key, "en"), w.URL()+"/api/v1"
	stopLink := w.UnsubscribeLink(s.Received(cart.Shopper)[0])
	for what, body := range map[string]string{
		"the cart's page":  viewer.Get(s.Page("/carts/" + string(cart.ID))).Body,
		"the queue":        viewer.Get(s.Page("/review")).Body,
		"the ledger":       viewer.Post(s.Page("/consent"), url.Values{"address": {"0" + number[4:]}}).Body,
		"the API's cart":   w.Fetch(http.MethodGet, api+s.Path("/carts/"+string(cart.ID)+"/contents"), key, "").Body,
		"the API's ledger": w.Fetch(http.MethodPost, api+s.Path("/consents/lookup"), key, `{"address": "`+number+`"}`).Body,
	} {
		if strings.Contains(body, number[1:]) || strings.Contains(body, stopLink) || !strings.Contains(body, "966•••"+number[len(number)-2:]) {
			t.Errorf("%s does not mask the address, or has a working link: %s", what, body)
		}
	}
}

func TestViewersKeyGetsNoCheckoutOrCallbackURL(t *testing.T) {
	w, s := liveStore(t)
	cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("سارة")})
	w.Settle()
	owner, viewer := s.Key("owner"), s.Key("viewer")
	for path, secret := range map[string]string{"/carts/" + string(cart.ID): cart.CheckoutURL, "/channels": s.CallbackURL(shop.SMS)} {
		shown := func(key string) bool {
			return strings.Contains(w.Fetch(http.MethodGet, w.URL()+"/api/v1"+s.Path(path), key, "").Body, secret)
		}
		assert.Equal(t, path+" shows it to the owner, and to a viewer", []bool{shown(owner), shown(viewer)}, []bool{true, false})
	}
}

func TestEveryFormSurvivesBadInput(t *testing.T) {
	w, s := liveStore(t)
	host := w.SignIn(w.Config.AdminToken, "ar")
	names := []string{
		"op", "open", "revision", "based_on", "replaces", "seen", "action", "chosen", "cursor", "q", "address", "from", "to", "test", "provider",
		"rollout_percent", "timezone", "quiet", "steps[0].after", "steps[0].messages[0].channel",
		"quiet_hours[0].from", "min_cart_value.X", "cart",
	}
	for _, value := range []string{"", "-1", "99999999999999999999", "remove steps[7]", "NaN", markup, "\x00", "\xff"} {
		form := url.Values{}
		for _, name := range names {
			form.Set(name, value)
		}
		for _, route := range console.Routes() {
			path := strings.NewReplacer("{store}", string(s.StoreID()), "{id}", url.PathEscape(value+"0"), "{channel}", "sms").Replace(route.Path)
			if route.Method == http.MethodGet {
				path += "?" + form.Encode()
			}
			reply := host.Send(route.Method, path, form, nil)
			if reply.Status == http.StatusInternalServerError || strings.Contains(reply.Body, markup) {
				t.Errorf("%s %s with %q gave %d, or repeated markup", route.Method, route.Path, value, reply.Status)
			}
		}
	}
	expectPage(t, host.Post(s.Page("/settings"), url.Values{"colour": {strings.Repeat("x", 2<<20)}}), http.StatusRequestEntityTooLarge)
}

func TestSettingsComeBackAsTyped(t *testing.T) {
	w, s := liveStore(t)
	owner := w.SignIn(s.Key("owner"), "ar")
	form := url.Values{"mode": {"live"}, "rollout_percent": {"٤٠"}, "timezone": {"Asia/Jeddah"}, "language": {"en"}, "colour": {"#0f766e"}}
	refused := owner.Post(s.Page("/settings"), form)
	expectPage(t, refused, http.StatusUnprocessableEntity, "أدخل منطقة زمنية")
	for _, typed := range []string{`value="٤٠"`, `value="Asia/Jeddah"`, `value="en" selected`} {
		if !strings.Contains(refused.Body, typed) {
			t.Errorf("the form has lost %s", typed)
		}
	}
	form.Set("timezone", "Asia/Dubai")
	owner.Post(s.Page("/settings"), form)
	type switches struct {
		Timezone string
		Percent  int `json:"rollout_percent"`
	}
	assert.Equal(t, "the store", get[switches](s, ""), switches{"Asia/Dubai", 40})
}

func TestSettingsLeftAloneDoNotUndoSomeoneElsesChange(t *testing.T) {
	w, s := liveStore(t)
	owner, form := w.SignIn(s.Key("owner"), "en"), url.Values{}
	seenField := regexp.MustCompile(`name="(seen\.(\w+))" value="([^"]*)"`)
	for _, seen := range seenField.FindAllStringSubmatch(owner.Get(s.Page("/settings")).Body, -1) {
		form.Set(seen[1], seen[3])
		form.Set(seen[2], seen[3])
	}
	s.Patch(`{"mode": "shadow", "rollout_percent": 5}`)
	form.Set("colour", "#112233")
	owner.Post(s.Page("/settings"), form)
	type switches struct {
		Mode, Colour string
		Percent      int `json:"rollout_percent"`
	}
	assert.Equal(t, "the store", get[switches](s, ""), switches{"shadow", "#112233", 5})
}

func TestCartsPageByCursorWithinTheirFilter(t *testing.T) {
	w, s := liveStore(t)
	s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("The day before")})
	w.Skip(24 * time.Hour)
	for range 30 {
		s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("Sara")})
	}
	s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Noura")})
	w.Settle()
	viewer, seen := w.SignIn(s.Key("viewer"), "en"), map[string]bool{}
	var sizes []int
	for next := []string{"", s.Page("/carts?reason=no_consent&from=2027-01-05&until=2027-01-05")}; next != nil; {
		body := viewer.Get(html.UnescapeString(next[1])).Body
		ids := regexp.MustCompile(`/carts/\d+`).FindAllString(body, -1)
		for _, id := range ids {
			seen[id] = true
		}
		sizes, next = append(sizes, len(ids)), regexp.MustCompile(`href="([^"]*cursor=[^"]*)"`).FindStringSubmatch(body)
	}
	assert.Equal(t, "pages, and carts in all", append(sizes, len(seen)), []int{25, 5, 30})
}

func TestBackfillShowsItsSizeBeforeAnythingIsSent(t *testing.T) {
	w := worldtest.New(t)
	s := w.OpenStore("Dar Alward")
	s.Install()
	s.Connect(s.SMS)
	for _, age := range []time.Duration{time.Hour, 30 * time.Hour, 60 * time.Hour} {
		s.PutCart(fakesalla.Cart{Shopper: s.Consenting("Sara"), UpdatedAt: w.Clock.Now().Add(-age)})
	}
	s.Sweep()
	s.Patch(`{"mode": "live"}`)
	draft := worldtest.Policy(`"backfill": "48h"`, "1h")
	w.Must(http.MethodPut, s.Path("/policies/draft"), `{"revision": 0, "based_on": 1, "document": `+draft+`}`)
	w.Pass(time.Hour)
	expectPage(t, w.SignIn(s.Key("marketer"), "en").Get(s.Page("/policy/draft")), http.StatusOK, "The backfill takes in 2 carts")
	assert.Equal(t, "messages before publishing", s.SMS.Count(), 0)
	w.Must(http.MethodPost, s.Path("/policies/draft/publish?revision=1"), "")
	w.Pass(time.Hour)
	assert.Equal(t, "messages after it", s.SMS.Count(), 2)
}

func TestAttestationReleasesCartsThatLackedConsent(t *testing.T) {
	w, s := liveStore(t)
	cart := s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("Sara")})
	w.Pass(2 * time.Hour)
	owner := w.SignIn(s.Key("owner"), "en")
	owner.Post(s.Page("/consent/attestation"), url.Values{"statement": {"An unticked box at checkout"}})
	w.Settle()
	assert.Equal(t, "messages", len(s.Received(cart.Shopper)), 1)
	expectPage(t, owner.Get(s.Page("/team/audit")), http.StatusOK, "The owner Recorded the attestation")
}

func TestHostSeesWhatNeedsAttentionAndPausesAll(t *testing.T) {
	w, calm := liveStore(t)
	troubled := w.LiveStore("Troubled", worldtest.Policy("", "1h"))
	cartsInReview(troubled, 1)
	host := w.SignIn(w.Config.AdminToken, "en")
	body := host.Get("/fleet").Body
	if strings.Index(body, string(troubled.StoreID())) > strings.Index(body, string(calm.StoreID())) {
		t.Error("the store with a cart in review is not first")
	}

	cart := calm.Abandon(fakesalla.Cart{Shopper: calm.Consenting("Sara")})
	calm.OnCall(func(fakesalla.Call) *fakesalla.Fault { // during the gate's own read
		if w.Clock.Now().Sub(cart.UpdatedAt) >= time.Hour {
			host.Post("/fleet/pause", url.Values{"paused": {"on"}})
		}
		return nil
	})
	w.Pass(2 * time.Hour)
	calm.OnCall(nil)
	assert.Equal(t, "messages while all are paused", len(calm.Received(cart.Shopper)), 0)
	expectPage(t, w.SignIn(calm.Key("owner"), "en").Get(calm.Page("")), http.StatusOK, "The host has paused")
	host.Post("/fleet/pause", nil)
	w.Settle()
	assert.Equal(t, "messages afterwards", len(calm.Received(cart.Shopper)), 1)
}
