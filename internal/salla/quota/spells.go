package quota

import (
	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/shop"
)

// gateCalls is how many calls the gate needs for one message: the cart, and its person's orders.
const gateCalls = 2

func platformFailing() spell.Obstacle {
	return spell.Obstacle{Cause: shop.WaitPlatform, Holds: spell.Everything}
}

// shortages returns the spells for which a budget keeps the store's carts waiting. First reads are held well before
// sends are, and those of the carts that a sweep found before the others, since their floors are higher.
func (l *storeState) shortages(store shop.StoreID) (spells []spell.Spell) {
	for _, need := range []struct {
		work spell.Work
		cost Cost
	}{
		{spell.SweptReads, Cost{Purpose: shop.ForBacklog, Calls: 1}},
		{spell.FirstReads, Cost{Purpose: shop.ForVerification, Calls: 1}},
		{spell.Everything, Cost{Purpose: shop.ForGate, Calls: gateCalls}},
	} {
		trial := l.budget
		if wait := max(trial.draw(need.cost), l.budget.blockedUntil.Sub(l.now)); wait > 0 {
			short := spell.Obstacle{Store: store, Cause: shop.WaitQuota, Holds: need.work}
			spells = append(spells, spell.Spell{Obstacle: short, From: l.now, Until: l.now.Add(wait)})
		}
	}
	return spells
}
