package workflow

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// eventHandler is one event, ready to be applied: which carts and people must be locked for it, and what it then
// changes.
type eventHandler struct {
	scope
	cause cause
	apply func(*unit)
}

// Apply applies a store's events to its carts, in the inbox's transaction.
func (e *Engine) Apply(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) error {
	var handlers []eventHandler
	for _, event := range events {
		if h := e.handlerFor(store, event.Data); h.apply != nil {
			h.cause = causeOf(event)
			handlers = append(handlers, h)
		}
	}
	notices, err := e.noticeHandlers(ctx, tx, store, events)
	if err != nil {
		return err
	}
	recheck, err := e.recheckPage(ctx, tx, store, events)
	if err != nil {
		return err
	}
	watchers, err := e.watcherPages(ctx, tx, store, events)
	if err != nil {
		return err
	}
	if handlers = slices.Concat(handlers, notices, recheck, watchers); len(handlers) == 0 {
		return nil
	}
	var all scope
	for _, h := range handlers {
		all.carts, all.people = append(all.carts, h.carts...), append(all.people, h.people...)
	}
	reached, err := reachedByConsents(ctx, tx, store, events)
	if err != nil {
		return err
	}
	freed, err := reachedByCancellations(ctx, tx, store, events)
	if err != nil {
		return err
	}
	all.people = slices.Concat(all.people, reached, freed)
	return e.withUnit(ctx, tx, store, all, func(u *unit) error {
		for _, h := range handlers {
			u.cause = h.cause
			h.apply(u)
		}
		return nil
	})
}

func causeOf(event inbox.Event) cause {
	c := cause{actor: cmp.Or(event.Sender, actorStore), trigger: event.Kind, event: event.Key}
	switch data := event.Data.(type) {
	case shop.ConsentChanged, shop.AccountFailed, shop.WatchedProductChanged, shop.ConversationChanged:
		c.actor = actorEngine
	case outbox.Notice:
		c.actor = actorProvider
	case shop.StoreChanged:
		c.actor, c.trigger = actorEngine, data.What
	}
	return c
}

func (e *Engine) handlerFor(store shop.StoreID, event shop.Event) (h eventHandler) {
	switch event := event.(type) {
	case shop.CartSeen:
		h.carts, h.people = []shop.CartID{event.Cart.ID}, event.Cart.Person.Identifiers(e.config.Hasher, store)
		h.apply = func(u *unit) {
			u.cartSeen(event.Cart, clampToSeen(event.Cart.UpdatedAt, event.At)).swept = false
		}
	case shop.CartStatusChanged:
		h.carts = []shop.CartID{event.Cart}
		h.apply = func(u *unit) { u.statusChanged(event) }
	case shop.OrderSeen:
		h.carts = append(slices.Clip(event.Order.Carts), event.Order.ID.CartID())
		h.people = event.Order.Person.Identifiers(e.config.Hasher, store)
		h.apply = func(u *unit) { u.orderSeen(event) }
	case shop.CustomerSeen:
		h.people = event.Person.Identifiers(e.config.Hasher, store)
		h.apply = func(u *unit) { u.customerSeen(event) }
	case shop.ConsentChanged:
		h.people = []shop.Identifier{event.Address}
		h.apply = func(u *unit) { u.consentChanged(event.Address) }
	case shop.AccountFailed:
		h = excuseHandler(event)
	case shop.ConversationChanged:
		h = conversationHandler(event.Cart)
	}
	return h
}

// observe returns a cart, and creates it if Awda has not heard of it before. So a stop that arrives before its cart's
// first event is still on record when that event comes.
func (u *unit) observe(id shop.CartID) *cart {
	if c, ok := u.carts[id]; ok {
		return c
	}
	c := &cart{cartRow: cartRow{
		id: id, state: Observed, version: u.policy.Number, heardAt: u.now, observedAt: u.now, verifyAt: u.settledAt(u.now),
	}}
	u.carts[id] = c
	u.setReason(c, "", firstSeen, nil)
	if u.erasures.Has(id.Identifier()) {
		u.emptyCart(c)
	}
	return c
}

// cartSeen applies an event about a cart. It trusts the event only for whose cart it is and when it was active; the
// rest is read from the store later.
func (u *unit) cartSeen(seen shop.Cart, activity time.Time) *cart {
	c := u.observe(seen.ID)
	if u.setPerson(c, seen.Person); c.erased {
		return c
	}
	u.countForFloods(c, seen, activity)
	u.noteActivity(c, activity)
	u.reopenIfRefilled(c, seen.Items, activity)
	u.advancePerson(c)
	return c
}

func (u *unit) noteActivity(c *cart, activity time.Time) {
	if activity.After(c.lastActivity) {
		c.lastActivity = activity
		u.reopenOnActivity(c)
	}
}

func (u *unit) statusChanged(event shop.CartStatusChanged) {
	c := u.observe(event.Cart)
	if c.erased {
		return
	}
	if event.Status == shop.CartPurchased {
		u.convert(c, policy.Purchased, event.At, &cartPlan{PurchaseTotal: event.Total})
	} else {
		// The event's own time, since the change may itself have moved updated_at.
		c.statusChangedAt = later(c.statusChangedAt, event.At)
	}
	u.advance(c)
}

// customerSeen ties a customer's identifiers to the carts that bear any of them,
// as when a guest signs up.
func (u *unit) customerSeen(event shop.CustomerSeen) {
	people, erased := u.resolvePerson(event.Person)
	if erased {
		return
	}
	customer := event.Person.Customer.Identifier(u.config.Hasher, u.store.ID)
	if customer != "" && event.Notifications != shop.Unstated {
		u.mutes.set(customer, event.Notifications == shop.Disabled, event.At)
	}
	former := u.withAliases(people)
	u.aliases.link(people)
	u.linkToOptOuts(customer, people, former)
	for _, c := range u.cartsOf(people) {
		u.borrow(c, people)
	}
	u.advanceCartsOf(people)
}

// reachedByConsents returns the further identifiers that must be locked to apply the changes of consent among some
// events: those of every cart with such an address, and those of whoever was messaged at it.
func reachedByConsents(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) ([]shop.Identifier, error) {
	var addresses []string
	for _, event := range events {
		if changed, ok := event.Data.(shop.ConsentChanged); ok {
			addresses = append(addresses, string(changed.Address))
		}
	}
	if addresses == nil {
		return nil, nil
	}
	return db.Collect(ctx, tx, pgx.RowTo[shop.Identifier], db.ForEach("$2", `
		SELECT identifier FROM messaged_addresses WHERE store_id = $1 AND address = wanted
		UNION
		SELECT unnest(c.identifiers)
		FROM cart_people p, LATERAL (SELECT identifiers FROM carts WHERE store_id = $1 AND id = p.cart_id OFFSET 0) c
		WHERE p.store_id = $1 AND p.identifier = wanted`), store, addresses)
}

// consentChanged advances the carts with an address. After an opt-out it also advances every other cart of the same
// people.
func (u *unit) consentChanged(address shop.Identifier) {
	people := []shop.Identifier{address}
	if u.consents[address].OptedOut {
		for _, c := range u.cartsOf(people) {
			people = append(people, c.people...)
		}
	}
	u.advanceCartsOf(sliceutil.SortedSet(people))
}

func (u *unit) advanceCartsOf(people []shop.Identifier) {
	for _, c := range u.cartsOf(slices.Concat(u.withAliases(people), u.messaged.stoppedBy(people))) {
		if c.state != Converted {
			u.advance(c)
		}
	}
}
