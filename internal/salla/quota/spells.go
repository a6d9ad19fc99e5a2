package quota

import (
	"context"

	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/shop"
)

// gateCalls is how many calls the gate needs for one message: the cart, and its person's orders.
const gateCalls = 2

func platformFailing() spell.Obstacle {
	return spell.Obstacle{Cause: shop.WaitPlatform, Holds: spell.Everything}
}

// recordShortage records for how long a budget that has just been saved keeps the store's carts waiting. First reads are
// held well before sends are, since their floor is higher.
func (q *Quota) recordShortage(ctx context.Context, store shop.StoreID, l storeState) error {
	for _, need := range []struct {
		work spell.Work
		cost Cost
	}{{spell.FirstReads, Cost{Purpose: shop.ForBacklog, Calls: 1}}, {spell.Everything, Cost{Purpose: shop.ForGate, Calls: gateCalls}}} {
		trial := l.budget
		if wait := max(trial.draw(need.cost), l.budget.blockedUntil.Sub(l.now)); wait > 0 {
			short := spell.Obstacle{Store: store, Cause: shop.WaitQuota, Holds: need.work}
			if err := spell.Expect(ctx, q.config.Pool, short, l.now, l.now.Add(wait)); err != nil {
				return err
			}
		}
	}
	return nil
}
