package workflow

import (
	"maps"
	"slices"

	"github.com/awda/awda/policy"
)

// applyErasuresAndPlaceholders updates the loaded carts for the shoppers who have been erased, and the addresses that
// have become placeholders, since those carts were last written.
func (u *unit) applyErasuresAndPlaceholders() {
	var stale []*cart
	for _, id := range slices.Sorted(maps.Keys(u.carts)) {
		c := u.carts[id]
		if len(u.erasures) > 0 && u.ofErasedShopper(c) {
			u.cause = byErasure
			u.emptyCart(c)
		} else if len(u.linkingOnly(c.people)) < len(c.people) {
			stale = append(stale, c)
		}
	}
	u.unlink(stale)
}

// unlink removes from some carts the identifiers that may no longer match people, and whatever they borrowed through
// those. It reopens a cart that had been stopped only because such an identifier matched it to someone else.
func (u *unit) unlink(carts []*cart) {
	defer func(before cause) { u.cause = before }(u.cause)
	u.cause = byPlaceholder
	for _, c := range carts {
		own := u.ownPeople(c)
		kept := u.linkingOnly(own)
		u.messaged.note(c, kept, slices.DeleteFunc(own, u.linksPeople))
		u.setPeople(c, kept, nil)
		u.borrow(c, kept)
	}
	for _, c := range carts {
		stoppedByOthers := c.state == Suppressed && (c.reason == policy.Superseded || c.reason == policy.RecentOrder)
		if stoppedByOthers && u.planWith(c, nil).Verdict == policy.Verify {
			u.reopen(c, unlinked, u.settledAt(c.heardAt))
		}
		// This unit may not have locked the person's other carts, so it leaves the planning to the cart's timer.
		if c.state.open() {
			c.wakeAt = u.now
		}
	}
}
