package workflow

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/awda/awda/shop"
)

const (
	// catchUpCalls is how many calls one shared read may spend on work that only later ones will gain by.
	catchUpCalls = 4
	// longestOrderList is in pages. A longer list could not be read before the store lets its pages expire.
	longestOrderList = 200
	// orderListLasts is how long a list that nobody uses stays in memory.
	orderListLasts = 15 * time.Minute
)

// orderPages reads the next page of a list of orders at each call.
type orderPages = func(context.Context) (shop.Page[shop.Order], error)

// orderList is what this process has seen of a store's list of orders. With it, one page of the newest orders shows that
// the whole list is known: that page reaches back to a known order, and the store counts as many orders as have been seen.
// The count matters, because a store may date a new order some hours early, which puts it on a later page.
//
// Only one goroutine at a time uses a store's list.
type orderList struct {
	since       time.Time
	placedBy    map[shop.OrderID]time.Time // each listed order, with the latest that it can have been placed
	read        map[shop.OrderID]bool      // those that have been read in full, even if they name nobody
	older       orderPages                 // goes on to the pages that are still to be read, if any are
	pausedUntil time.Time
	expiry      *time.Timer
}

// update reads the first of some new pages and, if the list is not whole then, a few more. It reports whether the list is
// whole. A long list takes several updates to become so.
func (l *orderList) update(ctx context.Context, pages orderPages) (whole bool, err error) {
	first, err := readWholePage(ctx, pages)
	total := first.Total
	switch {
	case err != nil:
		return false, err
	case first.Last:
		total = max(total, len(first.Rows))
	case total == 0:
		return false, errors.New("the store does not count its orders")
	case first.Pages > longestOrderList:
		l.since = time.Time{} // the next gates may need a shorter one
		return false, errors.New("the list is too long")
	}
	joined := !first.Last && l.has(first.Rows[len(first.Rows)-1].ID)
	if l.add(first); !joined || len(l.placedBy) > total { // in the second case an order has been deleted
		l.placedBy, l.older = nil, nil
		l.add(first)
	}
	if l.older == nil && !first.Last {
		l.older = pages
	}
	err = l.readOlder(ctx, total)
	if whole = len(l.placedBy) == total; whole || err != nil {
		l.older = nil
	}
	return whole && err == nil, err
}

func (l *orderList) readOlder(ctx context.Context, total int) error {
	for calls := 0; len(l.placedBy) < total && calls < catchUpCalls; calls++ {
		if l.older == nil {
			return errors.New("the store counts more orders than it lists")
		}
		page, err := readWholePage(ctx, l.older)
		if err != nil {
			return err
		}
		if l.add(page); page.Last {
			l.older = nil
		}
	}
	return nil
}

func readWholePage(ctx context.Context, pages orderPages) (shop.Page[shop.Order], error) {
	page, err := pages(ctx)
	if err == nil && len(page.Skipped) > 0 {
		err = page.Skipped[0].Problem.AsError()
	}
	return page, err
}

func (l *orderList) add(page shop.Page[shop.Order]) {
	if l.placedBy == nil {
		l.placedBy = map[shop.OrderID]time.Time{}
	}
	for _, order := range page.Rows {
		l.placedBy[order.ID] = order.PlacedAt.Add(order.DatedEarly)
	}
}

func (l *orderList) has(id shop.OrderID) bool {
	_, listed := l.placedBy[id]
	return listed
}

// placedSince returns the listed orders that may have been placed since a time.
func (l *orderList) placedSince(since time.Time) (ids []shop.OrderID) {
	for id, placedBy := range l.placedBy {
		if !placedBy.Before(since) {
			ids = append(ids, id)
		}
	}
	return ids
}

// orderLists holds the lists of the stores that have lately been short of quota.
type orderLists struct{ byStore sync.Map }

func (lists *orderLists) of(store shop.StoreID) *orderList {
	held, _ := lists.byStore.Load(store)
	list, ok := held.(*orderList)
	if !ok {
		list = &orderList{read: map[shop.OrderID]bool{}}
		list.expiry = time.AfterFunc(orderListLasts, func() { lists.byStore.Delete(store) })
		lists.byStore.Store(store, list)
	}
	list.expiry.Reset(orderListLasts)
	return list
}
