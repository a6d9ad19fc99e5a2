package console_test

import (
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
)

func TestConsoleHandsItsFrameToTheDashboard(t *testing.T) {
	t.Parallel()
	w, s := liveStore(t)
	cartsInReview(s, 2)
	d := openDashboard(t, s, "en", "light")
	address := s.Dashboard(w.URL(), fakesalla.Installer, "en", "dark")
	inFrame := func(script string) string { return browsertest.Eval[string](d.Browser, script) }

	// The look comes from the handshake.
	d.load(address + "&unreliable_address" + fakesalla.StrictFrame)
	assert.Equal(t, "the look", inFrame(`[app.lang, document.dir, getComputedStyle(document.body).backgroundColor].join(" ")`),
		"en ltr rgb(29, 30, 32)")
	d.Shows("#tabs", "Home\nConversations\nCarts (2 to review)\nReminders\nResults\nSettings")
	d.press("#theme")
	assert.Equal(t, "the light background", inFrame(`getComputedStyle(document.body).backgroundColor`), "rgb(248, 248, 248)")

	d.Open("policy", "/policy")
	d.Shows("#tabs [aria-current=true]", "Reminders")
	d.Act("Edit")
	d.Fill("steps[0].after", "2")
	d.Shows("#action:enabled", "Save")
	d.outside(func(b *browsertest.Browser) {
		// The second click of a double click must not press the next page's action, which publishes.
		browsertest.Eval[bool](b, `action.click(); setTimeout(() => action.click(), 400); new Promise((done) => setTimeout(done, 500, true))`)
	})
	d.Shows("#action:enabled", "Publish")
	assert.Equal(t, "the version in force", get[version](s, "/policies/current").Version, 2)
	d.Toasted("The draft is saved")
	d.Await(`!location.search.includes("done")`)

	// A destructive button asks through the dashboard.
	draft := func() int { return get[struct{ Revision int }](s, "/policies/draft").Revision }
	d.Click("details.danger > summary")
	d.Answer("Discard: Draft", "no")
	assert.Equal(t, "the draft after Cancel", draft(), 1)
	d.Click("details.danger > summary")
	d.Answer("Discard", "yes")
	d.Toasted("The draft is discarded")
	assert.Equal(t, "the draft after confirming", draft(), 0)

	// A slow page shows the dashboard's indicator, which is hidden again.
	lock, err := w.Pool.Begin(t.Context())
	if err == nil {
		_, err = lock.Exec(t.Context(), `LOCK sessions`)
	}
	assert.NoError(t, err)
	d.outside(func(b *browsertest.Browser) {
		b.Click(`#tabs [value=reports]`)
		b.Await(`!loading.hidden`)
		assert.NoError(t, lock.Rollback(t.Context()))
		b.Await(`loading.hidden && action.hidden`)
	})

	// The last click wins, although the page before it takes longer.
	d.Open("home", "")
	lock, err = w.Pool.Begin(t.Context())
	if err == nil {
		_, err = lock.Exec(t.Context(), `LOCK prices`)
	}
	assert.NoError(t, err)
	d.outside(func(b *browsertest.Browser) { b.Click(`#tabs [value=reports]`) })
	d.Await(`"waiting" in document.documentElement.dataset`)
	d.Open("settings", "/settings") // which waits until no request is under way
	assert.NoError(t, lock.Rollback(t.Context()))

	// The pause leaves what was typed.
	d.Fill("rollout_percent", "60")
	for _, badge := range []string{"Sending is paused", "Live"} {
		d.Click("#pause")
		d.Sees("#sending-state", badge)
	}
	assert.Equal(t, "the share after the pause", d.Value("rollout_percent"), "60")

	// After a reload, Back leads to a page without a session, which gets a new token.
	ended := inFrame(`document.body.dataset.session`)
	for _, move := range []string{"location.reload()", "history.back()"} {
		d.outside(func(b *browsertest.Browser) { browsertest.Eval[bool](b, move) })
		d.Await(`app.dataset.page === "home" && ![undefined, "` + ended + `"].includes(document.body.dataset.session)`)
		d.outside(func(b *browsertest.Browser) { b.Await(`starting.hidden && tabs.children.length === 6`) })
		ended = inFrame(`document.body.dataset.session`)
	}

	// This frame is denied downloads, and the page offers a way out.
	d.Open("reports", "/reports")
	d.Click(`.tabs [href*="/data"]`)
	d.Set("format", "csv")
	d.Click("[data-download]")
	d.Sees(".way-out", "Was no file saved?")
	d.Screenshot("job-way-out")
	browsertest.Eval[bool](d.Browser, `document.querySelector("[data-leave]").click()`)
	d.Enter("")
	d.Sees("main", "You will be signed in to دار الورد")
	d.Browser.Click("button.primary")
	d.Sees(".top", "Sign out")
	assert.Equal(t, "the page outside", inFrame(`location.pathname`)+" "+d.Value("format"), s.Page("/reports/data")+" csv")

	// A dashboard that takes no tabs leaves no page out of reach.
	d.load(address + "&no_tabs")
	d.Browser.Click(`#sections [data-section=reports]`)
	d.Shows("#title", "Results")
	assert.Equal(t, "the rules that the page's own tabs break", browsertest.Eval[[]string](d.Browser, brokenRules),
		[]string{"results has a top bar"})
}

func TestTicketOutOfTheDashboardWorksOnceAndSoon(t *testing.T) {
	w, s := liveStore(t)
	nobody := world.Visitor{World: w}
	leave := func(back string) (path string, framed http.Header) {
		token := regexp.MustCompile(`data-session="(\w+)"`).FindStringSubmatch(fromDashboard(s, fakesalla.Installer).Body)[1]
		framed = http.Header{"Awda-Session": {token}}
		link := nobody.Send(http.MethodPost, "/leave", url.Values{"back": {back}}, framed).Body
		assert.Equal(t, "the link shows the session", strings.Contains(link, token), false)
		return strings.TrimPrefix(link, w.URL()), framed
	}

	path, framed := leave(s.Page("/reports"))
	opened := nobody.Get(path)
	expectPage(t, opened, http.StatusOK, "دار الورد")
	assert.Equal(t, "the cookie before a click", opened.Header.Get("Set-Cookie"), "")
	used := nobody.Post(path, nil)
	assert.Equal(t, "where it leads", used.Header.Get("Location"), s.Page("/reports"))
	cookie, err := http.ParseSetCookie(used.Header.Get("Set-Cookie"))
	assert.NoError(t, err)
	outside := world.Visitor{World: w, Session: cookie}
	expectPage(t, outside.Get(s.Page("/team")), http.StatusOK, "Sign out")
	assert.Equal(t, "a second use", nobody.Post(path, nil).Status, http.StatusGone)
	expectPage(t, nobody.Get(path), http.StatusGone, "It works once")
	assert.Equal(t, "the frame's session", nobody.Send(http.MethodGet, s.Page(""), nil, framed).Status, http.StatusUnauthorized)
	assert.Equal(t, "leaving from outside", outside.Post("/leave", nil).Status, http.StatusNotFound)

	path, _ = leave("https://elsewhere.example/")
	assert.Equal(t, "a forged ticket", nobody.Post(strings.Replace(path, "?", "AAAA?", 1), nil).Status, http.StatusGone)
	assert.Equal(t, "a way back to another site", nobody.Post(path, nil).Header.Get("Location"), "/")

	path, _ = leave(s.Page(""))
	w.Skip(6 * time.Minute)
	assert.Equal(t, "a late use", nobody.Post(path, nil).Status, http.StatusGone)
}
