package workflow

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// AddressStatus is what the engine makes of an address, given all that it knows of its owner.
type AddressStatus struct {
	OptedOut    bool // under this address, or under another identifier of the same person
	Erased      bool
	Muted       bool // the customer switched the store's notifications off
	Placeholder bool
	Allowed     []shop.Channel // those on which it may be reminded, if the store has them
}

// AddressStatus says whether an address may be reminded, by the facts and rules that its carts are planned with.
func (e *Engine) AddressStatus(ctx context.Context, store shop.StoreID, address shop.Address) (standing AddressStatus, err error) {
	id := address.Identifier(e.config.Hasher, store)
	err = db.Tx(ctx, e.config.Pool, func(tx pgx.Tx) error {
		person, err := e.personAt(ctx, tx, store, id)
		if err != nil {
			return err
		}
		return e.withUnit(ctx, tx, store, scope{people: append(person, id)}, func(u *unit) error {
			standing = u.addressStatus(address, person)
			return errRollBack
		})
	})
	if errors.Is(err, errRollBack) {
		err = nil
	}
	return standing, err
}

// personAt returns the identifiers that the carts with an address have, or else that a new one would have.
func (e *Engine) personAt(ctx context.Context, tx pgx.Tx, store shop.StoreID, address shop.Identifier) ([]shop.Identifier, error) {
	return db.Collect(ctx, tx, pgx.RowTo[shop.Identifier], `
		WITH of_carts AS (
			SELECT DISTINCT unnest(c.identifiers)
			FROM cart_people p, LATERAL (SELECT identifiers FROM carts WHERE store_id = $1 AND id = p.cart_id OFFSET 0) c
			WHERE p.store_id = $1 AND p.identifier = $2)
		SELECT * FROM of_carts
		UNION
		SELECT theirs.address
		FROM (SELECT customer_id FROM customer_addresses WHERE store_id = $1 AND address = $2 AND customer_id <> '' LIMIT $3) owner,
			LATERAL (SELECT address FROM customer_addresses WHERE store_id = $1 AND customer_id = owner.customer_id OFFSET 0) theirs
		WHERE NOT EXISTS (SELECT FROM of_carts)`, store, address, maxOwners)
}

func (u *unit) addressStatus(address shop.Address, person []shop.Identifier) AddressStatus {
	id := address.Identifier(u.config.Hasher, u.store.ID)
	standing := AddressStatus{OptedOut: u.consents[id].OptedOut, Erased: u.erasures.Has(id), Placeholder: u.owners.placeholder(id)}
	if !u.linksPeople(id) {
		return standing
	}
	c := &cart{people: u.withAliases(append(slices.Clip(person), id))}
	all := personNames(c, u.siblingCarts(c))
	standing.OptedOut, standing.Muted = u.optedOut(all), u.mutes.covers(all)

	read := &Snapshot{Phone: id, Landline: address.Landline()}
	if address.Domain() != "" {
		read = &Snapshot{Email: id}
	}
	facts := &policy.Facts{OptedOut: standing.OptedOut, Muted: standing.Muted, Attested: u.store.Attested}
	u.addReach(facts, c, read)
	standing.Allowed = u.policy.Document.Allowed(*facts)
	return standing
}
