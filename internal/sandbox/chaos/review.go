package main

import (
	"slices"
	"time"

	"github.com/awda/awda/internal/sandbox/world"
)

// permitSlack allows for the time between a permit's date and its issue, and between a fault's date and its effect.
const permitSlack = time.Second

// explainsReview reports whether there is a reason why the outcome of one of the cart's messages became unknown: a
// message went out, its provider lost one, or an outage took its permit. The cart must be locked.
func (k *cart) explainsReview() bool {
	if slices.Max(k.sent) > 0 || k.fault == providerLoses {
		return true
	}
	c := k.store.run
	return slices.ContainsFunc(k.store.View(k.Cart).Messages, func(m world.MessageView) bool {
		var permitted time.Time
		for _, change := range m.History {
			if change.To == "sending" {
				permitted = change.At
			}
			if change.To == "unknown" {
				overloaded := c.late.overloaded(k.store, permitted)
				return slices.ContainsFunc(c.outages, func(o outage) bool { return o.tookPermit(permitted, overloaded) })
			}
		}
		return false
	})
}

// tookPermit reports whether the outage struck while a worker held a permit. That is for a call timeout at most, unless
// the machine is overloaded: recording the answer, or handing the permit back, may then take the rest of the lease.
func (o outage) tookPermit(permitted time.Time, overloaded bool) bool {
	heldFor := callTimeout + permitSlack
	if overloaded {
		heldFor = lease
	}
	return permitted.Before(o.struck.to.Add(permitSlack)) && permitted.Add(heldFor).After(o.struck.from)
}
