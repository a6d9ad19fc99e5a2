// Package season publishes a policy at a set time and, at another, brings the earlier one back.
//
// A season replaces only the policy that it expects to find. If someone has published another meanwhile, it is
// overtaken: it raises an alert at once, and does nothing until a person has answered.
//
// Every change to a store's seasons, by a person or by the clock, is one transaction under the store's lock, which
// publishing by hand takes too. So each start and each end happens once, however many processes there are.
package season

import (
	"errors"
	"time"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// The refusals.
var (
	ErrChanged    = errors.New("the season has changed meanwhile")
	ErrNotAllowed = errors.New("the season's state does not allow this")
)

// ID names a season within the installation.
type ID int64

// State is how far a season has come.
type State string

// The states. The first three are open.
const (
	Scheduled State = "scheduled"
	Running   State = "running"
	Missed    State = "missed" // its end came before it could start; it can be given new times
	Ended     State = "ended"
	Published State = "published" // it started, and nothing is to return
	Cancelled State = "cancelled"
)

// Season is a policy with its times.
type Season struct {
	ID       ID
	Revision int
	Name     string
	State    State
	StartsAt time.Time
	EndsAt   time.Time // zero if the policy is to stay
	Document policy.Document
	Ordinary policy.Document // what it replaces at its start, and brings back at its end
	Version  int             // that its start published; zero until then
	Author   string          // who last changed it

	// These follow from the policy in force and the seasons before this one.
	Overtaken bool
	WaitsFor  ID              // an earlier season that must be answered first
	finds     policy.Document // in force when its next start or end comes
}

// Open reports whether the season can still be changed.
func (s Season) Open() bool { return s.Pending() || s.State == Missed }

// Pending reports whether the season is yet to start or to end.
func (s Season) Pending() bool { return s.State == Scheduled || s.State == Running }

// Next returns the policy that a pending season's next start or end expects to replace, and the one that it publishes.
func (s *Season) Next() (expects, publishes *policy.Document) {
	if s.State == Running {
		return &s.Document, &s.Ordinary
	}
	return &s.Ordinary, &s.Document
}

// Finds returns the policy that a pending season's next start or end would really replace.
func (s *Season) Finds() *policy.Document { return &s.finds }

// Changes lists how the policy that has overtaken a season differs from the one that the season expected.
func (s *Season) Changes() []policy.Difference {
	if !s.Overtaken {
		return nil
	}
	expects, _ := s.Next()
	return expects.Compare(&s.finds)
}

// Warnings lists what to know before a scheduled season starts, as for publishing its policy by hand at that time.
func (s *Season) Warnings(store shop.Store) []shop.FieldError {
	if s.State != Scheduled {
		return nil
	}
	return append(s.Document.EndsTest(&s.finds), s.Document.Warnings(store, s.StartsAt)...)
}
