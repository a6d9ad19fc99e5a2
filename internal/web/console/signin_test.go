package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

type jsonField struct {
	ID, Role  string
	SallaUser string `json:"salla_user"`
}

func members(s *world.Store) []jsonField {
	return get[struct{ Members []jsonField }](s, "/members").Members
}

func fromDashboard(s *world.Store, user string) world.Reply {
	return world.Visitor{World: s.World}.Get("/?lang=en&token=" + s.DashboardToken(user))
}

func TestInstallerBecomesOwnerAndOtherStaffViewers(t *testing.T) {
	w, s := liveStore(t)
	const colleague = "8000000002"
	entered := fromDashboard(s, colleague)
	expectPage(t, entered, http.StatusOK, "Home")
	fromDashboard(s, fakesalla.Installer)
	assert.Equal(t, "members", members(s), []jsonField{{"1", "viewer", colleague}, {"2", "owner", fakesalla.Installer}})

	session := http.Header{"Awda-Session": {regexp.MustCompile(`data-session="(\w+)"`).FindStringSubmatch(entered.Body)[1]}}
	pause := func() int {
		return world.Visitor{World: w}.Send(http.MethodPost, s.Page("/pause"), url.Values{"paused": {"on"}}, session).Status
	}
	assert.Equal(t, "a viewer's pause", pause(), http.StatusForbidden)
	w.Must(http.MethodPatch, s.Path("/members/1"), `{"role": "operator"}`)
	assert.Equal(t, "after promotion, in the same session", pause(), http.StatusSeeOther)
	w.Must(http.MethodDelete, s.Path("/members/1"), "")
	assert.Equal(t, "after revocation", pause(), http.StatusUnauthorized)
	expectPage(t, fromDashboard(s, colleague), http.StatusForbidden)
}

func TestDashboardSignInNeedsATokenThatSallaConfirms(t *testing.T) {
	w, s := liveStore(t)
	nobody, token := world.Visitor{World: w}, s.DashboardToken(fakesalla.Installer)
	expectPage(t, nobody.Get("/?lang=en&token=made-up"), http.StatusUnauthorized, "Salla did not confirm who you are")
	expectPage(t, fromDashboard(w.OpenStore("Not installed"), fakesalla.Installer), http.StatusNotFound, "install")
	w.Skip(time.Hour)
	expectPage(t, nobody.Get("/?token="+token), http.StatusUnauthorized)
	assert.Equal(t, "members", members(s), []jsonField{})

	reply := fromDashboard(s, fakesalla.Installer)
	policy := reply.Header.Get("Content-Security-Policy")
	if !strings.HasSuffix(policy, "frame-ancestors "+w.Salla.DashboardURL()) ||
		reply.Header.Get("Set-Cookie") != "" || strings.Contains(reply.Body, "embedded-") {
		t.Errorf("the policy is %q and the cookie %q, or the page repeats the token", policy, reply.Header.Get("Set-Cookie"))
	}
}

func TestInvitationWorksOnceWithinAWeek(t *testing.T) {
	w, s := liveStore(t)
	nobody := world.Visitor{World: w}
	path := func(reply world.Reply) string {
		return strings.TrimPrefix(world.Decode[struct{ URL string }](w, reply).URL, w.URL())
	}
	first := path(w.Must(http.MethodPost, s.Path("/invitations"), `{"name": "Support", "role": "operator"}`))
	expectPage(t, nobody.Get(first), http.StatusOK)
	assert.Equal(t, "where it leads", nobody.Post(first, nil).Header.Get("Location"), s.Page(""))
	expectPage(t, nobody.Post(first+"?lang=en", nil), http.StatusUnprocessableEntity, "has been used")

	second := path(w.Must(http.MethodPost, s.Path("/members/1/invitation"), ""))
	w.Skip(7*24*time.Hour + time.Minute)
	expectPage(t, nobody.Post(second, nil), http.StatusUnprocessableEntity)
}

func TestSessionEndsWithItsCredential(t *testing.T) {
	w, s := liveStore(t)
	key := s.Key("owner")
	byKey, leaving, host := w.SignIn(key, "en"), w.SignIn(key, "en"), w.SignIn(w.Config.AdminToken, "en")
	if !byKey.Session.HttpOnly || byKey.Session.SameSite != http.SameSiteLaxMode {
		t.Errorf("the cookie is %s", byKey.Session)
	}
	statuses := func() string {
		return fmt.Sprint(byKey.Get(s.Page("")).Status, leaving.Get(s.Page("")).Status, host.Get(s.Page("")).Status)
	}
	leaving.Post("/sign-out", nil)
	assert.Equal(t, "after one signs out", statuses(), "200 401 200")
	w.Must(http.MethodDelete, s.Path("/members/1"), "")
	assert.Equal(t, "after the key is revoked", statuses(), "401 401 200")
	assert.Equal(t, "the key itself", w.Fetch(http.MethodGet, w.URL()+"/api/v1"+s.Path(""), key, "").Status, http.StatusUnauthorized)
	w.Config.AdminToken = "another token"
	w.Restart()
	assert.Equal(t, "after the admin token changes", statuses(), "401 401 401")
}

func TestOverTLSOnlyTheConsolesOwnHostCanSetItsCookie(t *testing.T) {
	w := worldtest.New(t, func(c *app.Config) { c.PublicURL = "https://awda.example" })
	host := w.SignIn(w.Config.AdminToken, "en")
	if cookie := host.Session; cookie.Name != "__Host-awda_session" || !cookie.Secure || cookie.Domain != "" {
		t.Errorf("the cookie is %s", cookie)
	}
	assert.Equal(t, "with it", host.Get("/fleet").Status, http.StatusOK)
	host.Session.Name = "awda_session"
	assert.Equal(t, "with one that a neighbour could set", host.Get("/fleet").Status, http.StatusUnauthorized)
}

func TestSignInIsLimitedForEachAddress(t *testing.T) {
	w, _ := liveStore(t)
	try := func(address, key string) int {
		header := http.Header{"X-Forwarded-For": {address}}
		return world.Visitor{World: w}.Send(http.MethodPost, "/sign-in", url.Values{"key": {key}}, header).Status
	}
	for n := range 20 {
		assert.Equal(t, "a wrong key", try(fmt.Sprintf("198.51.100.%d, 203.0.113.1", n), "awda_wrong"), http.StatusUnprocessableEntity)
	}
	assert.Equal(t, "the right one, too late", try("203.0.113.1", w.Config.AdminToken), http.StatusTooManyRequests)
	assert.Equal(t, "someone else", try("203.0.113.2", w.Config.AdminToken), http.StatusSeeOther)
	w.Skip(5 * time.Minute)
	assert.Equal(t, "later", try("203.0.113.1", w.Config.AdminToken), http.StatusSeeOther)
}

func TestFormsRefuseOtherSites(t *testing.T) {
	w, s := liveStore(t)
	host := w.SignIn(w.Config.AdminToken, "en")
	form := url.Values{"paused": {"on"}, "back": {"https://elsewhere.example/"}}
	for _, header := range []http.Header{
		{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Origin": {"https://elsewhere.example"}},
	} {
		assert.Equal(t, fmt.Sprint(header), host.Send(http.MethodPost, s.Page("/pause"), form, header).Status, http.StatusForbidden)
	}
	assert.Equal(t, "paused", get[struct{ Paused bool }](s, "").Paused, false)
	assert.Equal(t, "the way back", host.Post(s.Page("/pause"), form).Header.Get("Location"), "/")
	assert.Equal(t, "the API with a cookie", host.Get("/api/v1"+s.Path("")).Status, http.StatusUnauthorized)
}
