// Package bodylimit refuses a request's body that holds too much, before anything
// decodes it. A limit on bytes is not enough: the three bytes of "{}," take over a
// kilobyte once they are decoded and validated.
package bodylimit

import (
	"fmt"
	"io"
	"net/http"

	"github.com/awda/awda/shop"
)

var (
	errTooDeep        = shop.NewProblem1[int]("too_deep", "is nested too deeply: at most $max levels")
	errListTooLong    = shop.NewProblem1[int]("list_too_long", "has too many entries: no list takes more than $max")
	errObjectTooLarge = shop.NewProblem1[int]("object_too_large", "has too many fields: no object takes more than $max")
	errTooManyValues  = shop.NewProblem1[int]("too_many_values", "has too many values: at most $max in all")
	errFormTooLarge   = shop.NewProblem1[int]("form_too_large", "has too many fields: no form takes more than $max")
)

// Limits bound the shape of a JSON text. The zero value allows everything.
type Limits struct {
	Entries int // of one list or object
	Values  int // in the whole text
	Depth   int // of lists and objects within each other
}

// Input returns the limits on bodies that are written for Awda's own formats: API calls, policy documents and forms.
func Input() Limits { return Limits{Entries: 1000, Values: 100_000, Depth: 32} }

// Events returns the limits on other systems' webhooks. They are wider than Input's, since those systems know
// nothing of Awda's limits, and a refused event may be a purchase or an opt-out that had to stop a reminder.
func Events() Limits { return Limits{Entries: 10_000, Values: 200_000, Depth: 1000} }

// Error names the limit that a body is past.
type Error struct {
	Path    string // such as "steps[2].messages"; empty for the body as a whole
	Problem *shop.Problem
}

func (e *Error) Error() string {
	if e.Path == "" {
		return "the body " + e.Problem.Error()
	}
	return fmt.Sprintf("the body's %q %s", e.Path, e.Problem)
}

// Check returns an *Error if a text is past a limit. Whether the text is
// well-formed JSON is left to its decoder.
func (l Limits) Check(text []byte) error {
	if l == (Limits{}) {
		return nil
	}
	_, err := (&scanner{limits: l}).Write(text)
	return err
}

// Reader is Check for a text that is still arriving. It fails with an *Error as
// soon as a limit is passed, so the rest is never held in memory.
func (l Limits) Reader(text io.Reader) io.Reader {
	if l == (Limits{}) {
		return text
	}
	return io.TeeReader(text, &scanner{limits: l})
}

// Discard reads and drops what is left of a refused request's body, up to a number of bytes. Many clients read
// no response until they have sent the whole body, and would otherwise report a broken connection instead of the
// refusal. A client that sent an Expect header is still waiting for leave to send, so nothing is read from it.
func Discard(r *http.Request, maxBytes int64) {
	if r.Header.Get("Expect") == "" {
		_, _ = io.CopyN(io.Discard, r.Body, maxBytes) // the refusal stands, whatever becomes of the body
	}
}
