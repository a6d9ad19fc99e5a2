package fakesalla

import (
	"crypto/rand"
	_ "embed" // for the page
	"html/template"
	"net/http"
	"net/url"
	"strings"
)

var (
	//go:embed dashboard.html
	dashboardSource string
	//go:embed dashboard.js
	dashboardScript string

	dashboardPage = template.Must(template.New("").Parse(dashboardSource))
)

// StrictFrame is added to a dashboard's URL to deny its frame downloads and new windows. Salla does not say what it allows.
const StrictFrame = "&strict=on"

// staffSession is one of a shop's staff, signed in to the dashboard, with an app open.
type staffSession struct {
	shop         *Shop
	user, appURL string
}

// DashboardURL returns the dashboard's origin, which is another site than the API's and Awda's.
func (s *Salla) DashboardURL() string { return strings.Replace(s.url, "127.0.0.1", "localhost", 1) }

// Dashboard returns the page that frames an app for one of the staff. Each load of it gives the app a new token.
func (s *Shop) Dashboard(appURL, user, language, theme string) string {
	key := rand.Text()
	s.salla.staff.Store(key, staffSession{shop: s, user: user, appURL: appURL})
	return s.salla.DashboardURL() + "/embedded/app?" + url.Values{"session": {key}, "lang": {language}, "theme": {theme}}.Encode()
}

func (s *Salla) dashboard(w http.ResponseWriter, r *http.Request) {
	found, _ := s.staff.Load(r.FormValue("session"))
	session, ok := found.(staffSession)
	if !ok {
		http.NotFound(w, r)
		return
	}
	language, theme := r.FormValue("lang"), r.FormValue("theme")
	query := url.Values{"token": {session.shop.DashboardToken(session.user)}, "lang": {language}, "theme": {theme}, "app_id": {AppID}}
	if r.Form.Has("unreliable_address") { // an app must take its look from the handshake
		query.Del("lang")
		query.Del("theme")
	}
	_ = dashboardPage.Execute(w, struct { // a failure means that the browser has gone
		Store, Source, Language, Theme string
		Strict                         bool
		Script                         template.JS
	}{session.shop.name, session.appURL + "/?" + query.Encode(), language, theme, r.Form.Has("strict"), template.JS(dashboardScript)})
}
