package workflow

import (
	"cmp"
	"slices"
	"time"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
)

// advance moves a cart to where its facts and the current policy put it, and
// returns the grounds. It looks only at how things stand, not at what changed,
// so that the order and repeats of events matter as little as they can.
func (u *unit) advance(c *cart) *grounds {
	if c.erased {
		return u.holdStopped(c)
	}
	u.followMessages(c)
	u.notePause(c)
	c.readAt = time.Time{}
	g := u.plan(c)
	u.enterUnreached(c, g)
	switch {
	case g.Verdict == policy.Convert:
		u.convertByOrder(c, g)
	case c.state == Suppressed:
		u.reconsider(c, g)
	case c.state == ReviewRequired:
		u.review(c, g)
	case c.state.open():
		u.pursue(c, g)
	}
	if c.state != Scheduled {
		u.cancelPending(c, c.reason)
	}
	if !c.state.open() {
		c.wakeAt = time.Time{}
	}
	u.markStale(c)
	return g
}

// advancePerson advances a cart and then the person's other open ones, which its
// activity or its orders may have stopped.
func (u *unit) advancePerson(c *cart) *grounds {
	g := u.advance(c)
	for _, other := range u.kin(c) {
		if other.state.open() {
			u.advance(other)
		}
	}
	return g
}

// followMessages lets an open cart's state catch up with its latest message.
func (u *unit) followMessages(c *cart) {
	if fallback := c.pending(); fallback != nil && c.lastMessage(func(m *outbox.Message) bool {
		return m.Step == fallback.Step && m.Accepted()
	}) != nil {
		u.cancelPending(c, wentOutAfterAll)
	}
	latest := c.latest()
	switch {
	case c.state != Scheduled:
	case latest.Accepted():
		u.move(c, Dispatched, accepted, nil)
	case latest.Status == outbox.Unknown && latest.HoldsStep:
		u.move(c, Dispatched, policy.UnknownOutcome, nil)
	}
	if c.state == Dispatched && latest.Status == outbox.Delivered {
		u.move(c, Delivered, confirmed, nil)
	}
}

// pursue carries an open cart on, and sets its timer.
func (u *unit) pursue(c *cart, g *grounds) {
	c.wakeAt = g.ExpiresAt
	reviewAt := u.disputeEnds(c)
	if reviewAt.After(u.now) {
		c.wakeAt = earlier(reviewAt, g.ExpiresAt)
	}
	switch doubt := c.inDoubt(); {
	case g.Verdict == policy.Stop:
		u.move(c, Suppressed, g.Reason, g)
	case doubt != nil:
		u.awaitEvidence(c, doubt)
	case g.Verdict == policy.Expire:
		u.move(c, Expired, g.Reason, g)
	case g.Verdict != policy.Rest && !reviewAt.IsZero() && !reviewAt.After(u.now):
		u.move(c, ReviewRequired, policy.ConflictingEvidence, g)
	case g.Verdict == policy.Send && c.flooded:
		u.move(c, ReviewRequired, policy.Flood, g)
	case g.Verdict == policy.Verify:
		c.readAt = c.verifyAt
	case g.Verdict == policy.Rest:
		u.rest(c, g)
	case c.resting() && g.Next.At.After(u.now):
		c.wakeAt = earlier(g.Next.At, c.wakeAt)
	case g.Verdict == policy.Skip:
		u.move(c, Suppressed, g.Reason, g)
	default:
		u.schedule(c, g)
		u.awaitChannel(c, g)
	}
}

// awaitEvidence holds everything back while a message may or may not have gone
// out, and asks an operator once the grace period is over.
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
func (u *unit) schedule(c *cart, g *grounds) {
	next := g.Next
	u.assign(c)
	if m := c.pending(); m != nil && m.PolicyVersion == u.policy.Number && m.Step == next.Step && m.Channel == next.Channel && m.FinalStep == next.Final {
		u.changeMessage(c, m, g, func() { m.Reschedule(next.At, u.now, string(next.HeldBy)) })
		return
	}
	u.cancelPending(c, replanned)
	u.move(c, Eligible, stepAllowed, g.withArm(c))
	m := outbox.NewMessage(outbox.Plan{
		Key:   outbox.Key{Cart: c.id, PolicyVersion: u.policy.Number, Step: next.Step, Attempt: len(c.messages) + 1},
		After: time.Duration(next.After), FinalStep: next.Final, Channel: next.Channel,
	}, next.At, u.now, string(next.HeldBy))
	c.messages = append(c.messages, m)
	u.recordMessage(c, m, "", m.Reason, nil)
	u.move(c, Scheduled, enqueued, nil)
}

// rest ends a sequence. A cart whose last message went out stays open until it is
// bought or too old; any other has nothing to wait for.
func (u *unit) rest(c *cart, g *grounds) {
	u.cancelPending(c, g.Reason)
	u.followMessages(c)
	switch latest := c.latest(); {
	case c.resting():
	case latest.Status == outbox.Withheld:
		u.move(c, Suppressed, policy.Reason(latest.Reason), g)
	case g.Reason == policy.TooOld:
		u.move(c, Expired, g.Reason, g)
	default:
		u.move(c, Suppressed, g.Reason, g)
	}
}

func (u *unit) cancelPending(c *cart, reason policy.Reason) {
	for _, m := range c.messages {
		u.changeMessage(c, m, nil, func() { m.Cancel(string(cmp.Or(reason, replanned))) })
	}
}

// convertByOrder converts a cart and cites the order. A cart that is bought
// already takes only an order that names it.
func (u *unit) convertByOrder(c *cart, g *grounds) {
	orders := g.Facts.Orders
	order := orders[slices.IndexFunc(orders, func(o policy.Order) bool { return o.ID == g.Order })]
	if c.state != Converted || order.NamesCart {
		c.order = order.ID
		u.convert(c, policy.Ordered, order.PlacedAt, g)
	}
}

// convert ends a cart for good. The time is zero if the store did not give one.
func (u *unit) convert(c *cart, reason policy.Reason, at time.Time, g *grounds) {
	c.boughtAt = earlier(c.boughtAt, at)
	if c.state != Converted {
		u.move(c, Converted, reason, g)
	}
}

// markStale owns up to messages that went out, or were delivered, after a purchase
// that no check could have known of.
func (u *unit) markStale(c *cart) {
	for _, m := range c.messages {
		if m.Accepted() && !m.Stale && !c.boughtAt.IsZero() && c.boughtAt.Before(later(m.AnsweredAt, m.DeliveredAt)) {
			m.MarkStale()
			u.recordMessage(c, m, m.Status, string(wentStale), nil)
		}
	}
}
