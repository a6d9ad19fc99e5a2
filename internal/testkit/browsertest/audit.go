package browsertest

import _ "embed" // for axe-core

//go:embed axe/axe.min.js
var axe string

// The rules that can have only minor or moderate findings are not run, since those would be ignored.
const findings = `axe.run({iframes: false, resultTypes: ["violations"], rules: Object.fromEntries(axe._audit.rules
	.filter(({impact}) => impact === "minor" || impact === "moderate").map(({id}) => [id, {enabled: false}]))
}).then(({violations}) => violations
	.filter(({impact}) => impact === "serious" || impact === "critical")
	.map(({id, nodes}) => id + " at " + nodes.slice(0, 3).map((node) => node.target + " (" + node.failureSummary + ")").join(", ")))`

// Audit fails the test if axe-core has a serious finding, or the page scrolls sideways.
func (b *Browser) Audit(what string) {
	b.tb.Helper()
	if !Eval[bool](b, `"axe" in window`) {
		Eval[bool](b, axe+"; true")
	}
	for _, finding := range Eval[[]string](b, findings) {
		b.tb.Errorf("%s: %s", what, finding)
	}
	b.Fits(what)
}

// Fits fails the test if the page scrolls sideways.
func (b *Browser) Fits(what string) {
	b.tb.Helper()
	if excess := Eval[int](b, `document.documentElement.scrollWidth - innerWidth`); excess > 0 {
		b.tb.Errorf("%s is %d pixels too wide", what, excess)
	}
}
