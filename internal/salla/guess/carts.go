package guess

import (
	"slices"
	"strings"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

func judgeOrderNamesCart(e *evidence) judgement {
	var (
		named, unnamed int
		fields, others []string
	)
	for _, p := range e.purchases {
		var holding []string
		for _, o := range p.orders {
			holding = append(holding, o.FieldsHolding(p.cart)...)
		}
		switch {
		case len(p.orders) == 0:
		case slices.Contains(p.orders[0].order.Carts, p.cart):
			named, fields = named+1, sliceutil.SortedSet(fields, holding)
		default:
			unnamed, others = unnamed+1, sliceutil.SortedSet(others, holding)
		}
	}
	const missed = "The orders of %d of %s did not name them there."
	switch bought := count(named+unnamed, "bought cart"); {
	case len(others) > 0:
		return contradicted(missed+" The id was in %s.", unnamed, bought, strings.Join(others, " and "))
	case unnamed > max(named, 1):
		return contradicted(missed+" No other field had the id.", unnamed, bought)
	case named > 0:
		return confirmed("For %s, the order had the cart's id in %s.", count(named, "bought cart"), strings.Join(fields, " and "))
	case unnamed > 0:
		return notSeen("One buyer's order did not name the cart. It may have been another order, if the right one's event was lost.")
	default:
		return notSeen("No abandoned cart has been seen together with the order that bought it.")
	}
}

// judgeRefillKeepsID compares each of a customer's carts with the one before it.
func judgeRefillKeepsID(e *evidence) judgement {
	carts := e.carts
	if e.cart.value.Status == shop.CartActive { // in case no event tells of a refill
		carts = append(slices.Clip(carts), cartEvent{event{receivedAt: e.now}, e.cart.value})
	}
	var kept, changed int
	previous := map[shop.CustomerID]shop.Cart{}
	for _, c := range carts {
		customer := c.cart.Person.Customer
		before := previous[customer]
		previous[customer] = c.cart
		had, has := before.Products(), c.cart.Products()
		switch {
		case customer == "" || len(had) == 0 || len(sliceutil.Without(has, had)) == 0 || e.mayHaveBought(before, c.receivedAt):
		case c.cart.ID == before.ID:
			kept++
		case len(sliceutil.Without(had, has)) == 0: // otherwise it may be another cart altogether
			changed++
		}
	}
	switch {
	case changed > kept:
		return contradicted("In %d of %s, the customer's products came back under a new id.", changed, count(kept+changed, "refill"))
	case kept > 0:
		return confirmed("The id stayed the same in %d of %s.", kept, count(kept+changed, "refill"))
	default:
		return notSeen("No abandoned cart has been seen again with a product added.")
	}
}

func (t trade) mayHaveBought(cart shop.Cart, by time.Time) bool {
	return slices.ContainsFunc(t.purchases, func(p purchase) bool { return p.cart == cart.ID && p.sentAt.Before(by) }) ||
		slices.ContainsFunc(t.orders, func(o orderEvent) bool {
			return sameCustomer(o.order.Person, cart.Person) && o.receivedAt.After(cart.CreatedAt) && o.sentAt().Before(by)
		})
}

// afterCheckout is how long a purchase itself may go on changing its cart.
const afterCheckout = 10 * time.Minute

// nextCart returns the event of the cart that a buyer left next. The bought cart counts only with a new product, since an
// event that is merely late or misdated shows the old ones.
func (t trade) nextCart(p purchase) (_ cartEvent, found bool) {
	var bought []shop.ProductID
	for _, c := range t.carts {
		isLater := c.sentAt().Sub(p.heardAt) > afterCheckout && c.cart.UpdatedAt.Sub(p.heardAt) > afterCheckout
		switch {
		case c.cart.ID != p.cart:
			found = isLater && sameCustomer(c.cart.Person, p.person) && c.cart.CreatedAt.After(p.sentAt)
		case isLater:
			found = len(bought) > 0 && len(sliceutil.Without(c.cart.Products(), bought)) > 0
		default:
			bought = append(bought, c.cart.Products()...)
		}
		if found {
			return c, true
		}
	}
	return cartEvent{}, false
}

// judgeBoughtIDRetired takes a new id to show that the fault is over, so only the reuses since the last one count.
func judgeBoughtIDRetired(e *evidence) judgement {
	var (
		retired     int
		lastRetired time.Time
		reused      []time.Time
	)
	for _, p := range e.purchases {
		if next, found := e.nextCart(p); found && next.cart.ID == p.cart {
			reused = append(reused, next.receivedAt)
		} else if found {
			retired, lastRetired = retired+1, later(lastRetired, next.receivedAt)
		}
	}
	switch lately, all := len(sliceutil.WithoutFunc(reused, lastRetired.After)), retired+len(reused); {
	case lately > 0:
		return contradicted("Of the carts that buyers left next, %d of %d had the bought cart's id.", len(reused), all).
			withAlarmIf(lately >= casesForAlarm, sayCartIDsReused(len(reused)))
	case retired > 0:
		return confirmed("Of the carts that buyers left next, %d of %d had a new id.", retired, all)
	default:
		return notSeen("Nobody has bought an abandoned cart and then left another.")
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
