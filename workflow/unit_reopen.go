package workflow

import (
	"database/sql"
	"slices"
	"time"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
)

// advanceSuppressed updates a suppressed cart's reason if another now applies, and reopens the cart if its cause has
// been mended, as when consent arrives.
func (u *unit) advanceSuppressed(c *cart, plan *cartPlan) {
	switch {
	case lasting(c.reason):
	case plan.Verdict == policy.Stop, mendable(c.reason) && (plan.Verdict == policy.Skip || plan.Reason == policy.AwaitsChange):
		if plan.Reason != c.reason {
			u.setReason(c, c.state, plan.Reason, plan)
		}
	case mendable(c.reason) && (plan.Verdict == policy.Send || plan.Verdict == policy.Verify):
		u.reopen(c, causeMended, u.settledAt(c.heardAt))
		u.advanceOpen(c, u.plan(c))
	case c.reason == policy.RecentOrder && plan.Verdict != policy.Expire && slices.ContainsFunc(plan.Facts.Orders, isVoid):
		u.reopen(c, orderCancelled, u.settledAt(c.heardAt))
		u.advanceOpen(c, u.plan(c))
	}
}

func isVoid(order policy.Order) bool { return order.Void }

// advanceInReview takes a cart out of review if evidence or an operator has removed the doubt, or if an order or a
// lasting stop means that nothing will be sent anyway.
func (u *unit) advanceInReview(c *cart, plan *cartPlan) {
	switch latest := c.latest(); {
	case plan.Verdict == policy.Stop && (lasting(plan.Reason) || plan.Reason == policy.RecentOrder):
		u.move(c, Suppressed, plan.Reason, plan)
		return
	case c.reason != policy.UnknownOutcome || c.inDoubt() != nil:
		return
	case latest.Status == outbox.Delivered:
		u.move(c, Delivered, confirmed, nil)
	case latest.Status == outbox.Sent:
		u.move(c, Dispatched, whySent(latest), nil)
	default:
		u.reopen(c, doubtResolved, u.now)
	}
	u.advanceOpen(c, u.plan(c))
}

// reopenOnActivity reopens a closed cart on newer shopper activity, if its reason can lapse.
func (u *unit) reopenOnActivity(c *cart) {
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
	c.observedAt, c.verifyAt, c.readFailures, c.earlierOrders = u.now, verifyAt, 0, sql.Null[int]{}
}

// settledAt returns when to read a cart that Awda heard of at a time. The wait lets a burst of updates to the cart
// cost one read.
func (u *unit) settledAt(heard time.Time) time.Time {
	return later(u.now, heard.Add(time.Duration(u.policy.Document.Settle)))
}
