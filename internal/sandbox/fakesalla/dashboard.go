package fakesalla

import (
	"html/template"
	"net/http"
	"net/url"
	"strings"
)

// The page keeps the names of the messages that its frame has sent in window.heard.
var dashboardPage = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en"><title>Dashboard</title><link rel="icon" href="data:,">
<body style="margin: 0">
<iframe title="App" src="{{.Source}}" style="border: 0; width: 100vw; height: 100vh"></iframe>
<script>
window.heard = [];
window.tell = (event, payload) => frames[0].postMessage({event, payload, timestamp: Date.now(), source: "merchant-dashboard"}, "*");
addEventListener("message", ({data}) => {
  heard.push(data.event);
  if (data.event === "embedded::iframe.ready") tell("embedded::context.provide", {layout: {theme: {{.Theme}}, locale: {{.Language}}}});
});
</script>`))

// DashboardURL returns the dashboard's origin, which is another site than the API's and Awda's.
func (s *Salla) DashboardURL() string { return strings.Replace(s.url, "127.0.0.1", "localhost", 1) }

// Dashboard returns the page that frames an app for one of the staff.
func (s *Shop) Dashboard(appURL, user, language, theme string) string {
	query := url.Values{"token": {s.DashboardToken(user)}, "lang": {language}, "theme": {theme}, "app_id": {AppID}}
	return s.salla.DashboardURL() + "/embedded/app?" + url.Values{"src": {appURL + "/?" + query.Encode()}}.Encode()
}

func dashboard(w http.ResponseWriter, r *http.Request) {
	source, err := url.Parse(r.FormValue("src"))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	_ = dashboardPage.Execute(w, map[string]string{ // a failure means that the browser has gone
		"Source": source.String(), "Theme": source.Query().Get("theme"), "Language": source.Query().Get("lang"),
	})
}
