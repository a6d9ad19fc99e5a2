package guess

import (
	"context"
	"slices"
	"time"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/shop"
)

const (
	// maxEvents bounds the work of judging a busy store.
	maxEvents = 500
	// longestDelivery is how long Salla goes on trying to deliver an event, with some time to spare.
	longestDelivery = 20 * time.Minute
	// clockSlack is how far two times that stand for one moment may differ.
	clockSlack = 2 * time.Minute
)

// evidence is all that the judges may go by.
type evidence struct {
	now   time.Time
	store shop.Store
	trade

	lastMatch  time.Time
	posts      []Post
	identify   func(shop.CustomerID) shop.Identifier
	deliveries map[route]period
	activeAt   map[shop.CartID]time.Time // of the bought carts
	timings    map[read]timing

	reads // empty unless the store is being examined
}

// event is a stored event.
type event struct {
	salla.Sighting
	receivedAt time.Time
}

// sentAt returns when the event was first sent. It goes by the stamp only if a delivery can take that long, so that a
// stamp in the wrong zone misleads no other judge.
func (e event) sentAt() time.Time {
	if delay := e.receivedAt.Sub(e.Stamp); 0 < delay && delay <= longestDelivery {
		return e.Stamp
	}
	return e.receivedAt
}

type cartEvent struct {
	event
	cart shop.Cart
}

type orderEvent struct {
	event
	order shop.Order
}

// trade is what a store's events say of its carts and orders. Each list is oldest first.
type trade struct {
	events    []event
	carts     []cartEvent
	orders    []orderEvent
	purchases []purchase
}

func newTrade(events []event) trade {
	t := trade{events: events}
	for _, e := range events {
		switch data := e.Event.(type) {
		case shop.CartSeen:
			t.carts = append(t.carts, cartEvent{e, data.Cart})
		case shop.OrderSeen:
			t.orders = append(t.orders, orderEvent{e, data.Order})
		}
	}
	t.purchases = t.findPurchases()
	return t
}

// purchase is a cart that Salla called abandoned, and that was then bought.
type purchase struct {
	cart    shop.CartID
	person  shop.Person
	orders  []orderEvent // those that name the cart, or else its shopper's at about that time
	sentAt  time.Time    // these two are of the first event that told of it
	heardAt time.Time

	refilled bool // a later event shows the same id in use again, so being active says nothing of a lag
}

// orderSlack is how far an order may lie from the purchase of its shopper's cart, and still be taken for that cart's.
const orderSlack = 10 * time.Minute

func (t trade) findPurchases() (purchases []purchase) {
	abandoned := map[shop.CartID]shop.Person{}
	for _, c := range t.carts {
		abandoned[c.cart.ID] = c.cart.Person
	}
	for _, e := range t.events {
		for _, cart := range boughtIn(e) {
			if person, known := abandoned[cart]; known {
				delete(abandoned, cart)
				purchases = append(purchases, t.purchaseAt(e, cart, person))
			}
		}
	}
	return purchases
}

func boughtIn(e event) []shop.CartID {
	switch data := e.Event.(type) {
	case shop.CartStatusChanged:
		if data.Status == shop.CartPurchased {
			return []shop.CartID{data.Cart}
		}
	case shop.OrderSeen:
		if endsCart(data.Order) {
			return data.Order.Carts
		}
	}
	return nil
}

// endsCart reports whether an order's cart is surely bought. That of an unpaid order may stay active.
func endsCart(order shop.Order) bool {
	return !order.PendingPayment && !order.Payment.Draft && order.Progress != shop.OrderUnpaid && order.Progress != shop.OrderCancelled
}

func (t trade) purchaseAt(e event, cart shop.CartID, person shop.Person) purchase {
	p := purchase{cart: cart, person: person, sentAt: e.sentAt(), heardAt: e.receivedAt}
	p.orders = sliceutil.WithoutFunc(t.orders, func(o orderEvent) bool { return !slices.Contains(o.order.Carts, cart) })
	if len(p.orders) == 0 {
		p.orders = sliceutil.WithoutFunc(t.orders, func(o orderEvent) bool {
			return !sameCustomer(o.order.Person, person) || o.sentAt().Sub(e.sentAt()).Abs() > orderSlack
		})
	}
	// A cart's own event may be sent only once its details have changed, which would hide their lag. Its order's is not.
	if len(p.orders) == 1 && endsCart(p.orders[0].order) && p.orders[0].sentAt().Before(p.sentAt) {
		o := p.orders[0]
		p.sentAt, p.heardAt = o.sentAt(), slices.MinFunc([]time.Time{p.heardAt, o.receivedAt}, time.Time.Compare)
	}
	p.refilled = slices.ContainsFunc(t.carts, func(c cartEvent) bool {
		return c.cart.ID == cart && c.receivedAt.After(p.heardAt) && c.cart.UpdatedAt.After(p.sentAt)
	})
	return p
}

func sameCustomer(a, b shop.Person) bool { return a.Customer != "" && a.Customer == b.Customer }

func (c *Checker) latestEvents(ctx context.Context, store shop.StoreID, kinds []string, since time.Time) (events []event, err error) {
	stored, err := c.config.Inbox.Latest(ctx, store, inbox.Selection{Decoder: c.config.Decoder, Kinds: kinds, Since: since, Limit: maxEvents})
	for _, e := range stored {
		if sighting, ok := salla.ReadSighting(e.Body); ok {
			events = append(events, event{sighting, e.ReceivedAt})
		}
	}
	return events, err
}

// gather returns what Awda has recorded of a store since a time. It makes no call to Salla.
func (c *Checker) gather(ctx context.Context, store shop.Store, since time.Time) (*evidence, error) {
	events, err := c.latestEvents(ctx, store.ID, salla.TradeEvents(), since)
	if err != nil {
		return nil, err
	}
	e := &evidence{now: c.config.Now(), store: store, trade: newTrade(events)}
	e.identify = func(customer shop.CustomerID) shop.Identifier { return customer.Identifier(c.config.Hasher, store.ID) }
	if e.lastMatch, err = c.config.Records.LastMatch(ctx, store.ID); err != nil {
		return nil, err
	}
	if !e.matchedLately() {
		if e.posts, err = c.config.Records.UnmatchedPosts(ctx, store.ID, e.lastMatch); err != nil {
			return nil, err
		}
	}
	if e.deliveries, err = c.loadDeliveries(ctx, store.ID, since); err != nil {
		return nil, err
	}
	bought := sliceutil.Map(e.purchases, func(p purchase) shop.CartID { return p.cart })
	if e.activeAt, err = c.config.Records.LastActiveReads(ctx, store.ID, bought); err != nil {
		return nil, err
	}
	e.timings, err = c.loadTimings(ctx, store.ID)
	return e, err
}
