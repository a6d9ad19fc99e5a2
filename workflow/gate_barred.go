package workflow

import (
	"slices"

	"github.com/awda/awda/shop"
)

// channelNames names the unit's people on each channel that its messages use. The ledger bars a channel
// without taking a person's lock, so the look for stops must see a bar that came after the facts were loaded.
func (u *unit) channelNames(s scope) (names []shop.Identifier) {
	used := map[shop.Channel]bool{}
	for _, c := range u.carts {
		for _, m := range c.messages {
			used[m.Channel] = true
		}
	}
	for _, person := range u.allPeople(s) {
		for channel := range used {
			names = append(names, person.On(channel))
		}
	}
	return names
}

// isBarred reports whether a stop names the cart's address on a channel.
func (c *cart) isBarred(channel shop.Channel, stopped []shop.Identifier) bool {
	return c.snapshot != nil && slices.Contains(stopped, c.snapshot.address(channel).On(channel))
}
