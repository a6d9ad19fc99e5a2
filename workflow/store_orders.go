package workflow

import (
	"encoding/json"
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
	placedAt, asOf       time.Time
	cancelled, mayBePaid bool
}

// void reports whether the order was cancelled without ever having been paid. The view real_orders leaves those out.
func (k knownOrder) void() bool { return k.cancelled && !k.mayBePaid }

// merge takes in a sighting as saveOrdersSQL does. Of two times for one order it keeps the later, which stops more carts.
func (k knownOrder) merge(s orderSighting) knownOrder {
	if s.order.Progress != "" && !s.asOf.Before(k.asOf) {
		k.cancelled = s.order.Progress == shop.OrderCancelled
	}
	k.placedAt, k.asOf, k.mayBePaid = later(k.placedAt, s.order.PlacedAt), later(k.asOf, s.asOf), k.mayBePaid || s.order.MayBePaid()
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

func (b *orderTable) load(reads *pgx.Batch, store shop.StoreID, names []shop.Identifier) {
	b.known, b.of = map[shop.OrderID]knownOrder{}, map[shop.Identifier][]shop.OrderID{}
	var (
		name  shop.Identifier
		id    shop.OrderID
		order knownOrder
	)
	query := reads.Queue(db.ForEach("$2", `
		SELECT identifier, order_id, o.* FROM order_people, LATERAL (
			SELECT placed_at, as_of, standing = 'cancelled', may_be_paid FROM orders WHERE store_id = $1 AND id = order_id OFFSET 0) o
		WHERE store_id = $1 AND identifier = wanted`), store, sliceutil.Strings(names))
	columns := []any{&name, &id, db.ScanTime(&order.placedAt), db.ScanTime(&order.asOf), &order.cancelled, &order.mayBePaid}
	db.EachRow(query, columns, func() error {
		b.known[id] = order
		b.index(name, id)
		return nil
	})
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

var orderColumns = db.Columns[orderSighting]{
	db.TextColumn("id", func(s orderSighting) shop.OrderID { return s.order.ID }),
	db.TimeColumn("placed_at", func(s orderSighting) time.Time { return s.order.PlacedAt }),
	db.TimeColumn("as_of", func(s orderSighting) time.Time { return s.asOf }),
	db.TextColumn("number", func(s orderSighting) string { return s.order.Number }),
	db.TextColumn("status", func(s orderSighting) string { return s.order.Status }),
	db.TextColumn("total", func(s orderSighting) string { return s.order.Total.Amount }),
	db.TextColumn("currency", func(s orderSighting) string { return s.order.Total.Currency }),
	db.TextColumn("payment_method", func(s orderSighting) string { return s.order.PaymentMethod }),
	db.ColumnOf("pending_payment", "bool", func(s orderSighting) bool { return s.order.PendingPayment }),
	db.ColumnOf("coupon_codes", "json", func(s orderSighting) []byte { return jsonList(s.order.CouponCodes) }),
	db.TextColumn("discount", func(s orderSighting) string { return s.order.Discount.Amount }),
	db.TextColumn("customer_id", func(s orderSighting) shop.CustomerID { return s.customer }),
	db.ColumnOf("erased", "bool", func(s orderSighting) bool { return s.erased }),
	db.TextColumn("progress", func(s orderSighting) string { return string(s.order.Progress) }),
	db.ColumnOf("prepaid", "bool", func(s orderSighting) bool { return s.order.Prepaid }),
	db.ColumnOf("may_be_paid", "bool", func(s orderSighting) bool { return s.order.MayBePaid() }),
}

// standingSQL is the shop.Standing of a row that has an order's progress, prepaid and pending_payment.
const standingSQL = `CASE
	WHEN progress IN ('cancelled', 'refunded') THEN progress
	WHEN progress = 'unpaid' OR pending_payment THEN 'awaiting_payment'
	WHEN progress = 'delivered' OR progress = 'accepted' AND prepaid THEN 'paid'
	ELSE 'payment_not_shown' END`

// The newest sighting gives an order its details, and what one leaves out is kept. The standing is worked out
// after that merge, since the status and the payment method may come from different sightings.
var saveOrdersSQL = `
	INSERT INTO orders AS o (store_id, id, placed_at, as_of, number, status, total, currency, payment_method,
		pending_payment, coupon_codes, discount, customer_id, erased, may_be_paid, progress, prepaid, standing)
	SELECT $1, id, placed_at, as_of, nullif(number, ''), nullif(status, ''),
		nullif(total, '')::numeric, nullif(currency, ''), nullif(payment_method, ''), pending_payment, coupon_codes,
		nullif(discount, '')::numeric, nullif(customer_id, ''), erased, may_be_paid,
		nullif(progress, ''), CASE WHEN payment_method <> '' THEN prepaid END, ` + standingSQL + `
	FROM ` + orderColumns.Table(2) + `
	ORDER BY id
	ON CONFLICT (store_id, id) DO UPDATE SET
		placed_at = greatest(o.placed_at, excluded.placed_at),
		as_of = greatest(o.as_of, excluded.as_of),
		customer_id = coalesce(excluded.customer_id, o.customer_id),
		erased = o.erased AND excluded.erased,
		may_be_paid = o.may_be_paid OR excluded.may_be_paid,
		number = coalesce(o.number, excluded.number),
		coupon_codes = coalesce(o.coupon_codes, excluded.coupon_codes),
		discount = coalesce(o.discount, excluded.discount),
		(status, total, currency, payment_method, pending_payment, progress, prepaid, standing) = (
			SELECT *, ` + standingSQL + ` FROM (
				SELECT coalesce(newer.status, older.status), coalesce(newer.total, older.total),
					coalesce(newer.currency, older.currency), coalesce(newer.payment_method, older.payment_method),
					newer.pending_payment, coalesce(newer.progress, older.progress) AS progress,
					coalesce(newer.prepaid, older.prepaid) AS prepaid
				FROM (SELECT (CASE WHEN excluded.as_of >= o.as_of THEN excluded ELSE o END).*) newer,
					(SELECT (CASE WHEN excluded.as_of >= o.as_of THEN o ELSE excluded END).*) older) merged)`

func (b *orderTable) save(writes *pgx.Batch, store shop.StoreID) {
	rows := b.seen
	if len(rows) == 0 {
		return
	}
	for _, round := range oncePerOrder(rows) {
		writes.Queue(saveOrdersSQL, orderColumns.Args(round, store)...)
	}
	writes.Queue(`
		INSERT INTO order_people (store_id, identifier, order_id)
		SELECT $1, string_to_table(names, ' '), id FROM unnest($2::text[], $3::text[]) AS t (id, names)
		ON CONFLICT DO NOTHING`, store,
		sliceutil.Map(rows, func(s orderSighting) string { return string(s.order.ID) }),
		sliceutil.Map(rows, func(s orderSighting) string { return db.Words(s.names) }))
}

// oncePerOrder splits sightings into rounds in which no order appears twice. One statement can change
// a row only once, and each sighting may have a detail that the others lack.
func oncePerOrder(sightings []orderSighting) (rounds [][]orderSighting) {
	seen := map[shop.OrderID]int{}
	for _, s := range sightings {
		round := seen[s.order.ID]
		if round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], s)
		seen[s.order.ID]++
	}
	return rounds
}

// jsonList encodes texts as a JSON array, and none as NULL.
func jsonList(texts []string) []byte {
	if len(texts) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(texts) // strings always encode
	return encoded
}
