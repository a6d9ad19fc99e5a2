package reconcile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

const (
	// listLag allows for a list that shows an order late, or whose pages shift while they are read.
	listLag = time.Hour
	// slowCall is left spare before a list's pages expire, so that a call which has begun can still finish.
	slowCall = time.Minute
	// maxStalls is how often a walk may fail at one place before it begins again, so
	// that a page which keeps failing cannot hide the orders placed since.
	maxStalls = 3
)

var errPageVanished = errors.New("list recent orders: a page that was promised came back empty")

// orderOverlap is how far each walk through the orders reaches back into the last one, so that none falls between them.
func (s *step) orderOverlap() time.Duration {
	return listLag + s.config.Lists.OrderListLimits().DatedEarly
}

// listOrders reads the next page of the orders that were placed since the last complete walk.
func (s *step) listOrders(ctx context.Context) error {
	earliest := s.enrolledAt.Add(-s.orderOverlap()) // older orders were placed before Awda was installed
	walk, listing := &s.Orders, &s.Sweep.Listing
	if listing.Done > 0 && s.now.Sub(listing.OpenedAt) >= s.config.Lists.OrderListLimits().PagesExpire-slowCall {
		s.listingExpired()
		return s.commit(ctx, nil)
	}
	page, err := s.config.Lists.RecentOrders(ctx, s.store, cmp.Or(walk.Since, earliest), walk.Until, listing.Done+1)
	if s.countCall(err) {
		return s.commit(ctx, nil)
	}
	if err == nil && page.Vanished(listing.Done+1, listing.Pages) {
		err = errPageVanished
	}
	if err != nil {
		s.listingFailed(err)
		return s.commit(ctx, nil)
	}
	s.countOrderPage(page)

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
		return s.recordFindings(ctx, tx, s.store, s.Sweep.ID, found)
	})
}

// countOrderPage counts a page that was read, and ends the listing if it has gone far enough.
func (s *step) countOrderPage(page shop.Page[shop.Order]) {
	walk, listing := &s.Orders, &s.Sweep.Listing
	walk.BeganAt, listing.OpenedAt = cmp.Or(walk.BeganAt, s.now), cmp.Or(listing.OpenedAt, s.now)
	listing.Done, listing.Pages = listing.Done+1, page.Pages
	if len(page.Rows) > 0 {
		// The walk moves only as far as the page's newest order. Its oldest may be dated too early, and the walk would then
		// skip the orders in between.
		listing.Reached = slices.MaxFunc(page.Rows, func(a, b shop.Order) int { return a.PlacedAt.Compare(b.PlacedAt) }).PlacedAt
	}
	s.Sweep.OrderPages++
	spent := s.Sweep.OrderPages >= pagesPerSweep
	switch {
	case page.Last:
		// A walk that was narrowed has not seen the newest orders, so the next begins at once.
		if walk.Until.IsZero() || spent {
			s.Sweep.Stage = repairingOrders
		}
		*walk, *listing = orderWalk{Since: walk.BeganAt.Add(-s.orderOverlap())}, orderListing{}
	case spent && listing.Reached.Before(cmp.Or(walk.Until, listing.OpenedAt).Add(-s.config.Lists.OrderListLimits().Precision)):
		s.narrowWalk()
		s.Sweep.Stage = repairingOrders
	}
}

// narrowWalk ends the listing, and shortens the walk to the orders that the listing did not reach. It reports whether
// the walk got any shorter.
func (s *step) narrowWalk() (moved bool) {
	walk, reached := &s.Orders, s.Sweep.Listing.Reached
	s.Sweep.Listing = orderListing{}
	if moved = !reached.IsZero() && (walk.Until.IsZero() || reached.Before(walk.Until)); moved {
		walk.Until, walk.Stalls = reached, 0
	}
	return moved
}

// listingExpired handles a listing whose pages have expired. The walk goes on with a new listing, in this sweep if it
// may still read more pages.
func (s *step) listingExpired() {
	if !s.narrowWalk() {
		minutes := s.config.Lists.OrderListLimits().PagesExpire.Minutes()
		s.listingFailed(sayOrdersTooSlow(int(minutes)).AsError())
	} else if s.Sweep.OrderPages >= pagesPerSweep {
		s.Sweep.Stage = repairingOrders
	}
}

// listingFailed leaves the rest of the walk to the next sweep. The walk's Since does not change, so no order is passed
// over.
func (s *step) listingFailed(cause error) {
	s.noteFailure(cause)
	s.Sweep.Stage = repairingOrders
	if s.narrowWalk() {
		return
	}
	if s.Orders.Stalls++; s.Orders.Stalls >= maxStalls {
		s.Orders = orderWalk{Since: s.Orders.Since}
	}
}

// repairOrder reads a lost order's details, since a list names neither its
// shopper nor its cart, and applies it as its event would have been.
func (s *step) repairOrder(ctx context.Context, f Finding) error {
	order, err := s.config.Lists.Order(ctx, s.store, shop.OrderID(f.Subject), shop.ForSweep)
	if s.countCall(err) {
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
