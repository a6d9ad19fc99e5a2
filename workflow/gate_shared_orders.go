package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// sharingPause is how long a store's gates make their own reads after a shared one has failed.
const sharingPause = 30 * time.Second

// ordersWanted is a gate's need for one customer's orders since a time.
type ordersWanted struct {
	customer shop.Identifier
	since    time.Time
}

// readSharedOrders serves several gates with one read of the store's newest orders. It begins after they have all read their
// carts. For each gate it reports whether all of the person's orders are now recorded, where the permit will find them. Any
// doubt is a no, and that gate then makes its own read.
func (e *Engine) readSharedOrders(ctx context.Context, store shop.StoreID, wanted []ordersWanted) ([]bool, error) {
	list, none := e.orderLists.of(store), make([]bool, len(wanted))
	if len(wanted) == 1 || e.config.Now().Before(list.pausedUntil) {
		return none, nil
	}
	since := slices.MinFunc(wanted, func(a, b ordersWanted) int { return a.since.Compare(b.since) }).since
	known, err := e.loadKnownOrders(ctx, store, wanted, since)
	whole := false
	if err == nil && !known.lagging {
		whole, err = e.recordListed(ctx, store, list, known.orders, since, len(wanted))
	}
	if err != nil {
		list.pausedUntil = e.config.Now().Add(sharingPause)
		e.config.Logger.Info("gates make their own reads of orders for a while", "store", store, "error", err)
	}
	if !whole {
		return none, nil
	}
	// The shared list does not show whether an older order, such as a cancelled one, has changed since.
	return sliceutil.Map(wanted, func(w ordersWanted) bool { return !slices.Contains(known.buyers, w.customer) }), nil
}

// knownOrders is what Awda had recorded before a shared read began.
type knownOrders struct {
	lagging bool              // the store's list has once lacked an order
	orders  []shop.OrderID    // that the list must have
	buyers  []shop.Identifier // those of the gates' customers who have any order that could matter
}

func (e *Engine) loadKnownOrders(ctx context.Context, store shop.StoreID, wanted []ordersWanted, since time.Time) (knownOrders, error) {
	var k knownOrders
	err := e.config.Pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM lagging_lists WHERE store_id = $1),
			ARRAY(SELECT id FROM orders WHERE store_id = $1 AND placed_at >= $3 AND progress IS DISTINCT FROM 'cancelled'),
			ARRAY(`+db.ForEach("$2", `
				SELECT identifier FROM order_people WHERE store_id = $1 AND identifier = wanted
					AND (SELECT placed_at FROM orders WHERE store_id = $1 AND id = order_id) >= $3 LIMIT 1`)+`)`,
		store, sliceutil.Map(wanted, func(w ordersWanted) string { return string(w.customer) }), since).Scan(&k.lagging, &k.orders, &k.buyers)
	k.orders = slices.DeleteFunc(k.orders, shop.OrderID.FromSource)
	return k, err
}

// recordListed brings a store's list up to date, and reports whether every order on it since a time is now recorded with its
// person. It reads fewer orders in full than there are gates, or it would cost more than their own reads.
func (e *Engine) recordListed(
	ctx context.Context, store shop.StoreID, list *orderList, known []shop.OrderID, since time.Time, gates int,
) (bool, error) {
	list.since = earlier(list.since, since)
	whole, err := list.update(ctx, e.config.Reader.OrderPages(store, list.since))
	e.countRead(store, "", "orders", err)
	if err != nil || !whole {
		return false, err
	}
	if unlisted := sliceutil.WithoutFunc(known, list.has); len(unlisted) > 0 {
		return false, e.checkUnlisted(ctx, store, unlisted[0])
	}
	unowned, err := e.ordersWithoutPerson(ctx, store, list.placedSince(since))
	if err != nil {
		return false, err
	}
	unread := sliceutil.WithoutFunc(unowned, func(id shop.OrderID) bool { return list.read[id] })
	if whole = len(unread) < gates; !whole {
		unread = unread[:min(len(unread), catchUpCalls)]
	}
	failures := make([]error, len(unread))
	var reading sync.WaitGroup
	for i, id := range unread {
		reading.Go(func() { _, failures[i] = e.recordOrder(ctx, store, id) })
	}
	reading.Wait()
	for i, id := range unread {
		list.read[id] = failures[i] == nil
	}
	err = errors.Join(failures...)
	return whole && err == nil, err
}

// checkUnlisted returns the doubt about a list that lacks an order which Awda knew of. If the store has that order, its list is
// cached or lags, and none of its gates ever relies on a shared read again. If the store denies having it, that may be
// another lag, so the next shared read asks again.
func (e *Engine) checkUnlisted(ctx context.Context, store shop.StoreID, id shop.OrderID) error {
	_, err := e.config.Reader.Order(ctx, store, id, shop.ForGate)
	if err == nil {
		e.config.Logger.Warn("the store's list of orders lacks one, so its gates no longer share that list", "store", store, "order", id)
		_, err = e.config.Pool.Exec(ctx,
			`INSERT INTO lagging_lists (store_id, found_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, store, e.config.Now())
	}
	return errors.Join(fmt.Errorf("the list lacks order %s", id), err)
}
