package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

var (
	errAmbiguousCustomer = shop.NewProblem1[string]("ambiguous_customer", "is required, since several customers have this address: $customers")
	errNotTheirAddress   = shop.NewProblem("not_their_address", "has not been seen with this address")
)

// ShopperQuery names the shopper whose data is to be exported or erased.
type ShopperQuery struct {
	Address  shop.Identifier
	Customer shop.CustomerID // needed if several customers have the address
}

// Shopper is one shopper, as export and erasure see them. Stops and caps match people more
// loosely, since there a wrong match costs only a reminder, and not somebody else's data.
type Shopper struct {
	Customer   shop.CustomerID // empty for a guest, or if only its identifier was kept
	IsCustomer bool
	People     []shop.Identifier // the identifiers that nobody else has
	Shared     []shop.Identifier // the addresses that somebody else has too
	Carts      []shop.CartID
	Orders     []shop.OrderID
}

// trace is a cart, an order or a customer's record, with the identifiers that it was seen with.
type trace struct {
	cart  shop.CartID
	order shop.OrderID
	owner
	people []shop.Identifier
	// unnamed says that one of the identifiers is a customer's id, but that it is not known which. A
	// guest has only a phone and an email, so a third identifier means that the person is a customer.
	unnamed bool
}

func (t trace) ofCustomer() bool { return t.customer != "" || t.unnamed }

func (t trace) sameCustomer(other trace) bool {
	switch {
	case t.customer != "" && other.customer != "":
		return t.customer == other.customer
	case t.customer != "":
		return slices.Contains(other.people, t.customer)
	case other.customer != "":
		return slices.Contains(t.people, other.customer)
	}
	return len(t.people)-len(sliceutil.Without(t.people, other.people)) > 1 // an address alone proves nothing
}

// shopperSearch finds all of a shopper's records. It looks up an identifier's traces, and then the
// other identifiers in those traces. It does not follow an identifier that another customer has too.
type shopperSearch struct {
	Shopper
	store   shop.StoreID
	hasher  shop.Hasher
	subject *trace // the customer, once one is met
	next    []shop.Identifier
}

// FindShopper returns whom a query means. It refuses with shop.FieldErrors if that
// could be more than one customer.
func (e *Engine) FindShopper(ctx context.Context, tx pgx.Tx, store shop.StoreID, query ShopperQuery) (Shopper, error) {
	s := shopperSearch{store: store, hasher: e.config.Hasher, next: []shop.Identifier{query.Address}}
	if query.Customer != "" {
		s.choose(trace{owner: owner{query.Customer.Identifier(s.hasher, store), query.Customer}})
	}
	known := query.Customer == ""
	for i := 0; i != len(s.next); i++ { // each visit may add to it
		traces, err := s.tracesOf(ctx, tx, s.next[i])
		if err != nil {
			return Shopper{}, fmt.Errorf("find a shopper's records: %w", err)
		}
		if i == 0 && s.subject == nil && len(customersIn(traces)) > 1 {
			return Shopper{}, whichCustomer(customersIn(traces))
		}
		known = known || slices.ContainsFunc(traces, func(t trace) bool {
			return s.subject.sameCustomer(t) && slices.Contains(t.people, query.Address)
		})
		s.visit(s.next[i], traces)
	}
	if !known {
		return Shopper{}, shop.Refuse("customer", errNotTheirAddress)
	}
	s.People, s.Shared = sliceutil.SortedSet(s.People), sliceutil.SortedSet(s.Shared)
	s.Carts, s.Orders = sliceutil.SortedSet(s.Carts), sliceutil.SortedSet(s.Orders)
	return s.Shopper, nil
}

func whichCustomer(customers []trace) error {
	ids := sliceutil.SortedSet(sliceutil.Map(customers, func(t trace) string { return cmp.Or(string(t.id), "?") }))
	if len(customers) > maxOwners {
		ids = append(ids, "…")
	}
	return shop.Refuse("customer", errAmbiguousCustomer(strings.Join(ids, ", ")))
}

// customersIn returns one trace for each customer, preferring those that name theirs.
func customersIn(traces []trace) (customers []trace) {
	traces = slices.Clone(traces)
	slices.SortStableFunc(traces, func(a, b trace) int { return cmp.Or(cmp.Compare(b.id, a.id), cmp.Compare(b.customer, a.customer)) })
	for _, t := range traces {
		if t.ofCustomer() && len(customers) < ownersLoaded && !slices.ContainsFunc(customers, t.sameCustomer) {
			customers = append(customers, t)
		}
	}
	return customers
}

func (s *shopperSearch) choose(customer trace) {
	s.subject, s.IsCustomer = &customer, true
	s.Customer = customer.id
	s.follow(customer.customer)
}

