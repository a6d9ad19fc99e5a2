package guess

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/shop"
)

const (
	askEvery      = 15 * time.Second // for a list, while waiting for a purchase
	listsKept     = 4
	pollsPerRound = 5 // between two rounds of reads after it
	longestTiming = 5 * time.Minute
	// timedFor is the age up to which a purchase is worth reading if nobody watched it. An old one may be off the list's first page.
	timedFor = 24 * time.Hour
)

// purchaseTimer measures how soon the API shows a purchase that an event has told of.
type purchaseTimer struct {
	*Checker
	store shop.StoreID
	probe *salla.Probe

	lastAskedAt time.Time
	asked       []askedList // oldest first
	timed       map[read]answer[timing]
}

// askedList is a list that was asked for once. Each has its own query, so the age of a cached answer would be known.
type askedList struct {
	query salla.OrderQuery
	at    time.Time
	page  shop.Page[shop.Order]
}

// run times the next purchase if there is time to watch for one, and otherwise reads the latest once. It fails only if
// Awda's own records do, or the context ends.
func (t *purchaseTimer) run(ctx context.Context, watch time.Duration) (err error) {
	if watch > 0 {
		err = t.watch(ctx, watch)
	} else {
		err = t.readLatest(ctx)
	}
	for r, timed := range t.timed {
		err = errors.Join(err, t.saveTiming(ctx, t.store, r, timed.value))
	}
	return err
}

// tradeSince returns the orders and purchases that were heard of since a time.
func (t *purchaseTimer) tradeSince(ctx context.Context, since time.Time) ([]orderEvent, []purchase, error) {
	events, err := t.latestEvents(ctx, t.store, salla.TradeEvents(), time.Time{})
	all := newTrade(events)
	return sliceutil.WithoutFunc(all.orders, func(o orderEvent) bool { return o.receivedAt.Before(since) || o.order.Payment.Draft }),
		sliceutil.WithoutFunc(all.purchases, func(p purchase) bool { return p.heardAt.Before(since) }), err
}

func (t *purchaseTimer) readLatest(ctx context.Context) error {
	orders, purchases, err := t.tradeSince(ctx, t.config.Now().Add(-timedFor))
	if len(purchases) > 0 {
		t.readCart(ctx, purchases[len(purchases)-1])
	}
	if len(orders) > 0 {
		t.readList(ctx, orders[len(orders)-1])
	}
	return err
}

func (t *purchaseTimer) watch(ctx context.Context, limit time.Duration) error {
	began := t.config.Now()
	var heardAt time.Time
	for ctx.Err() == nil {
		orders, purchases, err := t.tradeSince(ctx, began)
		if err != nil {
			return err
		}
		now := t.config.Now()
		if len(orders)+len(purchases) == 0 {
			if now.Sub(began) >= limit {
				return nil
			}
			t.askForList(ctx)
			queue.Sleep(ctx, t.config.Poll)
			continue
		}
		if heardAt.IsZero() {
			heardAt = now
		}
		// One of a purchase's two events may come after the other, or never.
		waited := now.Sub(heardAt)
		cartDone := len(purchases) > 0 && t.readCart(ctx, purchases[0]) || len(purchases) == 0 && waited > promptly
		listDone := len(orders) > 0 && t.readList(ctx, orders[0]) || len(orders) == 0 && waited > promptly
		if cartDone && listDone || waited >= longestTiming {
			return nil
		}
		queue.Sleep(ctx, pollsPerRound*t.config.Poll)
	}
	return ctx.Err()
}

// askForList gives a cache, if there is one, an answer to keep from before the purchase.
func (t *purchaseTimer) askForList(ctx context.Context) {
	if t.config.Now().Sub(t.lastAskedAt) < askEvery {
		return
	}
	t.lastAskedAt = t.config.Now()
	list := askedList{query: t.probe.NewOrderQuery(shop.Person{}), at: t.lastAskedAt}
	var err error
	if list.page, err = t.probe.Orders(ctx, list.query); err != nil {
		t.timed[repeatedList] = answer[timing]{err: err}
		return
	}
	delete(t.timed, repeatedList)
	t.asked = append(t.asked[max(0, len(t.asked)-listsKept+1):], list)
}

