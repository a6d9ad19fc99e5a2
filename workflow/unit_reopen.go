package workflow

import (
	"time"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
)

// reconsider keeps a suppressed cart's reason current, and reopens the cart if
// its cause is mended.
func (u *unit) reconsider(c *cart, g *grounds) {
	switch {
	case lasting(c.reason):
	case g.Verdict == policy.Stop, g.Verdict == policy.Skip && mendable(c.reason):
		if g.Reason != c.reason {
			u.explain(c, c.state, g.Reason, g)
		}
	case mendable(c.reason) && (g.Verdict == policy.Send || g.Verdict == policy.Verify):
		u.reopen(c, causeMended, u.settledAt(c.heardAt))
		u.pursue(c, u.plan(c))
	}
}

// review takes a cart out of review once evidence or an operator has removed the
// doubt, or an order or a lasting stop has made it moot.
func (u *unit) review(c *cart, g *grounds) {
	switch latest := c.latest(); {
	case g.Verdict == policy.Stop && (lasting(g.Reason) || g.Reason == policy.RecentOrder):
		u.move(c, Suppressed, g.Reason, g)
		return
	case c.reason != policy.UnknownOutcome || c.inDoubt() != nil:
		return
	case latest.Status == outbox.Delivered:
		u.move(c, Delivered, confirmed, nil)
	case latest.Status == outbox.Sent:
		u.move(c, Dispatched, accepted, nil)
	default:
		u.reopen(c, doubtResolved, u.now)
	}
	u.pursue(c, u.plan(c))
}

// revive reopens a closed cart on newer shopper activity, if its reason can lapse.
func (u *unit) revive(c *cart) {
	if c.state != Expired && (c.state != Suppressed || lasting(c.reason)) {
		return
	}
	verdict := u.planWith(c, nil).Verdict
	if verdict == policy.Verify || c.state == Expired && verdict != policy.Expire {
		c.forgivenAttempts = len(c.messages)
		u.reopen(c, newerActivity, u.settledAt(u.now))
	}
}

// reopen starts a cart over: it must be read again before anything is sent.
func (u *unit) reopen(c *cart, reason policy.Reason, verifyAt time.Time) {
	u.move(c, Observed, reason, nil)
	c.observedAt, c.verifyAt, c.readFailures, c.audience = u.now, verifyAt, 0, ""
}

// settledAt is when a cart heard of at a time is read. Updates until then cost
// no read of their own.
func (u *unit) settledAt(heard time.Time) time.Time {
	return later(u.now, heard.Add(time.Duration(u.policy.Document.Settle)))
}
