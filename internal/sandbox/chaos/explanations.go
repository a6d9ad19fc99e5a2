package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/shop"
)

// findUnexplained describes the carts that lack a step, and do not name a cause which the campaign really applied to them.
func (c *chaosRun) findUnexplained() (unexplained []string) {
	for _, k := range c.carts {
		var lacks bool
		if k.locked(func() { lacks = slices.Contains(k.sent, 0) }); !lacks {
			continue
		}
		view := k.store.View(k.Cart)
		_, reason := k.ending()
		k.locked(func() {
			for i, times := range k.sent {
				passed := slices.IndexFunc(view.Passed, func(p cartview.PassedStep) bool { return p.Step == i+1 })
				switch {
				case times > 0, k.neverWaited():
				case !k.stoppedAt.IsZero() && view.Reason == reason:
				case view.Reason == "unknown_outcome" && k.explainsReview():
				case passed >= 0 && c.applied(view.Passed[passed].HeldBy, k):
					c.countFault("step lost, and put down to " + string(view.Passed[passed].HeldBy))
				default:
					unexplained = append(unexplained, fmt.Sprintf("%s; it says %q, %+v", k.describe(view.State), view.Reason, view.Passed))
					return
				}
			}
		})
	}
	return unexplained
}

// applied reports whether the campaign did something that gives a cause, between a cart's being left and its last send.
func (c *chaosRun) applied(cause shop.WaitCause, k *cart) bool {
	life := span{k.UpdatedAt, time.Now()}
	if len(k.sentAt) > 0 {
		life.to = k.sentAt[len(k.sentAt)-1]
	}
	during := func(spans []span) bool {
		// What a fault sets off, such as a lease that must run out, outlasts the fault itself.
		return slices.ContainsFunc(spans, func(s span) bool { return s.from.Before(life.to) && s.to.Add(lease).After(life.from) })
	}
	outages := sliceutil.Map(c.outages, func(o outage) span { return o.span })
	k.store.mu.Lock()
	defer k.store.mu.Unlock()
	inStore := k.store.disruptions
	switch cause {
	case shop.WaitQuota:
		if k.fault == dropped { // a sweep finds it, and its first read waits until half a minute's calls have come back
			life.from = life.from.Add(-30 * time.Second)
		}
		return during(inStore[cause])
	case shop.WaitPause, shop.WaitChannelLimit:
		return during(inStore[cause])
	case shop.WaitLateNews:
		return k.fault == dropped || during(outages)
	case shop.WaitRead:
		return k.fault == sallaFails || k.fault == sallaHangs || during(outages)
	case shop.WaitProvider:
		return k.fault == providerBusy
	case shop.WaitEvidence, shop.WaitReview:
		return k.explainsReview()
	case shop.WaitTurn:
		return during(outages) || during(inStore[cause]) || c.late.overloaded(k.store, k.UpdatedAt)
	default:
		return false
	}
}

// lateness has, for each second, the stores in which a cart that was left then, and met no fault, was reminded late.
type lateness map[int64][]*store

func (c *chaosRun) findLateness() lateness {
	const lateAfter = 2 * firstStepAfter
	late := lateness{}
	for _, k := range c.carts {
		k.locked(func() {
			second, undisturbed := k.UpdatedAt.Unix(), k.fault == noFault && !k.store.short
			if undisturbed && len(k.sentAt) > 0 && k.sentAt[0].Sub(k.UpdatedAt) > lateAfter && !slices.Contains(late[second], k.store) {
				late[second] = append(late[second], k.store)
			}
		})
	}
	return late
}

// overloaded reports whether the campaign's own load was more than the machine could take at some time. It goes by
// other stores, so that a hold on a cart's own store cannot pass for overload.
func (l lateness) overloaded(own *store, at time.Time) bool {
	const seconds, leastStores = 3, 3
	others := map[*store]bool{}
	for second := at.Unix() - seconds; second <= at.Unix()+seconds; second++ {
		for _, s := range l[second] {
			others[s] = true
		}
	}
	delete(others, own)
	return len(others) >= leastStores
}

// noteDisruption records that the campaign has just begun to hold up a store's carts.
func (s *store) noteDisruption(cause shop.WaitCause, lasts time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.disruptions[cause] = append(s.disruptions[cause], span{time.Now(), time.Now().Add(lasts)})
}

// storeWide gives the faults of one cart that hold up the other carts of its store too.
var storeWide = map[cartFault]shop.WaitCause{
	sallaThrottles: shop.WaitQuota, providerBusy: shop.WaitChannelLimit,
	stalled: shop.WaitTurn, stoppedInStall: shop.WaitTurn, pausedInStall: shop.WaitTurn,
}