// note records a read of a purchase whose event was sent and heard at two times. Each figure counts from the time that
// makes it the weaker claim.
func (t *purchaseTimer) note(r read, shown bool, askedAt, sentAt, heardAt time.Time) {
	measured := t.timed[r].value
	if measured.measuredAt = t.config.Now(); shown {
		measured.shownAfter = max(measured.measuredAt.Sub(sentAt), time.Second)
	} else {
		measured.missingAfter = max(askedAt.Sub(heardAt), time.Second)
	}
	t.timed[r] = answer[timing]{value: measured}
}

func (t *purchaseTimer) fail(r read, err error) { t.timed[r] = answer[timing]{t.timed[r].value, err} }

// readCart reads a bought cart, and reports whether there is no more to learn from it.
func (t *purchaseTimer) readCart(ctx context.Context, p purchase) (done bool) {
	if t.timed[cartDetails].value.shownAfter > 0 {
		return true
	}
	askedAt := t.config.Now()
	cart, err := t.probe.Cart(ctx, p.cart)
	switch {
	case errors.Is(err, shop.ErrNotFound): // that stops a reminder too, but it shows a change only if the cart was found before
		activeAt, err := t.config.Records.LastActiveReads(ctx, t.store, []shop.CartID{p.cart})
		if err != nil {
			t.fail(cartDetails, err)
		} else if len(activeAt) > 0 {
			t.note(cartDetails, true, askedAt, p.sentAt, p.heardAt)
		}
		return true
	case err != nil:
		t.fail(cartDetails, err)
		return false
	case cart.Status == shop.CartActive && (p.refilled || cart.UpdatedAt.Sub(p.heardAt) > clockSlack): // it has been filled again
		return true
	default:
		t.note(cartDetails, cart.Status != shop.CartActive, askedAt, p.sentAt, p.heardAt)
		return cart.Status != shop.CartActive
	}
}

// readList looks for an order in a new list of its customer's, and reports whether there is no more to learn from it.
func (t *purchaseTimer) readList(ctx context.Context, o orderEvent) (done bool) {
	if t.timed[newList].value.shownAfter > 0 {
		return true
	}
	askedAt := t.config.Now()
	page, err := t.probe.Orders(ctx, t.probe.NewOrderQuery(o.order.Person))
	shown := hasOrder(page, o.order.ID)
	if err == nil && !shown && askedAt.Sub(o.receivedAt) > longestTiming {
		// After so long, the order may have been deleted or pushed to a later page.
		if _, err = t.probe.Order(ctx, o.order.ID); errors.Is(err, shop.ErrNotFound) || err == nil && !page.Last {
			return true
		}
	}
	if err != nil {
		t.fail(newList, err)
		return false
	}
	t.note(newList, shown, askedAt, o.sentAt(), o.receivedAt)
	if shown {
		t.repeatList(ctx, o.order.ID)
	}
	return shown
}

// repeatList asks again for the latest list that lacked an order. A new list goes first, to show that the order is due there.
func (t *purchaseTimer) repeatList(ctx context.Context, order shop.OrderID) {
	before := slices.DeleteFunc(t.asked, func(list askedList) bool { return hasOrder(list.page, order) })
	if len(before) == 0 {
		return
	}
	list := before[len(before)-1]
	page, err := t.probe.Orders(ctx, t.probe.NewOrderQuery(shop.Person{}))
	if err == nil && !hasOrder(page, order) {
		return
	}
	askedAt := t.config.Now()
	if err == nil {
		page, err = t.probe.Orders(ctx, list.query)
	}
	if err != nil {
		t.fail(repeatedList, err)
		return
	}
	t.note(repeatedList, hasOrder(page, order), askedAt, list.at, list.at)
}
