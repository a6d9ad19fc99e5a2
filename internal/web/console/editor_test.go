package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// editing opens the editor on the default policy, as the holder of a key.
func editing(t *testing.T, s *world.Store, key string) *browsertest.Browser {
	t.Helper()
	b := signIn(t, s.World, key)
	b.Go(s.World.URL() + s.Page("/policy"))
	b.Click("#edit")
	return b
}

// smsText names the English text of the SMS in a default step.
func smsText(step int) string { return fmt.Sprintf("steps[%d].messages[1].text.en", step) }

func problemAt(name string) string { return fmt.Sprintf(".field:has([name=%q]) .problem", name) }

// holds waits until the editor can be typed in, and checks a field.
func holds(t *testing.T, b *browsertest.Browser, when, name, want string) {
	t.Helper()
	b.Await(`document.querySelector("#editor:not([inert])")`)
	b.Settle()
	assert.Equal(t, name+" "+when, b.Value(name), want)
}

func shown(b *browsertest.Browser, selector string) bool {
	return browsertest.Eval[bool](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].some((e) => e.checkVisibility())`, selector))
}

// lookAt audits a page, and saves it at both widths.
func lookAt(b *browsertest.Browser, name string) {
	b.Audit(name)
	b.Screenshot(fmt.Sprint(name, ".", desktop))
	b.Resize(phone)
	b.Fits(name)
	b.Screenshot(fmt.Sprint(name, ".", phone))
	b.Resize(desktop)
}

func TestNoWayOfLeavingTheEditorLosesWork(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Dar Alward", "")
	key := s.Key("marketer")
	b := editing(t, s, key)
	back := func() { browsertest.Eval[bool](b, `history.back(); true`) }
	signInAgain := func(key string) {
		b.Go(w.URL() + "/sign-in?lang=en")
		b.Fill("key", key)
		b.Click("button.primary")
		b.Click(menu("/policy"))
	}

	// Each text lacks its links, so it could not have been saved as a draft.
	for _, exit := range []struct {
		name  string
		leave func() // and come back
	}{
		{"Back", func() { back(); b.Click("#kept a") }},
		{"a link inside the editor", func() { b.Click(`.preview [href$="/templates"]`); back() }},
		{"the menu", func() { b.Click(menu("/carts")); b.Click(menu("/policy")); b.Click("#edit") }},
		{"a reload", func() { b.Go(w.URL() + s.Page("/policy/edit")) }},
	} {
		b.Fill(smsText(0), "Before\n"+exit.name)
		exit.leave()
		holds(t, b, "after "+exit.name, smsText(0), "Before\n"+exit.name)
	}
	b.Sees("#resumed", "Your unsaved edits are back")

	b.Click(`[value="remove steps[0].messages[1]"]`)
	b.Click(`[value="remove steps[0]"]`)
	b.Sees("#removal", "Removed: Step 1")
	b.Go(w.URL() + s.Page("/policy/edit"))
	holds(t, b, "once the first step is removed", "steps[0].after:unit", "days")
	lookAt(b, "job-editor-removal")
	b.Click("#undo")
	b.Sees("#removal", "Removed: Step 1 · SMS")
	b.Click("#undo")
	holds(t, b, "after undoing two removals", smsText(0), "Before\na reload")

	browsertest.Call(b, network.ClearBrowserCookies, cdp.Empty{})
	b.Fill(smsText(0), "Signed out")
	b.Sees("#signed-out", "Your session has ended")
	b.Click("#save")
	b.Click("#signed-out a")
	b.Sees("main", "Sign in to go on")

	signInAgain(s.Key("marketer"))
	assert.Equal(t, "a colleague is told of unsaved edits", shown(b, "#kept"), false)
	b.Click("#edit")
	holds(t, b, "for a colleague", "changed", "")

	signInAgain(key)
	b.Click("#kept a")
	holds(t, b, "after the session ended", smsText(0), "Signed out")

	b.Click("#resumed summary")
	b.Click("#resumed [data-discard]")
	holds(t, b, "after discarding", "changed", "")
}

func TestUnsavedEditsStayWithTheirStore(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	first, second := w.LiveStore("Dar Alward", ""), w.LiveStore("Other", "")
	b := editing(t, first, w.Config.AdminToken)
	b.Fill("steps[0].after", "2")
	b.Go(w.URL() + second.Page("/policy/edit"))
	holds(t, b, "in another store", "steps[0].after", "1")

	// A frame may be denied storage. Then the edits last as long as the page does.
	browsertest.Eval[bool](b, `Storage.prototype.setItem = () => { throw new DOMException("denied") }; true`)
	b.Fill("steps[0].after", "3")
	b.Click(menu("/policy"))
	b.Click("#kept a")
	holds(t, b, "without storage", "steps[0].after", "3")
}

func TestAColleaguesChangeIsShownBesideOnesOwn(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Dar Alward", "")
	b := editing(t, s, s.Key("marketer"))
	b.Fill("steps[0].after", "2")
	b.Fill("holdout_percent", "10%")
	w.Must(http.MethodPut, s.Path("/policies/draft"),
		`{"revision": 0, "based_on": 1, "document": {"holdout_percent": 20, "exclude": {"products": ["77"]}}}`)
	b.Click("#save")
	b.Sees("#conflict", "Admin saved a draft")
	b.Sees("#theirs", "Excluded products")
	b.Sees("#mine", "2 hours")
	assert.Equal(t, "the clashes", b.Text("#clashes ul"), "Holdout (%)")
	lookAt(b, "job-editor-conflict")

	b.Click("#see-theirs")
	b.Sees(".differences", "77")
	b.Click("#kept a")
	holds(t, b, "after seeing the saved draft", "holdout_percent", "10%")
	b.Click("#merge-theirs")
	b.Click("#save")
	merged := get[version](s, "/policies/draft").Document
	assert.Equal(t, "the draft", fmt.Sprint(merged.Steps[0].After, merged.HoldoutPercent, merged.Exclude.Products), "2h 20 [77]")
	assert.Equal(t, "saved edits are called unsaved", shown(b, "#kept"), false)

	// Only the work that was on the page can be replaced.
	b.Click(`.actions [href$="/policy/edit"]`)
	b.Fill("steps[0].after", "3")
	w.Must(http.MethodPut, s.Path("/policies/draft"), `{"revision": 2, "based_on": 1, "document": {"daily_cap": 500}}`)
	b.Click("#save")
	w.Must(http.MethodPut, s.Path("/policies/draft"), `{"revision": 3, "based_on": 1, "document": {"daily_cap": 600}}`)
	b.Click("#overwrite")
	b.Sees("#theirs", "600")
	b.Click("#overwrite")
	own := get[version](s, "/policies/draft").Document
	assert.Equal(t, "the draft", fmt.Sprint(own.Steps[0].After, own.DailyCap), "3h 0")
}

func TestMistakesStayAtTheirStepsUntilPutRight(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Dar Alward", "")
	b := editing(t, s, s.Key("marketer"))
	for step := range 3 {
		b.Click(fmt.Sprint("#open-", step))
		b.Fill(smsText(step), "Hello {{cart_link}}")
	}
	b.Fill("steps[2].after", "1.5")
	b.Sees("#open-2", "After 1.5 days")
	b.Click("#save")
	b.Click("#mistakes li:nth-child(2) button")
	assert.Equal(t, "the focus", browsertest.Eval[string](b, `document.activeElement.name`), smsText(1))
	b.Sees(problemAt(smsText(1)), "Must have “Unsubscribe link”")
	for step := range 3 {
		b.Sees(fmt.Sprint("#open-", step), "1 mistake")
	}
	lookAt(b, "job-editor-mistakes")

	b.Resize(phone)
	column := fmt.Sprintf(`.language:has([name=%q])`, smsText(1))
	b.Click(column + " [data-insert=unsubscribe_link]")
	b.Sees("#mistakes", "2 things to put right")
	assert.Equal(t, "marks at the second step, its field and the third step",
		[]bool{shown(b, "#open-1 .bad"), shown(b, column+" :is(.problem, [aria-invalid])"), shown(b, "#open-2 .bad")}, []bool{false, false, true})
	const withKeyboard = 400 // the height that a phone has left, in pixels
	span := browsertest.Eval[float64](b, fmt.Sprintf(`((column) => column.querySelector(".bubble").getBoundingClientRect().bottom -
		column.querySelector("textarea").getBoundingClientRect().top)(document.querySelector(%q))`, column))
	if span > withKeyboard {
		t.Errorf("a text, its placeholders and its preview take %.0f pixels", span)
	}
}
