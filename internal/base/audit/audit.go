// Package audit carries what a request changed from the code that changed it to the audit log, so that the API and the
// console log the same.
package audit

import (
	"context"
	"fmt"
	"maps"
	"sync"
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
	Action       = "action"   // on a cart
	Carts        = "carts"    // how many were decided
	Records      = "records." // and then a status: how many records of consent had it
	Endpoint     = "endpoint"
	Source       = "source"
	Table        = "table"
)

type notesKey struct{}

type notes struct {
	mu    sync.Mutex
	facts Facts
}

// Gather runs a request's work, and returns the facts that it noted.
func Gather(ctx context.Context, work func(context.Context)) Facts {
	n := &notes{facts: Facts{}}
	work(context.WithValue(ctx, notesKey{}, n))
	n.mu.Lock()
	defer n.mu.Unlock()
	return maps.Clone(n.facts)
}

// Note records a fact, in place of any of the same name. It does nothing outside an audited request.
func Note(ctx context.Context, name string, value any) {
	if n, ok := ctx.Value(notesKey{}).(*notes); ok {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.facts[name] = fmt.Sprint(value)
	}
}
