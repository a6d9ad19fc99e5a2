package workflow

import (
	"slices"
	"time"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
)

// decideReplay returns an unknown message if it may be handed to its provider again.
// The first attempt may never have arrived, so it must be right to send it now.
func (u *unit) decideReplay(p petition, stopped []shop.Identifier) *outbox.Message {
	c := u.carts[p.claim.Cart]
	m := c.message(p.claim.Attempt)
	u.advancePerson(c)
	g := u.planWithout(c, m)
	read := p.reading.active() && p.ordersErr == nil && time.Since(p.reading.answered) <= u.config.ReadFreshFor && u.wellFounded(c, p)
	if !read || u.obstacle(c, m, p.claim, g, stopped) != "" {
		return nil
	}
	u.recordMessage(c, m, m.Status, string(replayed), g.withArm(c))
	return m
}

// planWithout plans as if one of the cart's messages had never been made.
func (u *unit) planWithout(c *cart, m *outbox.Message) *grounds {
	all := c.messages
	defer func() { c.messages = all }()
	c.messages = slices.DeleteFunc(slices.Clone(all), func(other *outbox.Message) bool { return other == m })
	return u.plan(c)
}
