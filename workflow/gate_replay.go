package workflow

import (
	"slices"
	"time"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
)

// decideReplay returns an unknown message if it may be handed to its provider again.
// The first attempt may never have arrived, so it must be right to send it now.
func (u *unit) decideReplay(req permitRequest, stopped []shop.Identifier) *outbox.Message {
	c := u.carts[req.claim.Cart]
	m := c.message(req.claim.Attempt)
	u.advancePerson(c)
	plan := u.planWithout(c, m)
	readOK := req.read.active() && req.ordersErr == nil && u.hasReadEnough(c, req) && !plan.Unsure
	fresh := time.Since(req.read.answered) <= u.config.ReadFreshFor
	if !readOK || !fresh || u.reasonNotToSend(c, m, req.claim, plan, stopped) != "" {
		return nil
	}
	u.recordMessage(c, m, m.Status, string(replayed), plan.withArm(c))
	return m
}

// planWithout plans as if one of the cart's messages had never been made.
func (u *unit) planWithout(c *cart, m *outbox.Message) *cartPlan {
	all := c.messages
	defer func() { c.messages = all }()
	c.messages = slices.DeleteFunc(slices.Clone(all), func(other *outbox.Message) bool { return other == m })
	return u.plan(c)
}
