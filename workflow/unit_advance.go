package workflow

import (
	"cmp"
	"slices"
	"time"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// advance moves a cart to the state that its facts and the current policy call for, and returns the plan that it
// followed. It looks only at how things stand now, not at what has just changed, so the order and the repeats of
// events matter as little as they can.
func (u *unit) advance(c *cart) *cartPlan {
	if c.erased {
		return u.advanceErased(c)
	}
	u.followMessages(c)
	u.notePause(c)
	c.readAt, c.neededAt, c.spare = time.Time{}, time.Time{}, false
	plan := u.plan(c)
	c.lastPlan = plan
	u.assignUnreached(c, plan)
	switch {
	case plan.Verdict == policy.Convert && c.id.Kind() == shop.UnpaidOrder:
		u.convertByPayment(c, plan)
	case plan.Verdict == policy.Convert:
		u.convertByOrder(c, plan)
	case c.state == Suppressed:
		u.advanceSuppressed(c, plan)
	case c.state == ReviewRequired:
		u.advanceInReview(c, plan)
	case c.state.open():
		u.advanceOpen(c, plan)
	}
	if c.state != Scheduled {
		u.cancelPending(c, c.reason)
	}
	if !c.state.open() {
		c.wakeAt = time.Time{}
	}
	u.markStale(c)
	return plan
}

// advancePerson advances a cart, and then the same person's other open carts, since the first cart's activity or an
// order may have stopped them.
func (u *unit) advancePerson(c *cart) *cartPlan {
	plan := u.advance(c)
	for _, other := range u.siblingCarts(c) {
		if other.state.open() {
			u.advance(other)
		}
	}
	return plan
}

// followMessages moves a cart's state along with its latest message: to dispatched once that has gone out, and to
// delivered once it has arrived. If a message that seemed to fail went out after all, it cancels the fallback.
func (u *unit) followMessages(c *cart) {
	if fallback := c.pending(); fallback != nil && c.lastMessage(func(m *outbox.Message) bool {
		return m.SameStep(fallback.Plan) && m.Accepted()
	}) != nil {
		u.cancelPending(c, wentOutAfterAll)
	}
	latest := c.latest()
	switch {
	case c.state != Scheduled:
	case latest.Accepted():
		u.move(c, Dispatched, whySent(latest), nil)
	case latest.Status == outbox.Unknown && latest.OwnsStep:
		u.move(c, Dispatched, policy.UnknownOutcome, nil)
	}
	if c.state == Dispatched && latest.Status == outbox.Delivered {
		u.move(c, Delivered, confirmed, nil)
	}
}

// advanceOpen takes the next step for a cart that may still be reminded, and sets the time at which it is looked at
// again.
func (u *unit) advanceOpen(c *cart, plan *cartPlan) {
	c.lastPlan = plan
	u.notePassedSteps(c, plan)
	c.wakeAt = plan.ExpiresAt
	reviewAt := u.contradictionDeadline(c)
	if reviewAt.After(u.now) {
		c.wakeAt = earlier(reviewAt, plan.ExpiresAt)
	}
	switch doubt := c.inDoubt(); {
	case plan.Verdict == policy.Stop:
		u.move(c, Suppressed, plan.Reason, plan)
	case doubt != nil:
		u.awaitEvidence(c, doubt)
	case plan.Verdict == policy.Expire:
		u.move(c, Expired, plan.Reason, plan)
	case plan.Verdict != policy.Rest && !reviewAt.IsZero() && !reviewAt.After(u.now):
		u.move(c, ReviewRequired, policy.ConflictingEvidence, plan)
	case plan.Verdict == policy.Send && c.flooded:
		u.move(c, ReviewRequired, policy.Flood, plan)
	case plan.Verdict == policy.Verify:
		c.readAt, c.neededAt, c.spare = c.verifyAt, u.firstNeed(c), !u.mayBeReminded(c)
	case plan.Verdict == policy.Rest:
		u.endSequence(c, plan)
	case c.awaitsNextStep() && plan.Next.At.After(u.now):
		c.wakeAt = earlier(plan.Next.At, c.wakeAt)
	case plan.Verdict == policy.Skip:
		u.move(c, Suppressed, plan.Reason, plan)
	default:
		u.schedule(c, plan)
		u.awaitChannel(c, plan)
	}
}

// awaitEvidence keeps a cart from sending anything while one of its messages may or may not have gone out. Once the
// grace period is over it hands the cart to an operator.
func (u *unit) awaitEvidence(c *cart, m *outbox.Message) {
	if m.Status == outbox.Sending {
		c.wakeAt = time.Time{} // its result, or the end of its lease, brings the cart back
		return
	}
	if c.wakeAt = m.AnsweredAt.Add(u.config.UnknownGrace); !c.wakeAt.After(u.now) {
		u.move(c, ReviewRequired, policy.UnknownOutcome, nil)
	}
}

// schedule makes the planned reminder the cart's one pending message.
func (u *unit) schedule(c *cart, plan *cartPlan) {
	c.lastPlan = plan
	next := plan.Next
	u.assignArm(c)
	planned := outbox.Plan{
		Key:    outbox.Key{Cart: c.id, PolicyVersion: u.policy.Number, Step: next.Step, Attempt: len(c.messages) + 1},
		Refill: next.Refill, After: time.Duration(next.After), FinalStep: next.Final, Channel: next.Channel, Alternatives: next.Alternatives,
		Fingerprint: int64(u.document(c).Steps[next.Step-1].MessageOn(next.Channel).Fingerprint()),
	}
	switch m := c.pending(); {
	case m == nil:
	case m.SameStep(planned) && m.PolicyVersion == planned.PolicyVersion && m.Channel == planned.Channel && m.FinalStep == planned.FinalStep:
		m.SetSpare(c.arm != policy.Reminded)
		u.changeMessage(c, m, plan, func() { m.Reschedule(next.At, u.now, string(next.DelayedBy)) })
		return
	case plan.Passes(m.Step) == policy.Overtaken:
		u.cancelPending(c, policy.Overtaken)
	default:
		u.cancelPending(c, replanned)
	}
	u.move(c, Eligible, stepAllowed, plan.withArm(c))
	m := outbox.NewMessage(planned, next.At, u.now, string(next.DelayedBy))
	m.SetSpare(c.arm != policy.Reminded)
	c.messages = append(c.messages, m)
	u.recordMessage(c, m, "", m.Reason, nil)
	u.move(c, Scheduled, enqueued, nil)
}

// endSequence deals with a cart that has no step left to send. If its last message went out, it stays open until it is
// bought or too old. Otherwise it closes now.
func (u *unit) endSequence(c *cart, plan *cartPlan) {
	u.cancelPending(c, plan.Reason)
	u.followMessages(c)
	switch latest := c.latest(); {
	case c.awaitsNextStep():
	case latest.Status == outbox.Withheld:
		u.move(c, Suppressed, policy.Reason(latest.Reason), plan)
	case plan.Reason.TooLate():
		u.move(c, Expired, plan.Reason, plan)
	default:
		u.move(c, Suppressed, plan.Reason, plan)
	}
}

func (u *unit) cancelPending(c *cart, reason policy.Reason) {
	for _, m := range c.messages {
		u.changeMessage(c, m, nil, func() { m.Cancel(string(cmp.Or(reason, replanned))) })
	}
}

// convertByOrder converts a cart and records which order bought it. For a cart that is already converted, it records
// only an order that names the cart.
func (u *unit) convertByOrder(c *cart, plan *cartPlan) {
	orders := plan.Facts.Orders
	order := orders[slices.IndexFunc(orders, func(o policy.Order) bool { return o.ID == plan.Order })]
	if c.state != Converted || order.NamesCart {
		c.order = order.ID
		u.convert(c, policy.Ordered, order.PlacedAt, plan)
	}
}

// convert ends a cart for good. The time is zero if the store did not give one.
func (u *unit) convert(c *cart, reason policy.Reason, at time.Time, plan *cartPlan) {
	c.boughtAt = earlier(c.boughtAt, at)
	if c.state != Converted {
		u.move(c, Converted, reason, plan)
	}
}

// markStale marks the messages that went out, or were delivered, after the cart was bought. No check could have known
// of such a purchase, and reports count these messages instead of hiding them.
func (u *unit) markStale(c *cart) {
	for _, m := range c.messages {
		if m.Accepted() && !m.Stale && c.boughtBefore(later(m.AnsweredAt, m.DeliveredAt)) {
			m.MarkStale()
			u.recordMessage(c, m, m.Status, string(wentStale), nil)
		}
	}
}
