package workflow

import (
	"cmp"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// orderTable holds the orders of a unit's people and carts.
type orderTable struct {
	known map[shop.OrderID]knownOrder
	of    map[shop.Identifier][]shop.OrderID
	seen  []orderSighting
}

// knownOrder is what the planner needs to know of an order, from all its sightings.
type knownOrder struct {
	placedAt, placedBy, asOf, movedOnAt time.Time

	progress                            shop.Progress
	prepaid, pending, mayBePaid, erased bool
}

// void reports whether the order was cancelled without ever having been paid. The view real_orders leaves those out.
func (k knownOrder) void() bool { return k.progress == shop.OrderCancelled && !k.mayBePaid }

// paid reports whether standingSQL would call the order paid.
func (k knownOrder) paid() bool {
	return !k.pending && (k.progress == shop.OrderDelivered || k.progress == shop.OrderAccepted && k.prepaid)
}

// merge takes in a sighting as saveOrdersSQL does. Of two times for one order it keeps the later, which stops more carts.
func (k knownOrder) merge(s orderSighting) knownOrder {
	if !s.rank().Before(k.asOf) {
		k.progress, k.pending = cmp.Or(s.order.Progress, k.progress), s.order.PendingPayment
		if s.order.PaymentMethod != "" {
			k.prepaid = s.order.Prepaid
		}
	}
	k.erased = s.erased && (k.erased || k.asOf.IsZero())
	k.placedAt, k.asOf, k.mayBePaid = later(k.placedAt, s.order.PlacedAt), later(k.asOf, s.rank()), k.mayBePaid || s.order.MayBePaid()
	k.placedBy, k.movedOnAt = earlier(k.placedBy, s.placedBy()), earlier(k.movedOnAt, s.movedOnAt())
	return k
}

// orderSighting is an order as one event or read showed it.
type orderSighting struct {
	order    shop.Order
	customer shop.CustomerID
	names    []shop.Identifier // its person, and the carts that it names
	asOf     time.Time
	erased   bool
}

// unpaidLag is how long a store may go on showing an order as unpaid after it has announced otherwise.
const unpaidLag = 15 * time.Minute

// rank returns the time by which the sighting is weighed against others. One that shows the order as unpaid counts as
// older than it is, so that a lagging read or a late event cannot undo a payment or a cancellation.
func (s orderSighting) rank() time.Time {
	if s.order.Progress == shop.OrderUnpaid {
		return s.asOf.Add(-unpaidLag)
	}
	return s.asOf
}

// placedBy returns the latest that the order can have been placed, which is no later than it was seen.
func (s orderSighting) placedBy() time.Time {
	return earlier(s.order.PlacedAt.Add(s.order.DatedEarly), s.asOf)
}

func (s orderSighting) unpaidAt() time.Time {
	if s.order.Progress != shop.OrderUnpaid {
		return time.Time{}
	}
	return s.asOf
}

func (s orderSighting) movedOnAt() time.Time {
	if s.order.Progress == shop.OrderUnpaid || s.order.Progress == "" {
		return time.Time{}
	}
	return s.asOf
}

// addOrder takes in an order of a person's, and returns the identifiers under which it
// stops carts. Of an erased shopper's order it keeps only the id and the time: they
// may stop other people's carts, and tell a sweep that the order's event was not lost.
func (u *unit) addOrder(order shop.Order, person shop.Person, asOf time.Time) []shop.Identifier {
	people, erased := u.resolvePerson(person)
	sighting := orderSighting{order: order, customer: person.Customer, names: slices.Clone(people), asOf: asOf}
	if erased {
		sighting.order, sighting.customer, sighting.erased = shop.Order{ID: order.ID, PlacedAt: order.PlacedAt}, "", true
	}
	for _, id := range order.Carts {
		if c := u.carts[id]; !erased || c != nil && !c.erased {
			sighting.names = append(sighting.names, id.Identifier())
		}
	}
	u.orders.add(sighting)
	return people
}

const knownOrderSQL = `
	SELECT placed_at, coalesce(placed_by, as_of), as_of, moved_on_at, coalesce(progress, ''), coalesce(prepaid, false),
		pending_payment, may_be_paid, erased
	FROM orders WHERE store_id = $1`

// load reads the orders that are kept under some names, and those that the unit's carts stand for.
func (b *orderTable) load(reads *pgx.Batch, store shop.StoreID, names []shop.Identifier, carts []shop.CartID) {
	b.known, b.of = map[shop.OrderID]knownOrder{}, map[shop.Identifier][]shop.OrderID{}
	var (
		name shop.Identifier
		id   shop.OrderID
		k    knownOrder
	)
	columns := []any{
		&name, &id, db.ScanTime(&k.placedAt), db.ScanTime(&k.placedBy), db.ScanTime(&k.asOf), db.ScanTime(&k.movedOnAt),
		&k.progress, &k.prepaid, &k.pending, &k.mayBePaid, &k.erased,
	}
	named := reads.Queue(db.ForEach("$2", `
		SELECT identifier, order_id, o.* FROM order_people, LATERAL (`+knownOrderSQL+` AND id = order_id OFFSET 0) o
		WHERE store_id = $1 AND identifier = wanted`), store, sliceutil.Strings(names))
	db.EachRow(named, columns, func() error {
		b.known[id] = k
		b.index(name, id)
		return nil
	})
	if unpaid := sliceutil.Without(sliceutil.Map(carts, shop.CartID.Order), []shop.OrderID{""}); len(unpaid) > 0 {
		own := reads.Queue(db.ForEach("$2", `SELECT wanted, o.* FROM (`+knownOrderSQL+` AND id = wanted) o`), store, sliceutil.Strings(unpaid))
		db.EachRow(own, columns[1:], func() error {
			b.known[id] = k
			return nil
		})
	}
}

func (b *orderTable) add(sighting orderSighting) {
	id := sighting.order.ID
	b.seen, b.known[id] = append(b.seen, sighting), b.known[id].merge(sighting)
	for _, name := range sighting.names {
		b.index(name, id)
	}
}

func (b *orderTable) index(name shop.Identifier, id shop.OrderID) {
	if !slices.Contains(b.of[name], id) {
		b.of[name] = append(b.of[name], id)
	}
}

// namesOf returns the names under which the unit has an order.
func (b *orderTable) namesOf(id shop.OrderID) (names []shop.Identifier) {
	for name, ids := range b.of {
		if slices.Contains(ids, id) {
			names = append(names, name)
		}
	}
	return sliceutil.SortedSet(names)
}

// ofPerson returns the orders that are kept under any of a person's names, each once.
func (b *orderTable) ofPerson(person []shop.Identifier) []shop.OrderID {
	return sliceutil.SortedSet(sliceutil.Map(person, func(name shop.Identifier) []shop.OrderID { return b.of[name] })...)
}

// anyBefore reports whether a person placed an order before a time. A void order does not count.
func (b *orderTable) anyBefore(person shop.Identifier, before time.Time) bool {
	return slices.ContainsFunc(b.of[person], func(id shop.OrderID) bool { return !b.known[id].void() && b.known[id].placedAt.Before(before) })
}

// relevantTo returns the orders that name a cart, and those that its person has placed since a time.
func (b *orderTable) relevantTo(c *cart, person []shop.Identifier, since time.Time) []policy.Order {
	var orders []policy.Order
	add := func(id shop.OrderID, namesCart bool) {
		order := b.known[id]
		orders = append(orders, policy.Order{ID: id, PlacedAt: order.placedAt, NamesCart: namesCart, Void: order.void()})
	}
	for _, id := range b.of[c.id.Identifier()] {
		add(id, true)
	}
	for _, name := range person {
		for _, id := range b.of[name] {
			listed := slices.ContainsFunc(orders, func(o policy.Order) bool { return o.ID == id })
			if !listed && !b.known[id].placedAt.Before(since) {
				add(id, false)
			}
		}
	}
	return orders
}
