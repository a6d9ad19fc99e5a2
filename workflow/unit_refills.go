package workflow

import (
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// remindedProducts lists the products that a cart's used steps were about, in all its sequences.
func remindedProducts(c *cart) (products []shop.ProductID) {
	for _, m := range c.messages {
		if m.UsesStep() {
			products = append(products, m.Products...)
		}
	}
	return sliceutil.SortedSet(products)
}

// looksRefilled reports whether a cart whose sequence is over would begin a new one, if it held the items that an event
// or a list has shown. Only a read can tell whether it does.
func (u *unit) looksRefilled(c *cart, items []shop.Item, activity time.Time) bool {
	over := c.awaitsNextStep() && c.inDoubt() == nil || c.state == Suppressed && endsSequence(c.reason)
	// A store's own times have no fractions of a second.
	if !over || c.snapshot == nil || activity.Before(c.verifiedAt.Truncate(time.Second)) {
		return false
	}
	shown := *c.snapshot
	shown.Cart.Items = items
	return u.planWith(c, &shown).Refilled
}

// reopenIfRefilled has a finished cart read again if its shopper seems to have added a new product. The planner then
// decides on that read whether a new sequence begins.
func (u *unit) reopenIfRefilled(c *cart, items []shop.Item, activity time.Time) {
	if !u.looksRefilled(c, items, activity) {
		return
	}
	if c.state.open() {
		u.move(c, Suppressed, policy.NoStepsLeft, nil)
	}
	c.forgivenAttempts = len(c.messages)
	u.reopen(c, refilled, u.settledAt(u.now))
}
