package workflow

import (
	"slices"
	"time"

	"github.com/awda/awda/policy"
)

// firstNeed returns when an unread cart's next step would be due. First reads are made in this order.
func (u *unit) firstNeed(c *cart) time.Time {
	steps := u.document(c).Steps
	if len(steps) == 0 || c.lastActivity.IsZero() {
		return c.verifyAt
	}
	next, _ := u.nextStep(c)
	return c.lastActivity.Add(time.Duration(steps[min(next, len(steps))-1].After))
}

// mayBeReminded reports whether reading a cart could lead to a reminder, by what is known before the read. If not, the
// read uses only spare quota. A wrong guess makes a reminder late while quota is short, and changes nothing else.
//
// The holdout is not looked at. If its carts were read later than the others, more of them would be bought or expire
// before they entered the comparison, and lift would be biased.
func (u *unit) mayBeReminded(c *cart) bool {
	arm := u.assignment(c)
	switch {
	case len(u.store.Accounts) == 0 || arm.rollout == 0:
		return false
	case len(c.people) == 0: // only the read will say who the shopper is
		return true
	case arm.arm == policy.Shadow:
		return false
	case c.customer != "" && len(c.people) == 1: // only the read will give an address
		return true
	case u.policy.Document.Consent == policy.Attested && u.store.Attested:
		return true
	}
	for _, person := range c.people {
		for channel := range u.store.Accounts {
			if u.saidYes[person] || slices.Contains(u.consents[person].Granted, channel) {
				return true
			}
		}
	}
	return false
}
