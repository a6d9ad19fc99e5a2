package policy

import (
	"time"

	"github.com/awda/awda/shop"
)

// leastChance is how long a shifted step may take to go out before the next one overtakes it, if min_gap gives it less.
// Without it, two steps that quiet hours shift to the same moment would leave the first no time at all.
const leastChance = Duration(time.Hour)

// schedule picks the first remaining step that applies and has a channel. It passes over that step only if it cannot go
// before the next one's own time, as after an outage. The shopper then gets one reminder, and not a backlog.
func (p *planner) schedule(first int, open func(shop.Channel) bool) (next Reminder, found bool) {
	var onTime time.Time // when next would have gone, had Awda heard of the cart at once and never been held up
	for i := first; i < len(p.Steps); i = p.nextApplying(i + 1) {
		channel, ok := p.channel(i, open)
		if !ok {
			continue
		}
		if !found {
			next, found, onTime = p.reminder(i, channel), true, p.allowedFrom(p.dueIfHeardAtOnce(i), channel)
			continue
		}
		onTime = p.overtakesAt(next, onTime, i, channel)
		if next.At.Before(onTime) && next.At.Before(p.expiresAt) {
			break
		}
		if later := p.reminder(i, channel); later.At.Before(p.expiresAt) {
			next = later
		}
	}
	return next, found
}

// overtakesAt returns a step's own shifted time, given that the reminder before it goes on time. The steps keep their
// order and their gap, so quiet hours and caps move the whole sequence, and never make one step overtake another.
func (p *planner) overtakesAt(before Reminder, onTime time.Time, step int, channel shop.Channel) time.Time {
	room := max(p.MinGap, min(p.Steps[step].After-before.After, leastChance))
	at := latest(p.dueIfHeardAtOnce(step), room.after(onTime))
	// The earlier reminder may have missed the start of quiet hours by a moment. It keeps its turn when they end.
	if opening := p.afterQuiet(at, before.Channel); opening.After(at) {
		at = room.after(opening)
	}
	return p.allowedFrom(at, channel)
}

// reminder returns a step at the first moment that it is due and every limit allows.
func (p *planner) reminder(step int, channel shop.Channel) Reminder {
	r := Reminder{
		Step: step + 1, After: p.Steps[step].After, Final: !p.mayApplyFrom(p.afterAlternatives(step)), Refill: p.Used.Refill,
		Channel: channel, At: p.due(step), Alternatives: p.alternativesUpTo(step),
	}
	for _, limit := range p.limits(r.At, channel) {
		if limit.Until.After(r.At) {
			r.At, r.DelayedBy = limit.Until, limit.Rule
		}
	}
	return r
}

// Delays returns when a reminder that Plan has just chosen falls due, and until when each rule holds it after that.
func (d *Document) Delays(f Facts, now time.Time, r Reminder) (due time.Time, delays [6]Delay) {
	p := d.planner(f, now)
	if r.Refill > f.Used.Refill {
		p.Used = UsedStep{Refill: r.Refill}
	}
	due = p.due(r.Step - 1)
	return due, p.limits(due, r.Channel)
}

// due returns when a step falls due, or now if it already has.
func (p *planner) due(step int) time.Time {
	return latest(latest(p.now, p.afterClick(step)), latest(p.Settle.after(p.HeardAt), p.dueByCart(step)))
}

// afterClick returns until when a step that requires a click waits after it, since the shopper may be paying.
func (p *planner) afterClick(step int) time.Time {
	if p.Steps[step].When.LastReminder != Clicked {
		return time.Time{}
	}
	return p.Settle.after(p.ClickedAt)
}

// dueIfHeardAtOnce returns when a step would have fallen due, had Awda heard of the cart as soon as it was left.
func (p *planner) dueIfHeardAtOnce(step int) time.Time {
	heard := p.HeardAt
	if heard.After(p.LastActivity) {
		heard = p.LastActivity
	}
	return latest(p.Settle.after(heard), p.dueByCart(step))
}

// dueByCart returns when a step falls due by the cart's own times.
func (p *planner) dueByCart(step int) time.Time {
	due := p.Steps[step].After.after(p.LastActivity)
	if p.Cart != nil {
		due = latest(due, p.MinCartAge.after(p.Cart.CreatedAt))
	}
	return due
}

// limits returns, for each rule in turn, until when it holds a message that is due at a time. Once a conversation, the
// gap or a cap allows a message, it allows one at any later time too. So one pass is enough, if quiet hours come last.
func (p *planner) limits(due time.Time, channel shop.Channel) [6]Delay {
	conversation := latest(due, p.ConversationUntil)
	gap := latest(conversation, p.messagesAllow(1, p.MinGap))
	messages := latest(gap, p.messagesAllow(p.FrequencyCap.Messages, p.FrequencyCap.Per))
	sequences := latest(messages, p.sequencesAllow())
	onBothClocks := p.afterQuiet(sequences, channel)
	onStoreClock := p.afterQuietIn(sequences, channel, p.Zone)
	if onStoreClock.After(onBothClocks) { // the two clocks share no open hour, and the shopper's has decided
		onStoreClock = sequences
	}
	return [...]Delay{
		{Conversation, conversation},
		{MinGap, gap},
		{FrequencyCap, messages},
		{SequenceCap, sequences},
		{QuietHours, onStoreClock},
		{ShopperQuietHours, onBothClocks},
	}
}

// fitsIfConversationEnds reports whether a step could go before the cart is too old, were an open conversation closed now.
// It may be closed at any moment, so such a step keeps waiting although its planned time is too late.
func (p *planner) fitsIfConversationEnds(first int) bool {
	if !p.ConversationUntil.After(p.now) {
		return false
	}
	closed := *p
	closed.ConversationUntil = p.now
	next, _ := closed.schedule(first, closed.usable)
	return next.At.Before(p.expiresAt)
}

// allowedFrom returns the first moment from a time on that every limit allows.
func (p *planner) allowedFrom(due time.Time, channel shop.Channel) time.Time {
	limits := p.limits(due, channel)
	return limits[len(limits)-1].Until
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
