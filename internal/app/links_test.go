package app_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func mode(s *world.Store) string { return worldtest.Get[struct{ Mode string }](s, "").Mode }

func TestStoreCannotGoLiveOnLinksThatNoShopperCanOpen(t *testing.T) {
	w := worldtest.New(t)
	already, s := w.LiveStore("Already live", ""), w.OpenStore("New")
	s.Install()
	w.Config.PublicURL = "http://127.0.0.2:1" // outside the trusted network
	w.Restart()

	reply := w.Call(http.MethodPatch, s.Path(""), `{"mode": "live", "rollout_percent": 5}`)
	if reply.Status != http.StatusUnprocessableEntity || !strings.Contains(reply.Body, "AWDA_PUBLIC_URL") {
		t.Errorf("the API answered %d %s", reply.Status, reply.Body)
	}
	form := url.Values{"mode": {"live"}, "rollout_percent": {"100"}, "timezone": {"Asia/Riyadh"}, "language": {"ar"}}
	refusals := map[string]string{"en": "shoppers could not open the links", "ar": "لن يستطيعوا فتح الروابط"}
	for language, words := range refusals {
		console := w.SignIn(w.Config.AdminToken, language)
		for _, page := range []string{"/setup", "/settings"} {
			if body := console.Get(s.Page(page)).Body; !strings.Contains(body, words) || strings.Contains(body, "/setup/live") {
				t.Errorf("%s in %s offers to go live, or does not say why it cannot", page, language)
			}
		}
		for _, page := range []string{"/setup/live", "/settings"} {
			reply := console.Post(s.Page(page), form)
			if reply.Status != http.StatusUnprocessableEntity || !strings.Contains(reply.Body, words) {
				t.Errorf("%s in %s answered %d, without %q", page, language, reply.Status, words)
			}
		}
	}
	already.Patch(`{"mode": "live", "rollout_percent": 50}`)
	assert.Equal(t, "the modes", []string{mode(already), mode(s)}, []string{"live", "shadow"})

	w.Must(http.MethodPut, s.Path("/link-host"), `{"host": "`+strings.TrimPrefix(w.URL(), "http://")+`"}`)
	s.Patch(`{"mode": "live"}`)
	assert.Equal(t, "the mode with a link host", mode(s), "live")
}

func TestDemoGoesLiveOnAnyAddress(t *testing.T) {
	w := worldtest.New(t, func(c *app.Config) { c.TrustedNetworks, c.Demo = nil, true })
	s := w.OpenStore("Store")
	s.Install()
	s.Patch(`{"mode": "live"}`)
	assert.Equal(t, "the mode", mode(s), "live")
}

func TestDoctorFailsLiveStoresWithPrivateLinksOrNoMailServer(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("Store", "")
	config := w.Config
	config.PublicURL, config.TrustedNetworks = w.URL(), nil
	runDoctor := func(healthy bool, phrases ...string) {
		t.Helper()
		var out strings.Builder
		err := app.Doctor(t.Context(), config, &out)
		for _, phrase := range phrases {
			if (err == nil) != healthy || !strings.Contains(out.String(), phrase) {
				t.Errorf("got %v, want %q in:\n%s", err, phrase, &out)
			}
		}
	}
	runDoctor(false, "FAIL The links", "send such links: "+string(s.StoreID()), "FAIL The mail server", "AWDA_SMTP_URL")
	s.Patch(`{"mode": "shadow"}`)
	runDoctor(true, "warn The links", "warn The mail server", "ok   The tools for backups")
}
