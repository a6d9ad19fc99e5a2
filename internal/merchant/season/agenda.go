package season

import (
	"slices"
	"time"

	"github.com/awda/awda/policy"
)

// agenda is a store's open seasons, earliest first.
type agenda []Season

// foresee works out what each season will find in force, supposing that those before it go as planned.
func (a agenda) foresee(inForce policy.Document) {
	var unanswered ID
	for i := range a {
		s := &a[i]
		s.finds, s.Overtaken, s.WaitsFor = inForce, false, 0
		if !s.Pending() {
			continue
		}
		expects, publishes := s.Next()
		s.Overtaken, s.WaitsFor = !inForce.Same(expects) && !s.returnedByHand(), unanswered
		if s.lasts() {
			if inForce = *publishes; s.Overtaken && unanswered == 0 {
				unanswered = s.ID
			}
		}
	}
}

// returnedByHand reports whether someone has already published what a running season is to bring back.
func (s *Season) returnedByHand() bool { return s.State == Running && s.finds.Same(&s.Ordinary) }

// dueAt returns when the clock next changes a season, or zero if only a person can.
func (s *Season) dueAt() time.Time {
	switch held := s.Overtaken || s.WaitsFor != 0; {
	case s.State == Scheduled && !held:
		return s.StartsAt
	case s.State == Scheduled, s.State == Running && !held:
		return s.EndsAt
	default:
		return time.Time{}
	}
}

// due returns the first season that the clock must change now, or nil.
func (a agenda) due(now time.Time) *Season {
	return a.first(func(s Season) bool { return passed(s.dueAt(), now) })
}

func (a agenda) first(matches func(Season) bool) *Season {
	if i := slices.IndexFunc(a, matches); i >= 0 {
		return &a[i]
	}
	return nil
}

// inForceBefore returns the policy that a season will find at its start, if the others go as planned.
func (a agenda) inForceBefore(s *Season, inForce policy.Document) policy.Document {
	for _, other := range a {
		if other.ID != s.ID && other.StartsAt.Before(s.StartsAt) && other.lasts() {
			_, publishes := other.Next()
			inForce = *publishes
		}
	}
	return inForce
}

// lasts reports whether what a season publishes next is to stay. One that is yet to start and to end leaves the policy
// as it found it.
func (s *Season) lasts() bool { return s.State == Running || s.State == Scheduled && s.EndsAt.IsZero() }

// overlaps reports whether one season would start while the other runs, or both at once. One may start as the other ends.
func (s *Season) overlaps(other *Season) bool {
	covers := func(a, b *Season) bool { return !b.StartsAt.Before(a.StartsAt) && b.StartsAt.Before(a.EndsAt) }
	return s.StartsAt.Equal(other.StartsAt) || covers(s, other) || covers(other, s)
}

func passed(at, now time.Time) bool { return !at.IsZero() && !at.After(now) }
