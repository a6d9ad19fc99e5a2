package policy

import (
	"slices"
	"time"

	"github.com/awda/awda/shop"
)

// usualContacts is how many contacts the caps can sort without allocating.
const usualContacts = 16

// schedule picks the first remaining step that applies and has a channel. If that step is delayed until a later one is
// due as well, it picks the later one, so that the shopper gets one reminder and not two together.
func (p *planner) schedule(first int, open func(shop.Channel) bool) (next Reminder, found bool) {
	for i := first; i < len(p.Steps); i = p.nextApplying(i + 1) {
		channel, ok := p.channel(i, open)
		if !ok {
			continue
		}
		due := p.due(i)
		if found && (due.After(next.At) || !due.Before(p.expiresAt)) {
			break
		}
		final := p.nextApplying(i+1) == len(p.Steps)
		next, found = Reminder{Step: i + 1, After: p.Steps[i].After, Final: final, Channel: channel, At: due}, true
		p.postpone(&next)
	}
	return next, found
}

// due returns when a step falls due, or now if it already has.
func (p *planner) due(step int) time.Time {
	due := latest(p.now, p.Steps[step].After.after(p.LastActivity))
	due = latest(due, p.Settle.after(p.HeardAt))
	if p.Cart != nil {
		due = latest(due, p.MinCartAge.after(p.Cart.CreatedAt))
	}
	return due
}

// postpone moves a reminder to the first moment that every limit allows. Once the gap or a cap allows a message, it
// allows one at any later time too. So a single pass is enough, provided that quiet hours come last.
func (p *planner) postpone(r *Reminder) {
	r.delayUntil(p.messagesAllow(1, p.MinGap), MinGap)
	r.delayUntil(p.messagesAllow(p.FrequencyCap.Messages, p.FrequencyCap.Per), FrequencyCap)
	r.delayUntil(p.sequencesAllow(), SequenceCap)
	r.delayUntil(afterQuietHours(p.QuietHours, r.Channel, p.Zone, r.At, p.expiresAt), QuietHours)
}

func (r *Reminder) delayUntil(t time.Time, reason Reason) {
	if t.After(r.At) {
		r.At, r.DelayedBy = t, reason
	}
}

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
	carts, starts := make([]shop.CartID, 0, usualContacts), make([]time.Time, 0, usualContacts)
	for _, contact := range p.Contacts {
		switch i := slices.Index(carts, contact.Cart); {
		case contact.Cart == p.Cart.ID:
			return time.Time{}
		case i < 0:
			carts, starts = append(carts, contact.Cart), append(starts, contact.At)
		case contact.At.Before(starts[i]):
			starts[i] = contact.At
		}
	}
	return windowOpens(starts, p.SequenceCap.Sequences, p.SequenceCap.Per)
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

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
