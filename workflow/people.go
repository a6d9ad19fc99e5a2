package workflow

import (
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/workflow/shop"
)

type cartPerson struct {
	cart   shop.CartID
	person shop.Identifier
}

// identify adds identifiers to a cart. None is ever taken away: a shopper who
// changes their number is still stopped by an order or opt-out under the old one.
func (u *unit) identify(c *cart, people []shop.Identifier) {
	for _, person := range u.aliases.expand(people) {
		if !slices.Contains(c.people, person) {
			c.people = append(c.people, person)
			c.peopleCount++
			u.byPerson[person] = append(u.byPerson[person], c)
			u.newPeople = append(u.newPeople, cartPerson{c.id, person})
		}
	}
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

// kin returns the same person's other carts.
func (u *unit) kin(c *cart) []*cart {
	return slices.DeleteFunc(u.cartsOf(c.people), func(other *cart) bool { return other == c })
}

// names returns all that a stop of the cart's person may name: its identifiers,
// its kin and theirs. So an order or opt-out counts even if only another of the
// person's carts shows whose it is.
func names(c *cart, kin []*cart) []shop.Identifier {
	all := slices.Clip(c.people)
	for _, other := range kin {
		all = append(append(all, other.people...), other.id.Identifier())
	}
	return all
}

func savePeople(writes *pgx.Batch, store shop.StoreID, rows []cartPerson) {
	if len(rows) == 0 {
		return
	}
	writes.Queue(`INSERT INTO cart_people (store_id, identifier, cart_id) SELECT $1, * FROM unnest($2::text[], $3::text[])`, store,
		db.Column(rows, func(r cartPerson) string { return string(r.person) }),
		db.Column(rows, func(r cartPerson) string { return string(r.cart) }))
}
