package workflow

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// The diagram is written by hand, so it and the table check each other.
func TestMachineAllowsExactlyTheDocumentedTransitions(t *testing.T) {
	page, err := os.ReadFile("../docs/design/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	drawn := func(from, to State) bool {
		return strings.Contains(string(page), fmt.Sprintf(" %s --> %s:", from, to))
	}
	for _, from := range States() {
		for _, to := range States() {
			want := drawn(from, to) || from.open() && drawn("open", to)
			if got, err := transition(from, to); (err == nil) != want || want && got != to {
				t.Errorf("%s → %s gave %s, %v; the diagram allows it: %t", from, to, got, err, want)
			}
		}
	}
	if states := slices.Compact(slices.Sorted(slices.Values(States()))); len(states) != 10 {
		t.Errorf("the states are %v", states)
	}
}

func TestIllegalMoveFailsTheUnit(t *testing.T) {
	u, c := new(unit), &cart{cartRow: cartRow{state: Converted}}
	u.move(c, Scheduled, enqueued, nil)
	if u.err == nil || c.state != Converted || len(u.log) > 0 {
		t.Errorf("the cart is %s, with %d entries and the error %v", c.state, len(u.log), u.err)
	}
}
