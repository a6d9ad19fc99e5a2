package quota

import (
	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/shop"
)

// gateCalls is how many calls the gate must be able to pay for one message: the cart, and its person's orders.
const gateCalls = 2

func platformFailing() spell.Obstacle {
	return spell.Obstacle{Cause: shop.WaitPlatform, Holds: spell.Everything}
}

// shortages returns the spells for which a budget keeps the store's carts waiting. Each kind of work waits until its batch
// has gathered above its floor, so spare work is held first and sends are held last.
func (l *storeState) shortages() (spells []spell.Spell) {
	for _, need := range []struct {
		work spell.Work
		cost Cost
	}{
		{spell.SpareWork, Cost{Purpose: shop.ForSpare, Calls: gateCalls}},
		{spell.SweptReads, Cost{Purpose: shop.ForBacklog, Calls: l.budget.batch(shop.ForBacklog)}},
		{spell.FirstReads, Cost{Purpose: shop.ForVerification, Calls: l.budget.batch(shop.ForVerification)}},
		{spell.Everything, Cost{Purpose: shop.ForGate, Calls: max(gateCalls, l.budget.batch(shop.ForGate))}},
	} {
		trial := l.budget
		if wait := max(trial.draw(need.cost), l.budget.blockedUntil.Sub(l.now)); wait > 0 {
			short := spell.Obstacle{Store: l.store, Cause: shop.WaitQuota, Holds: need.work}
			spells = append(spells, spell.Spell{Obstacle: short, From: l.now, Until: l.now.Add(wait)})
		}
	}
	return spells
}
