package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/awda/awda/shop"
)

// path names a part of a document, such as "steps[1].after".
type path string

const root path = ""

var plainKey = regexp.MustCompile(`^[\p{L}\p{N}_-]{1,64}$`)

// field quotes and shortens an odd key, which may be anything that was typed.
func (p path) field(key string) path {
	if !plainKey.MatchString(key) {
		key = fmt.Sprintf("%.64q", key)
	}
	if p == root {
		return path(key)
	}
	return p + "." + path(key)
}

func (p path) index(i int) path { return p + "[" + path(strconv.Itoa(i)) + "]" }

func (p path) contains(other path) bool {
	rest, ok := strings.CutPrefix(string(other), string(p))
	return ok && (p == root || rest == "" || rest[0] == '.' || rest[0] == '[')
}

// maxProblems keeps the answer to a hopeless document short.
const maxProblems = 100

// problems collects what is wrong with a document.
type problems struct {
	found      shop.FieldErrors
	unreadable []path
	stated     map[path]bool // the fields that the document gives a value
}

// add records a field's first problem, unless it only follows from a value that
// could not be read.
func (p *problems) add(at path, problem *shop.Problem) {
	if p.full() || slices.ContainsFunc(p.unreadable, func(unread path) bool { return unread.contains(at) }) {
		return
	}
	field := cmp.Or(string(at), "document")
	if !slices.ContainsFunc(p.found, func(earlier shop.FieldError) bool { return earlier.Field == field }) {
		p.found.Add(field, problem)
	}
}

// addUnreadable records a value that could not be read, and so cannot be judged.
func (p *problems) addUnreadable(at path, problem *shop.Problem) {
	if !p.full() {
		p.add(at, problem)
		p.unreadable = append(p.unreadable, at)
	}
}

// readable reports whether a value and all its parts could be read.
func (p *problems) readable(at path) bool { return !slices.ContainsFunc(p.unreadable, at.contains) }

func (p *problems) full() bool { return len(p.found) == maxProblems }
