package browsertest

import (
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// find waits for something that a person could see, and returns a script for it.
func (b *Browser) find(selector string) string {
	b.tb.Helper()
	element := fmt.Sprintf(`[...document.querySelectorAll(%q)]
		.find((e) => e.checkVisibility({visibilityProperty: true}) && !e.matches(":disabled"))`, selector)
	b.Await(element)
	return element
}

// Settle waits until the page has loaded and the console's script has nothing under way.
func (b *Browser) Settle() {
	b.tb.Helper()
	b.Await(`document.readyState === "complete" && !("waiting" in document.documentElement.dataset)`)
	Eval[bool](b, `new Promise((resolve) => setTimeout(() => resolve(true)))`)
}

// Click clicks the first visible match, and waits for what that loads.
func (b *Browser) Click(selector string) {
	b.tb.Helper()
	Eval[bool](b, `((e) => { e.focus(); e.click() })(`+b.find(selector)+`)`)
	b.Settle()
}

// Fill types a text over what a named field holds.
func (b *Browser) Fill(name, text string) {
	b.tb.Helper()
	Eval[bool](b, `((e) => { e.focus(); e.select() })(`+b.find(named(name))+`)`)
	Call(b, input.InsertText, input.InsertTextParams{Text: text})
}

// Set gives a value to a named field that is not typed into, such as a list or a date.
func (b *Browser) Set(name, value string) {
	b.tb.Helper()
	const script = `((e) => { e.value = %q; e.dispatchEvent(new Event("input", {bubbles: true})); return e.value })(%s)`
	got := Eval[string](b, fmt.Sprintf(script, value, b.find(named(name))))
	if got != value {
		b.tb.Fatalf("%s does not take %q", name, value)
	}
}

// Upload chooses a file for a named field.
func (b *Browser) Upload(name, path string) {
	b.tb.Helper()
	element, err := b.evaluate(b.find(named(name)), false)
	b.must(err)
	Call(b, dom.SetFileInputFiles, dom.SetFileInputFilesParams{Files: []string{path}, ObjectID: element.ObjectID})
}

// Press presses keys, and waits for what they load.
func (b *Browser) Press(keys string) {
	b.tb.Helper()
	Run(b, chromedp.KeyEvent(keys))
	b.Settle()
}

// Text returns what the first visible match says, without the marks that keep directions apart.
func (b *Browser) Text(selector string) string {
	b.tb.Helper()
	return strings.NewReplacer("\u2068", "", "\u2069", "").Replace(Eval[string](b, b.find(selector)+`.innerText`))
}

// Value returns what a named field holds.
func (b *Browser) Value(name string) string {
	b.tb.Helper()
	return Eval[string](b, fmt.Sprintf(`document.querySelector(%q).value`, named(name)))
}

// Sees waits until some match says a text.
func (b *Browser) Sees(selector, text string) {
	b.tb.Helper()
	b.Await(fmt.Sprintf(`[...document.querySelectorAll(%q)]
		.some((e) => e.checkVisibility() && e.innerText.replace(/[\u2068\u2069]/g, "").includes(%q))`, selector, text))
}

func named(name string) string { return fmt.Sprintf(`[name=%q]`, name) }