func (s *shopperSearch) follow(ids ...shop.Identifier) {
	for _, id := range ids {
		if id != "" && !slices.Contains(s.next, id) {
			s.next = append(s.next, id)
		}
	}
}

// visit decides whether an identifier is the shopper's alone, and takes the traces that are theirs.
func (s *shopperSearch) visit(id shop.Identifier, traces []trace) {
	if customers := customersIn(traces); s.subject == nil && len(customers) == 1 {
		s.choose(customers[0])
	}
	theirs := func(t trace) bool { return s.subject != nil && s.subject.sameCustomer(t) }
	another := slices.ContainsFunc(traces, func(t trace) bool { return t.ofCustomer() && !theirs(t) })
	shared := another || id != s.next[0] && manyGuests(traces, theirs)
	switch {
	case id.IsCart():
	case !shared || s.subject != nil && id == s.subject.customer:
		s.People = append(s.People, id)
	default:
		s.Shared = append(s.Shared, id)
	}
	for _, t := range traces {
		if theirs(t) || !t.ofCustomer() && !shared {
			s.take(t)
		}
	}
}

// manyGuests reports whether more guests have an address than could be one household.
func manyGuests(traces []trace, theirs func(trace) bool) bool {
	var addresses []shop.Identifier
	for _, t := range traces {
		if !t.ofCustomer() && !theirs(t) {
			addresses = append(addresses, t.people...)
		}
	}
	return len(sliceutil.SortedSet(addresses)) > 1+maxOwners
}

func (s *shopperSearch) take(t trace) {
	s.Customer = cmp.Or(s.Customer, t.id)
	s.follow(t.people...)
	if t.cart != "" {
		s.Carts = append(s.Carts, t.cart)
		s.follow(t.cart.Identifier()) // an order may name the cart and nobody
	}
	if t.order != "" {
		s.Orders = append(s.Orders, t.order)
	}
}

// tracesSQL lists the records that have the identifier $2. Each row has a cart's id, an order's id, a customer's id and
// identifier, the record's identifiers, those of them that were borrowed, and whether the record may hide a customer's id.
const tracesSQL = `
	SELECT c.id, '', coalesce(c.customer_id, ''), '', c.identifiers, c.borrowed, c.snapshot_read = 0
	FROM cart_people p, LATERAL (SELECT * FROM carts WHERE store_id = $1 AND id = p.cart_id OFFSET 0) c
	WHERE p.store_id = $1 AND p.identifier = $2
	UNION ALL
	SELECT '', o.id, coalesce(o.customer_id, ''), '',
		ARRAY(SELECT identifier FROM order_people WHERE store_id = $1 AND order_id = o.id AND identifier NOT LIKE 'cart:%'), '{}', true
	FROM order_people p, LATERAL (SELECT * FROM orders WHERE store_id = $1 AND id = p.order_id OFFSET 0) o
	WHERE p.store_id = $1 AND p.identifier = $2
	UNION ALL (
		SELECT '', '', customer_id, customer_identifier, ARRAY[address], '{}', false
		FROM customer_addresses WHERE store_id = $1 AND address = $2 ORDER BY customer_id DESC LIMIT $4)
	UNION ALL
	SELECT '', '', customer_id, '', ARRAY[address], '{}', false FROM customer_addresses WHERE store_id = $1 AND customer_id = $3
	UNION ALL
	SELECT '', '', '', identifier, aliases, '{}', false FROM customer_aliases WHERE store_id = $1 AND identifier = $2 AND aliases[1] = $2`

// tracesOf returns the records that were seen with an identifier. It
// leaves out the carts that only borrowed it from a customer's record.
func (s *shopperSearch) tracesOf(ctx context.Context, tx pgx.Tx, id shop.Identifier) ([]trace, error) {
	var customer shop.CustomerID
	if s.subject != nil && id == s.subject.customer {
		customer = s.Customer
	}
	traces, err := db.Collect(ctx, tx, func(row pgx.CollectableRow) (t trace, err error) {
		var borrowed []shop.Identifier
		err = row.Scan(&t.cart, &t.order, &t.id, &t.customer, &t.people, &borrowed, &t.unnamed)
		t.customer = cmp.Or(t.customer, t.id.Identifier(s.hasher, s.store))
		t.people = sliceutil.Without(t.people, borrowed)
		t.unnamed = t.unnamed && t.customer == "" && len(t.people) > 2
		return t, err
	}, tracesSQL, s.store, id, db.Text(customer), ownersLoaded)
	return slices.DeleteFunc(traces, func(t trace) bool { return t.cart != "" && t.customer != id && !slices.Contains(t.people, id) }), err
}
