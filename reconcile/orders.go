package reconcile

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/workflow"
	"github.com/awda/awda/workflow/shop"
)

// orderSlack is how far each walk reaches back into the last, since a list lags,
// its pages shift and some orders are dated hours early.
const orderSlack = 4 * time.Hour

// listOrders reads a page of the orders since the last whole walk.
func (s *step) listOrders(ctx context.Context) error {
	earliest := s.enrolledAt.Add(-orderSlack) // older ones were never ours to hear of
	walk := &s.Orders
	page, err := s.config.Lists.RecentOrders(ctx, s.store, cmp.Or(walk.Since, earliest), walk.Done+1)
	if s.called(err) {
		return s.commit(ctx, nil)
	}
	if err != nil {
		s.failed(err)
		page.Last = walk.fail()
	} else {
		walk.turn(len(page.Rows)+len(page.Skipped), page.Pages, s.now)
		s.Sweep.OrderPages++
	}
	if page.Last && walk.Skipped {
		*walk = orderPass{Since: walk.Since}
	} else if page.Last {
		*walk = orderPass{Since: walk.BeganAt.Add(-orderSlack)}
	}
	if err != nil || page.Last || s.Sweep.OrderPages >= pagesPerSweep {
		s.Sweep.Stage = repairingOrders
	}

	listed := slices.DeleteFunc(page.Rows, func(order shop.Order) bool { return order.PlacedAt.Before(earliest) })
	return s.commit(ctx, func(tx pgx.Tx) error {
		unknown, err := s.config.Engine.CompareOrders(ctx, tx, s.store, listed)
		if err != nil {
			return err
		}
		found := unreadable(aboutOrder, page.Skipped)
		for _, id := range unknown {
			found = append(found, Finding{Kind: workflow.MissingOrder, about: aboutOrder, Subject: string(id)})
		}
		return s.record(ctx, tx, s.store, s.Sweep.ID, found)
	})
}

// repairOrder reads a lost order's details, since a list names neither its
// shopper nor its cart, and applies it as its event would have been.
func (s *step) repairOrder(ctx context.Context, f Finding) error {
	order, err := s.config.Lists.Order(ctx, s.store, shop.OrderID(f.Subject))
	if s.called(err) {
		return s.commit(ctx, nil)
	}
	if err != nil {
		return s.repairFailed(ctx, f, err)
	}
	s.Sweep.Repairs++
	f.Repair = Recorded
	return s.commit(ctx, func(tx pgx.Tx) error {
		event := inbox.Event{Kind: string(f.Kind), Data: shop.OrderSeen{At: s.now, Order: order}}
		if err := s.config.Engine.Apply(ctx, tx, s.store, []inbox.Event{event}); err != nil {
			return err
		}
		return s.resolve(ctx, tx, s.store, f)
	})
}
