package guess

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// An event that has two hooks comes twice. The portal's delivery may be a little ahead of Awda's, or some way behind.
const twinAhead, twinBehind = 10 * time.Second, time.Minute

// eventHooks is how one of a store's events has come.
type eventHooks struct {
	event               string
	own, refused, other period
}

func (e *evidence) hooksByEvent() []eventHooks {
	var events []string
	for r := range e.deliveries {
		events = append(events, r.event)
	}
	return sliceutil.Map(sliceutil.SortedSet(events), func(event string) eventHooks {
		by := func(h hook) period { return e.deliveries[route{e.store.ID, event, h}] }
		return eventHooks{event, by(ownHook), by(ownHookRefused), by(otherHook)}
	})
}

// marked returns when Awda's own hook delivered the event, whatever came of it.
func (h eventHooks) marked() period { return h.own.join(h.refused) }

// twinned reports whether another hook has delivered the event while Awda's did. That one is the portal's, since Awda has
// only one hook for an event.
func (h eventHooks) twinned() bool {
	marked := h.marked()
	return !marked.first.IsZero() && h.other.last.After(marked.first.Add(-twinAhead)) && marked.last.Sub(h.other.last) <= longestDelivery
}

// alone reports whether Awda's hook has delivered the event, and another has had its time to do so and has not.
func (h eventHooks) alone(now time.Time) bool {
	waitingSince := h.marked().last
	if h.other.last.Before(h.marked().first) {
		waitingSince = h.marked().first
	}
	return !waitingSince.IsZero() && !h.twinned() && now.Sub(waitingSince) >= twinBehind
}

func judgeHooksSigned(e *evidence) judgement {
	var (
		lastAccepted          time.Time
		signed, refused, lost []string
	)
	hooks := e.hooksByEvent()
	for _, h := range hooks {
		lastAccepted = later(lastAccepted, h.own.last)
	}
	for _, h := range hooks {
		switch {
		case h.refused.last.After(lastAccepted): // all of a store's hooks have one secret, so any later success shows it mended
			refused = append(refused, h.event)
			if h.alone(e.now) {
				lost = append(lost, h.event)
			}
		case !h.own.last.IsZero():
			signed = append(signed, h.event)
		}
	}
	switch {
	case refused != nil:
		return contradicted("Awda's hooks delivered %s without a valid signature.", strings.Join(refused, ", ")).
			withAlarmIf(lost != nil, sayWebhooksRefused(strings.Join(lost, ", ")))
	case signed != nil:
		return confirmed("Awda's hooks delivered %s with a valid signature.", strings.Join(signed, ", "))
	default:
		return e.noMarkedDelivery()
	}
}

func judgePortalHooksKept(e *evidence) judgement {
	var twinned, alone []string
	hooks := e.hooksByEvent()
	for _, h := range hooks {
		if h.twinned() {
			twinned = append(twinned, h.event)
		} else if h.alone(e.now) {
			alone = append(alone, h.event)
		}
	}
	switch {
	case twinned != nil && alone != nil:
		return confirmed("Both delivered %s. Only Awda's delivered %s, which the portal may lack.",
			strings.Join(twinned, ", "), strings.Join(alone, ", "))
	case twinned != nil:
		return confirmed("Both delivered %s.", strings.Join(twinned, ", "))
	case alone != nil:
		return contradicted("Only Awda's hooks delivered %s. They have replaced the portal's, unless it lacks those events.",
			strings.Join(alone, ", "))
	case slices.ContainsFunc(hooks, func(h eventHooks) bool { return !h.marked().last.IsZero() }):
		return notSeen("Awda's hook has just delivered an event, and the portal's may yet follow.")
	default:
		return e.noMarkedDelivery()
	}
}

func (e *evidence) noMarkedDelivery() judgement {
	switch {
	case e.hooks.err == nil && len(e.hooks.value) == 0, errors.Is(e.hooks.err, shop.ErrNoScope):
		return notSeen("Awda has no hook of its own in this store.")
	case len(e.deliveries) > 0:
		return notSeen("Events have come, but none with the header that marks Awda's own hooks.")
	default:
		return notSeen("No cart or order event has come.")
	}
}

func judgeHooksAddUp(e *evidence) judgement {
	switch own := len(e.hooks.value); {
	case errors.Is(e.hooks.err, shop.ErrNoScope):
		return notSeen("The store does not let Awda see its hooks.")
	case e.hooks.err != nil:
		return unread(e.hooks.err)
	case own > 1:
		return confirmed("The store lists %d of Awda's hooks at one URL.", own)
	case own == 1 && len(e.vanishedHooks) > 0:
		return contradicted("The store accepted %s that it no longer lists, and has kept one.", count(len(e.vanishedHooks), "hook"))
	default:
		return notSeen("The store lists %s of Awda's own.", count(own, "hook"))
	}
}
