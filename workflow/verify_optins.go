package workflow

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/shop"
)

// OptIns holds the answers that shoppers give on a storefront.
type OptIns interface {
	// Witness is shown carts as the store has given them, and reports whether they
	// may have added grants to the ledger.
	Witness(ctx context.Context, tx pgx.Tx, store shop.StoreID, carts []shop.Cart) (bool, error)
	// QueueAnswered adds a query to a batch. Once that is closed, the map has those of some customers whose yes waits for Witness.
	QueueAnswered(reads *pgx.Batch, store shop.StoreID, customers []shop.Identifier) map[shop.Identifier]bool
}

// confirmOptIns shows the carts that were just read to the storefront's opt-ins, which turn a shopper's answer into
// consent once the store confirms the cart's address. It runs before the carts are planned, and does nothing for a
// store that does not ask on its storefront.
func (u *unit) confirmOptIns(ctx context.Context, tx pgx.Tx, s scope, verifications []verification) error {
	if !u.store.StorefrontConsent {
		return nil
	}
	// Nothing is kept for someone who has opted out, as an erased shopper has.
	var carts []shop.Cart
	for _, v := range verifications {
		if !v.read.active() {
			continue
		}
		if people, erased := u.resolvePerson(v.read.cart.Person); !erased && !u.optedOut(people) {
			seen := v.read.cart
			seen.Person = keepAddresses(seen.Person, u.config.Hasher, u.store.ID, u.linksPeople)
			if seen.ID.Kind() == shop.AbandonedCart {
				carts = append(carts, seen)
			}
			for _, seen.ID = range v.read.order.Carts { // she answered about the cart that became this order
				carts = append(carts, seen)
			}
		}
	}
	granted, err := u.config.OptIns.Witness(ctx, tx, u.store.ID, carts)
	if err == nil && granted {
		u.consents, err = u.config.Consents.InForce(ctx, tx, u.store.ID, u.allPeople(s))
	}
	return err
}
