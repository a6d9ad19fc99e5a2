package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/browsertest"
)

// dashboard is a browser on the stand-in dashboard. It acts in Awda's frame, and checks Salla's rules after every click.
type dashboard struct {
	*browsertest.Browser
	t     *testing.T
	store *world.Store
}

// openDashboard opens the console at desktop width, as the store's installer.
func openDashboard(t *testing.T, s *world.Store, language, theme string) dashboard {
	t.Helper()
	d := dashboard{browsertest.Open(t), t, s}
	d.Resize(desktop)
	d.load(s.Dashboard(s.World.URL(), fakesalla.Installer, language, theme))
	return d
}

// openDashboardAs opens the console in English, as a colleague to whom the owner has given a role.
func openDashboardAs(t *testing.T, s *world.Store, role string) dashboard {
	t.Helper()
	const colleague = "8000000002"
	fromDashboard(s, colleague)
	all := members(s)
	s.World.Must(http.MethodPatch, s.Path("/members/"+all[len(all)-1].ID), fmt.Sprintf(`{"role": %q}`, role))
	d := dashboard{browsertest.Open(t), t, s}
	d.Resize(desktop)
	d.load(s.Dashboard(s.World.URL(), colleague, "en", "light"))
	return d
}

func (d dashboard) load(url string) {
	d.t.Helper()
	d.Go(url)
	d.Await(`starting.hidden`)
	d.Enter(d.store.World.URL())
	d.keepsTheRules()
}

// outside acts on the dashboard's own page.
func (d dashboard) outside(act func(b *browsertest.Browser)) {
	d.t.Helper()
	d.Enter("")
	act(d.Browser)
	d.Enter(d.store.World.URL())
}

// press clicks something of the dashboard's, and waits until the frame has had the message and has acted on it.
func (d dashboard) press(selector string) {
	d.t.Helper()
	browsertest.Eval[bool](d.Browser, `window.heard = false; addEventListener("message", ({data}) =>
		heard ||= /Click|confirm.response|theme.change/.test(data.event)); true`)
	d.outside(func(b *browsertest.Browser) { b.Click(selector) })
	d.Await(`heard`)
	d.Settle()
	d.keepsTheRules()
}

// Click clicks in the frame.
func (d dashboard) Click(selector string) {
	d.t.Helper()
	d.Browser.Click(selector)
	d.keepsTheRules()
}

// Open clicks a section's tab and then, if the path is not that section's first page, the link to it.
func (d dashboard) Open(section, path string) {
	d.t.Helper()
	d.press(fmt.Sprintf(`#tabs [value=%q]`, section))
	if browsertest.Eval[string](d.Browser, `location.pathname`) != d.store.Page(path) {
		d.Click(fmt.Sprintf(`main > .pages [href$=%q]`, path))
	}
}

// Act presses the main action in the dashboard's bar, once it has a title.
func (d dashboard) Act(title string) {
	d.t.Helper()
	d.Shows("#action", title)
	d.press("#action")
}

// Answer answers the dashboard's confirmation, once it shows a warning.
func (d dashboard) Answer(warning, answer string) {
	d.t.Helper()
	d.Shows("dialog.danger", warning)
	d.press(fmt.Sprintf(`dialog [value=%q]`, answer))
}

// Shows waits until a part of the dashboard's own page says a text.
func (d dashboard) Shows(selector, text string) {
	d.t.Helper()
	d.outside(func(b *browsertest.Browser) { b.Sees(selector, text) })
}

// Toasted waits until the dashboard has shown a toast with a text.
func (d dashboard) Toasted(text string) {
	d.t.Helper()
	d.outside(func(b *browsertest.Browser) { b.Await(fmt.Sprintf(`toasts.textContent.includes(%q)`, text)) })
}

// brokenRules lists what a page draws that Salla keeps for its dashboard. A sidebar or a top bar is found by the room that it
// takes, whatever it is called. The stand-in's frame turns a window.confirm into an error of the browser.
const brokenRules = `(() => {
	const shown = (selector) => [...document.querySelectorAll(selector)]
		.some((e) => e.checkVisibility({visibilityProperty: true}) && e.getBoundingClientRect().width > 1);
	const root = document.documentElement, box = main.getBoundingClientRect(), signedIn = app.className !== "door";
	return Object.entries({
		"a sidebar": signedIn && box.width < root.clientWidth,
		"a top bar": signedIn && box.top + scrollY > 1 || shown("header"),
		"a page header": shown(".head h1"),
		"breadcrumbs": shown(".crumb"),
		"its main action": shown("[data-main]"),
		"a confirmation": shown("dialog, details.danger[open]"),
		"a toast": shown("[data-toast]"),
		"a sideways scroll": root.scrollWidth > innerWidth,
		"no pause": signedIn && !shown("#pause"),
	}).filter(([, broken]) => broken).map(([rule]) => app.dataset.page + " has " + rule);
})()`

func (d dashboard) keepsTheRules() {
	d.t.Helper()
	for _, broken := range browsertest.Eval[[]string](d.Browser, brokenRules) {
		d.t.Errorf("inside the dashboard, %s", broken)
	}
}
