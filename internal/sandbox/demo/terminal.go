package demo

import (
	"fmt"
	"io"
	"os"
	"strings"
)

// A style is an ANSI graphic rendition.
type style string

const (
	bold  style = "1"
	faint style = "2"
	red   style = "1;31"
	green style = "32"
	cyan  style = "36"
)

// margin is as wide as the time of day that begins a line of action.
const margin = "         "

// terminal lays the story out.
type terminal struct {
	out    io.Writer
	colour bool
}

func newTerminal(out io.Writer) terminal {
	return terminal{out: out, colour: isTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

func (t terminal) paint(s style, text string) string {
	if !t.colour {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func (t terminal) line(parts ...string) { fmt.Fprintln(t.out, strings.Join(parts, "")) }

func (t terminal) printIntro() {
	t.line(t.paint(bold, "Awda"), " reminds shoppers of carts they left in a Salla store, and knows when to stop.")
	t.line("This is the real engine on a throwaway PostgreSQL, with a clock that skips ahead. The store, the")
	t.line("shoppers and the providers are a sandbox on this machine, so no message leaves it.")
	t.line("Each ", t.paint(green, "✓"), " is read back from Awda or the sandbox, and compared with what should have happened.")
}

func (t terminal) heading(day int, title string) {
	t.line("\n", t.paint(bold, fmt.Sprintf("Day %-4d %s", day, title)))
}

func (t terminal) action(at, text string) { t.line("  ", t.paint(faint, at), "  ", text) }

func (t terminal) skip(at, span string) { t.action(at, t.paint(faint, "» "+span+" later")) }

func (t terminal) note(text string) { t.line(margin, text) }

// quote prints a message on lines of its own, so that its right-to-left text cannot reorder the English around it.
func (t terminal) quote(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		t.line(margin, "    ", t.paint(cyan, line))
	}
}

func (t terminal) right(what, got string) { t.line(margin, t.paint(green, "✓ "), what, ": ", got) }

func (t terminal) wrong(what, got, want string) {
	t.line(margin, t.paint(red, fmt.Sprintf("✗ %s: %s, but expected %s", what, got, want)))
}

func (t terminal) printResult(outcomes int, result error) {
	if result != nil {
		t.line("\n", t.paint(red, result.Error()+"."))
		return
	}
	t.line("\n", t.paint(green, fmt.Sprintf("All %d outcomes were right.", outcomes)))
}

func (t terminal) printLinks(playground, token string, suggestions []suggestion) {
	t.line("\n", t.paint(bold, "Awda is still up."))
	t.line("\n  The console, signed in:  ", t.paint(cyan, playground+"console"))
	t.line("  The same, as its host:   ", t.paint(cyan, playground+"host"))
	t.line("  The playground:          ", t.paint(cyan, playground))
	t.line("\nOr look around from another terminal:")
	t.line("\n  ", t.paint(cyan, "AUTH='Authorization: Bearer "+token+"'"))
	for _, s := range suggestions {
		t.line("  ", t.paint(faint, "# "+s.title))
		t.line("  ", t.paint(cyan, s.how))
	}
	t.line("\nPress Ctrl-C to stop it and remove its database.")
}
