package backtest

import (
	"container/heap"
	"slices"
	"time"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// Why a cart got no reminder, besides the policy's own reasons.
const (
	Waiting     policy.Reason = "waiting"      // its first one is not due yet
	BoughtFirst policy.Reason = "bought_first" // before that was due
	PaidFirst   policy.Reason = "paid_first"   // the same for an unpaid order
	NeverRead   policy.Reason = "never_read"   // the policy of the time did not have it read, so there is nothing to plan on
)

// Outcome is what a policy would have done with one cart.
type Outcome struct {
	Variant  string           `json:"variant,omitempty"`
	Reason   policy.Reason    `json:"reason,omitempty" doc:"Why it gets no message."`
	Messages []PlannedMessage `json:"messages,omitempty"`
}

// PlannedMessage is a reminder that would have been sent.
type PlannedMessage struct {
	Step    int          `json:"step"`
	Channel shop.Channel `json:"channel"`
	At      time.Time    `json:"at"`
	Coupon  bool         `json:"coupon,omitempty" doc:"It shows a coupon."`
}

// Same reports whether two outcomes are alike, whatever their variants are called.
func (o Outcome) Same(other Outcome) bool {
	return o.Reason == other.Reason && slices.Equal(o.Messages, other.Messages)
}

type run struct {
	*History
	document *policy.Document
	changes  []time.Time
	outcomes []Outcome

	dayEnds   time.Time
	sentToday int
}

// Run returns an outcome for each of the carts, as if the store had been live for
// everyone and never paused. Everyone moves through time together, for the daily cap.
func (h *History) Run(document *policy.Document) []Outcome {
	r := &run{History: h, document: document, changes: h.changes(), outcomes: make([]Outcome, len(h.Carts))}
	var people queue
	for _, linked := range h.LinkedCarts() {
		people = append(people, r.newPerson(linked))
	}
	for heap.Init(&people); len(people) > 0 && !people[0].next.After(h.Until); {
		if r.visit(people[0]); people[0].next.IsZero() {
			heap.Pop(&people)
		} else {
			heap.Fix(&people, 0)
		}
	}
	return r.outcomes
}

// visit does what is due for a person, and sets the time of their next look, if any.
func (r *run) visit(p *person) {
	now := p.next
	p.catchUp(now)
	p.next = time.Time{}
	wake := func(at time.Time) {
		if at.After(now) && (p.next.IsZero() || at.Before(p.next)) {
			p.next = at
		}
	}
	p.awake = slices.DeleteFunc(p.awake, func(c *cart) bool {
		due, awake := r.advance(p, c, now)
		wake(due)
		return !awake
	})
	if len(p.events) > 0 {
		wake(p.events[0].at)
	}
	if i := slices.IndexFunc(r.changes, now.Before); i >= 0 && len(p.awake) > 0 {
		wake(r.changes[i])
	}
}

// advance sends what is due of a cart. It returns when more will be, and whether
// anything but newer activity could still lead to a message.
func (r *run) advance(p *person, c *cart, now time.Time) (due time.Time, awake bool) {
	if !c.EndedAt.IsZero() && !c.EndedAt.After(now) {
		c.end(c.Ending)
		return due, false
	}
	for {
		facts := r.facts(p, c, now)
		decision := c.document.Plan(facts, now)
		switch decision.Verdict {
		case policy.Convert:
			c.end(decision.Reason)
			return due, false
		case policy.Verify:
			c.stop(NeverRead)
			return due, true
		case policy.Expire:
			if !c.stopped {
				c.stop(decision.Reason)
			}
			return due, false
		case policy.Stop, policy.Skip, policy.Rest:
			c.stop(decision.Reason)
			c.over = decision.Reason == policy.OptedOut || decision.Reason == policy.OrderedAgain
			return due, decision.Verdict != policy.Stop && decision.Reason != policy.NoStepsLeft
		case policy.Send:
			c.stopped = false
			c.explain(Waiting)
		}
		if decision.Next.At.After(now) {
			return decision.Next.At, true
		}
		if !r.send(p, c, decision.Next, facts.Cart) {
			return r.dayEnds, true
		}
	}
}

// send uses a step up, or records a failure if the channel really failed
// for this cart. It reports false if the daily cap has been reached.
func (r *run) send(p *person, c *cart, next policy.Reminder, read *shop.Cart) bool {
	if !next.At.Before(r.dayEnds) {
		year, month, day := next.At.In(r.Zone).Date()
		r.dayEnds, r.sentToday = later(time.Date(year, month, day+1, 0, 0, 0, 0, r.Zone), next.At.Add(time.Minute)), 0
	}
	failed := slices.IndexFunc(c.Failures, func(f policy.Failure) bool {
		return f.Channel == next.Channel && (f.Unreachable || f.Step == next.Step && f.Refill == next.Refill)
	})
	switch {
	case policy.Assign(c.Drawn, 100, r.document.HoldoutPercent) == policy.Holdout:
		c.Reason = policy.InHoldout
	case r.document.DailyCap > 0 && r.sentToday >= r.document.DailyCap:
		return false
	case failed >= 0:
		c.failures = append(c.failures, c.Failures[failed])
		return true
	default:
		r.sentToday++
		c.Reason, c.Messages = "", append(c.Messages, PlannedMessage{
			Step: next.Step, Channel: next.Channel, At: next.At.UTC(), Coupon: r.offerCoupon(p, c, next),
		})
	}
	c.used = next.Used()
	c.reminded = append(c.reminded, read.Products()...)
	p.Earlier = append(p.Earlier, policy.Contact{Cart: c.ID, Refill: next.Refill, At: next.At})
	return true
}

// explain records why the cart has had no message, unless it has used a step.
func (c *cart) explain(reason policy.Reason) {
	if c.used.Position == 0 {
		c.Reason = reason
	}
}

// stop stops the cart. A cart that was stopped already keeps its reason when a newer cart supersedes it.
func (c *cart) stop(reason policy.Reason) {
	if !c.stopped || reason != policy.Superseded || c.Reason == NeverRead {
		c.explain(reason)
	}
	c.stopped = true
}

// end stops the cart for good. A cart that was stopped already keeps its reason.
func (c *cart) end(reason policy.Reason) {
	if reason == policy.Purchased || reason == policy.Ordered {
		reason = BoughtFirst
	}
	if c.over = true; !c.stopped || c.Reason == NeverRead {
		c.explain(reason)
	}
}

// queue is a heap of people, by their next look.
type queue []*person

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].next.Before(q[j].next) }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (*queue) Push(any)            { panic("nobody joins a run that has begun") }

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
