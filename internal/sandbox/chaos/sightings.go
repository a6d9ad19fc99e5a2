package main

import (
	"slices"
	"time"
)

// sightings are the reads of one cart that Salla has answered. A send is judged by them alone, whichever reads the gate chose.
type sightings struct {
	reads      []read // of the cart, or of the unpaid order
	orderLists []read // of its shopper's own orders
}

// read is one call. Its reply shows all that happened before it was asked.
type read struct{ asked, answered time.Time }

func last(reads []read) read {
	if len(reads) == 0 {
		return read{}
	}
	return reads[len(reads)-1]
}

// missedStop reports whether a send that arrives now should have been prevented by a stop that Awda acknowledged at some time,
// or never if that is zero. No permit can begin before the last read is answered, and a send with no read is after any stop.
func (s sightings) missedStop(acknowledged time.Time) bool {
	if acknowledged.IsZero() {
		return false
	}
	return len(s.reads) == 0 || acknowledged.Before(last(s.reads).answered) || acknowledged.Before(last(s.orderLists).answered)
}

// missedPurchase is missedStop for a purchase of which no event tells. The send is excused only if the gate took a look that
// came too early to show the purchase, yet late enough to count: once the step was due, and fresh at the cart's last read.
//
// An unpaid order's payment shows in its own read. A shopper's order shows in the list of her own orders, or, if the gate did not
// ask for that, in a list of the store's, which it may share with other gates.
func (s sightings) missedPurchase(bought, due time.Time, unpaidOrder bool, storeLists []time.Time) bool {
	if bought.IsZero() {
		return false
	}
	cartRead, looks := last(s.reads).asked, storeLists
	if ownList := last(s.orderLists).asked; unpaidOrder {
		looks = []time.Time{cartRead}
	} else if ownList.After(cartRead) {
		looks = []time.Time{ownList}
	}
	return !slices.ContainsFunc(looks, func(look time.Time) bool {
		return !look.Before(due) && !look.Before(cartRead.Add(-callTimeout)) && !look.After(bought)
	})
}
