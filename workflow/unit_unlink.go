package workflow

import (
	"maps"
	"slices"

	"github.com/awda/awda/policy"
)

// applyErasuresAndPlaceholders brings the loaded carts in line with who is erased, and with which
// addresses are placeholders. Either can be newer than a cart's row.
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

// unlink takes from some carts the identifiers that link nobody, and whatever
// they borrowed through those. A cart that only such a link had stopped goes on.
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
		// This unit may lack the person's other carts, so the timer's does the planning.
		if c.state.open() {
			c.wakeAt = u.now
		}
	}
}
