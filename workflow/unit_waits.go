package workflow

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// noteWaits brings a cart's waits up to date, once the unit has finished with it. It keeps what has happened, and
// replaces the rest by what the cart's state and plan now foresee.
//
// A step that is due waits for its turn. Nothing here says what keeps that turn from coming: a pause or a spent quota is
// one row for the whole store (package spell), and whoever reads the cart's waits lays those rows over them.
func (u *unit) noteWaits(c *cart) {
	if c.erased || c.lastPlan == nil && c.state == c.stored.state {
		return
	}
	if c.lastPlan == nil {
		c.lastPlan = u.plan(c)
	}
	var stored waitList
	if c.waits != "" {
		u.err = cmp.Or(u.err, json.Unmarshal([]byte(c.waits), &stored))
	}
	r := waitRecorder{list: stored.upTo(storedTime(u.now)), at: u.now}
	r.step, r.refill = u.nextStep(c)
	if c.state.open() {
		u.noteLostTime(c, &r)
	}
	u.foresee(c, &r)
	c.waits = ""
	if list := r.list.trimmed(u.now); len(list) > 0 {
		encoded, err := json.Marshal(list)
		c.waits, u.err = string(encoded), cmp.Or(u.err, err)
	}
}

// waitRecorder adds one step's waits to a list, each beginning where the one before it ends.
type waitRecorder struct {
	list         waitList
	step, refill int
	at           time.Time
}

// until adds a wait, unless it has no cause or has ended already.
func (r *waitRecorder) until(cause shop.WaitCause, end time.Time) {
	if cause != "" && end.After(r.at) {
		r.list, r.at = r.list.then(Wait{For: cause, Step: r.step, Refill: r.refill, From: r.at, Until: end}), end
	}
}

// indefinitely adds a wait whose end is not known.
func (r *waitRecorder) indefinitely(w Wait) {
	w.Step, w.Refill, w.From = r.step, r.refill, r.at
	r.list = r.list.then(w)
}

// nextStep returns the step that follows the last one that a cart has used.
func (u *unit) nextStep(c *cart) (step, refill int) {
	used := usedStep(c)
	if used.Final && c.state == Observed { // only a refill can give it another
		return 1, used.Refill + 1
	}
	return used.Position + 1, used.Refill
}

// noteLostTime records a time in which a step was due and the cart could not say so, because Awda had not heard of its
// latest activity or had closed it.
func (u *unit) noteLostTime(c *cart, r *waitRecorder) {
	cause := shop.WaitLateNews
	switch {
	case c.lastActivity.After(c.stored.lastActivity):
	case c.stored.state != "" && !c.stored.state.open():
		cause = shop.WaitStopped
	default:
		return
	}
	if steps := u.document(c).Steps; r.step <= len(steps) && !c.lastActivity.IsZero() {
		due := c.lastActivity.Add(time.Duration(steps[r.step-1].After))
		r.list = r.list.then(Wait{For: cause, Step: r.step, Refill: r.refill, From: later(due, r.list.end()), Until: u.now})
	}
}

// foresee adds what a cart waits for from now on.
func (u *unit) foresee(c *cart, r *waitRecorder) {
	switch plan, doubt := c.lastPlan, c.inDoubt(); {
	case c.state == ReviewRequired:
		r.indefinitely(Wait{For: shop.WaitReview})
	case c.state == Suppressed:
		r.until(mendingCause(c.reason, plan.Facts), plan.ExpiresAt)
	case !c.state.open():
	case doubt != nil:
		if doubt.Status == outbox.Unknown {
			r.indefinitely(Wait{For: shop.WaitEvidence})
		}
	case c.state == Observed:
		r.until(cmp.Or(c.readDelay, firstReadDelay(c)), c.verifyAt)
		r.indefinitely(Wait{For: shop.WaitTurn, Swept: c.swept, Spare: c.spare})
	case plan.Verdict == policy.Send:
		r.step, r.refill = plan.Next.Step, plan.Next.Refill
		due, delays := u.document(c).Delays(*plan.Facts, u.now, plan.Next)
		r.until(shop.WaitTime, due)
		if m := c.pending(); m != nil && m.Reason == string(policy.DailyCap) {
			r.until(shop.WaitDailyCap, m.DueAt)
		}
		for _, delay := range delays {
			r.until(shop.WaitCause(delay.Rule), delay.Until)
		}
		m := c.pending()
		if m != nil {
			r.until(backoffCause(m), m.DueAt)
		}
		r.indefinitely(Wait{For: shop.WaitTurn, Channel: plan.Next.Channel, Spare: m != nil && m.Spare})
	}
}

// mendingCause returns what a suppressed cart waits for, or "" if no step is to come.
func mendingCause(reason policy.Reason, facts *policy.Facts) shop.WaitCause {
	switch {
	case reason == policy.NoConsent:
		return shop.WaitConsent
	case reason == policy.SoldOut:
		return shop.WaitStock
	case reason == policy.AwaitsChange:
		return shop.WaitChange
	case reason != policy.NoChannel:
		return ""
	case facts.Unapproved != nil && slices.Contains(facts.Addressed, shop.WhatsApp):
		return shop.WaitTemplate
	default:
		return shop.WaitNoChannel
	}
}

func firstReadDelay(c *cart) shop.WaitCause {
	if c.readFailures > 0 {
		return shop.WaitRead
	}
	return shop.WaitTime
}

// backoffCause says why a pending message is due later than the policy asks. It returns "" if the message only has to
// pass the gate again, which counts as waiting for its turn.
func backoffCause(m *outbox.Message) shop.WaitCause {
	switch policy.Reason(m.Reason) {
	case readFailed:
		return shop.WaitRead
	case ordersUnclear:
		return shop.WaitOrdersUnclear
	case detailsUnknown:
		return shop.WaitDetails
	case noQuota:
		return shop.WaitQuota
	case stopWaiting:
		return shop.WaitEvent
	case deadLetter:
		return shop.WaitDeadLetter
	}
	if m.Postponed() {
		return ""
	}
	return shop.WaitProvider
}
