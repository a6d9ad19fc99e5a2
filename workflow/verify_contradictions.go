package workflow

import "time"

// maxContradictions is how often in a row a store's list and its details must
// disagree about a cart before that is more than a shifted or lagging page.
const maxContradictions = 3

func (c *cart) addContradiction(now time.Time) {
	c.contradictions, c.contradictedAt = c.contradictions+1, earlier(c.contradictedAt, now)
}

func (c *cart) clearContradictions() { c.contradictions, c.contradictedAt = 0, time.Time{} }

// contradictionDeadline returns when a cart goes to review if its store's list and details still disagree about it. It
// is zero until they have disagreed often enough.
func (u *unit) contradictionDeadline(c *cart) time.Time {
	if c.contradictions < maxContradictions {
		return time.Time{}
	}
	return c.contradictedAt.Add(u.config.UnknownGrace)
}
