package policy

import (
	"slices"
	"time"
)

// usualContacts is how many contacts the caps can sort without allocating.
const usualContacts = 16

// messagesAllow returns when the person may next get a message under a limit.
func (p *planner) messagesAllow(limit int, per Duration) time.Time {
	times := make([]time.Time, 0, usualContacts)
	for _, contact := range p.Contacts {
		times = append(times, contact.At)
	}
	return windowOpens(times, limit, per)
}

// sequencesAllow returns when the cart may start a sequence; one that has begun may go on.
func (p *planner) sequencesAllow() time.Time {
	starts := make([]time.Time, 0, usualContacts)
	for i, contact := range p.Contacts {
		if contact.Cart == p.Cart.ID && contact.Refill == p.Used.Refill {
			return time.Time{}
		}
		if slices.ContainsFunc(p.Contacts[:i], contact.sameSequence) {
			continue
		}
		start := contact.At
		for _, other := range p.Contacts[i+1:] {
			if contact.sameSequence(other) && other.At.Before(start) {
				start = other.At
			}
		}
		starts = append(starts, start)
	}
	return windowOpens(starts, p.SequenceCap.Sequences, p.SequenceCap.Per)
}

func (c Contact) sameSequence(other Contact) bool {
	return c.Cart == other.Cart && c.Refill == other.Refill
}

// windowOpens returns the moment from which a sliding window holds fewer than
// limit of the times, or the zero time if it always does. It sorts the times.
func windowOpens(times []time.Time, limit int, per Duration) time.Time {
	if limit < 1 || len(times) < limit {
		return time.Time{}
	}
	slices.SortFunc(times, time.Time.Compare)
	return per.after(times[len(times)-limit])
}
