package workflow

import (
	"cmp"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// resolvePerson records which addresses a customer has been seen with, and returns the identifiers by which the person
// is matched to carts and orders. It records nothing about an erased shopper.
func (u *unit) resolvePerson(person shop.Person) (people []shop.Identifier, erased bool) {
	customer := person.Customer.Identifier(u.config.Hasher, u.store.ID)
	people = person.Identifiers(u.config.Hasher, u.store.ID)
	erased = u.erasures.Covers(customer, people)
	if customer != "" && !erased {
		for _, address := range people[1:] {
			if u.owners.add(address, customer, person.Customer) && u.owners.placeholder(address) {
				u.unlink(u.cartsOf([]shop.Identifier{address}))
			}
		}
	}
	return u.linkingOnly(people), erased
}

// linksPeople reports whether an identifier may be used to match carts and orders to one person. A placeholder or an
// erased address may not, and is not written to either.
func (u *unit) linksPeople(id shop.Identifier) bool {
	return !u.owners.placeholder(id) && !u.erasures.Has(id)
}

func (u *unit) linkingOnly(people []shop.Identifier) []shop.Identifier {
	return sliceutil.WithoutFunc(people, func(id shop.Identifier) bool { return !u.linksPeople(id) })
}

// withAliases returns those of the identifiers that link, and their customers' others.
func (u *unit) withAliases(people []shop.Identifier) []shop.Identifier {
	return u.linkingOnly(u.aliases.expand(u.linkingOnly(people)))
}

// setPerson records whose cart it is. The cart keeps the identifiers that it had, so a shopper who changes their
// number is still stopped by an order or an opt-out under the old one.
func (u *unit) setPerson(c *cart, person shop.Person) {
	if u.erasures.Has(c.id.Identifier()) {
		return
	}
	people, erased := u.resolvePerson(person)
	if erased {
		u.emptyCart(c)
		return
	}
	if c.erased && c.state == Suppressed && len(people) > 0 {
		u.reopenErased(c)
	}
	if c.erased {
		return
	}
	c.customer = cmp.Or(person.Customer, c.customer)
	u.borrow(c, people)
	u.setPeople(c, c.people, sliceutil.Without(c.borrowed, people))
}

// borrow adds some identifiers and their aliases to a cart. They are marked as borrowed: the cart itself has not been
// seen with them, and only a customer's record connects them to it.
func (u *unit) borrow(c *cart, people []shop.Identifier) {
	for _, person := range u.withAliases(people) {
		if !slices.Contains(c.people, person) {
			u.setPeople(c, append(slices.Clip(c.people), person), append(slices.Clip(c.borrowed), person))
		}
	}
}

func (u *unit) setPeople(c *cart, people, borrowed []shop.Identifier) {
	if slices.Equal(people, c.people) && slices.Equal(borrowed, c.borrowed) {
		return
	}
	for _, lost := range sliceutil.Without(c.people, people) {
		u.byPerson[lost] = sliceutil.Without(u.byPerson[lost], []*cart{c})
	}
	for _, gained := range sliceutil.Without(people, c.people) {
		u.byPerson[gained] = append(u.byPerson[gained], c)
	}
	c.people, c.borrowed = people, borrowed
	c.peopleChanges++
}

// ownPeople returns the identifiers that the cart itself has been seen with.
func (u *unit) ownPeople(c *cart) []shop.Identifier {
	customer := c.customer.Identifier(u.config.Hasher, u.store.ID)
	return sliceutil.Without(c.people, sliceutil.Without(c.borrowed, []shop.Identifier{customer}))
}

// cartsOf returns the carts that bear any of the identifiers, each once.
func (u *unit) cartsOf(people []shop.Identifier) []*cart {
	var carts []*cart
	seen := map[*cart]bool{}
	for _, person := range people {
		for _, c := range u.byPerson[person] {
			if !seen[c] {
				seen[c] = true
				carts = append(carts, c)
			}
		}
	}
	return carts
}

// siblingCarts returns the same person's other carts.
func (u *unit) siblingCarts(c *cart) []*cart {
	return slices.DeleteFunc(u.cartsOf(c.people), func(other *cart) bool { return other == c })
}

// personNames returns every name under which a stop may apply to a cart's person: the cart's identifiers, the person's
// other carts, and those carts' identifiers. So an order or an opt-out counts even if only another cart shows whose it
// is.
func personNames(c *cart, siblings []*cart) []shop.Identifier {
	all := slices.Clip(c.people)
	for _, other := range siblings {
		all = append(append(all, other.people...), other.id.Identifier())
	}
	return all
}

// optedOut reports whether any of a person's identifiers has opted out, or an
// address at which they were messaged.
func (u *unit) optedOut(person []shop.Identifier) bool {
	return slices.ContainsFunc(slices.Concat(person, u.messaged.of(person)), func(id shop.Identifier) bool {
		return u.consents[id].OptedOut
	})
}

type cartPerson struct {
	cart   shop.CartID
	person shop.Identifier
}

func savePeople(writes *pgx.Batch, store shop.StoreID, changed []*cart) {
	var gained []cartPerson
	for _, c := range changed {
		for _, person := range sliceutil.Without(c.people, c.storedPeople) {
			gained = append(gained, cartPerson{c.id, person})
		}
		deletePeople(writes, store, c.id, sliceutil.Without(c.storedPeople, c.people))
	}
	if len(gained) == 0 {
		return
	}
	writes.Queue(`INSERT INTO cart_people (store_id, identifier, cart_id) SELECT * FROM unnest($1::text[], $2::text[], $3::text[])`,
		db.ColumnOfStore(store, gained),
		sliceutil.Map(gained, func(r cartPerson) string { return string(r.person) }),
		sliceutil.Map(gained, func(r cartPerson) string { return string(r.cart) }))
}

func deletePeople(writes *pgx.Batch, store shop.StoreID, cart shop.CartID, people []shop.Identifier) {
	for _, person := range people {
		writes.Queue(`DELETE FROM cart_people WHERE store_id = $1 AND identifier = $2 AND cart_id = $3`, store, person, cart)
	}
}
