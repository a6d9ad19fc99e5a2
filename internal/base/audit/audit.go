// Package audit carries what a request changed from the code that changed it to the audit log, so that the API and the
// console log the same.
package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/awda/awda/shop"
)

// Facts says what a request changed, by name. A fact holds no secret and nothing personal, since the log is never erased.
type Facts map[string]string

// The names of facts. A store's setting that was changed is one too, under its name in the store's log.
const (
	Member       = "member" // an id
	Role         = "role"
	PreviousRole = "previous_role"
	Paused       = "paused"
	Version      = "version" // of the policy that was published
	Holdout      = "holdout_percent"
	Action       = "action"    // on a cart
	Carts        = "carts"     // how many were decided
	Addresses    = "addresses" // how many different ones a batch of consents had
	Records      = "records."  // and then a status: how many records of consent had it
	Endpoint     = "endpoint"
	Source       = "source"
	Season       = "season"    // an id
	StartsAt     = "starts_at" // these two are a season's, in RFC 3339
	EndsAt       = "ends_at"
	FromDraft    = "from_draft" // the draft became a season's policy
	Choice       = "choice"     // the answer to a season that was overtaken
	Table        = "table"
	Conversation = "conversation" // an id
)

// MaxMentions is how many carts or people one entry names. Its facts count them all.
const MaxMentions = 20

// Mention names one cart or one person that a request was about. Unlike a fact, it is erased with its shopper.
type Mention struct {
	Cart   shop.CartID
	Person shop.Identifier // by which an erasure finds the address
	Masked string          // the person's address
}

// Notes is what a request's work has said of itself.
type Notes struct {
	Facts    Facts
	Mentions []Mention
}

type notebookKey struct{}

type notebook struct {
	mu    sync.Mutex
	notes Notes
}

// Gather runs a request's work, and returns what it noted.
func Gather(ctx context.Context, work func(context.Context)) Notes {
	book := &notebook{notes: Notes{Facts: Facts{}}}
	work(context.WithValue(ctx, notebookKey{}, book))
	book.mu.Lock()
	defer book.mu.Unlock()
	return Notes{Facts: maps.Clone(book.notes.Facts), Mentions: slices.Clone(book.notes.Mentions)}
}

// Note records a fact, in place of any of the same name. It does nothing outside an audited request.
func Note(ctx context.Context, name string, value any) {
	write(ctx, func(n *Notes) { n.Facts[name] = fmt.Sprint(value) })
}

// Name records a mention, unless the request has made it already or has made MaxMentions.
func Name(ctx context.Context, m Mention) {
	write(ctx, func(n *Notes) {
		if len(n.Mentions) < MaxMentions && !slices.Contains(n.Mentions, m) {
			n.Mentions = append(n.Mentions, m)
		}
	})
}

func write(ctx context.Context, change func(*Notes)) {
	if book, ok := ctx.Value(notebookKey{}).(*notebook); ok {
		book.mu.Lock()
		defer book.mu.Unlock()
		change(&book.notes)
	}
}
