package workflow

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// Erased is whom an erasure was of.
type Erased struct {
	Shopper
	Reminded   []shop.CartID // only the record of the erasure now keeps their steps from going out again
	EventNames []shop.Identifier
}

// Erase deletes a shopper's carts, with all that is kept under their ids, and the
// shopper's orders. It takes the shopper's identifiers off everyone else's records.
// The transaction must be one of db.Tx, and holds the shopper's locks from here on.
func (e *Engine) Erase(ctx context.Context, tx pgx.Tx, store shop.StoreID, query ShopperQuery) (Erased, error) {
	shopper, err := e.FindShopper(ctx, tx, store, query)
	if err != nil {
		return Erased{}, err
	}
	erased := Erased{Shopper: shopper}
	s := scope{carts: shopper.Carts, people: slices.Concat(shopper.People, shopper.Shared)}
	var theirs []*cart
	err = e.within(ctx, tx, store, s, func(u *unit) error {
		locked, err := e.FindShopper(ctx, tx, store, query)
		if err != nil {
			return err
		}
		if len(sliceutil.Without(locked.People, shopper.People))+len(sliceutil.Without(locked.Carts, shopper.Carts)) > 0 {
			return db.ErrRetry // the shopper gained something while we waited for the locks
		}
		erased.Shopper, theirs = locked, sliceutil.Map(locked.Carts, func(id shop.CartID) *cart { return u.carts[id] })
		u.detach(erased.People, theirs)
		erased.EventNames, err = e.EventNames(ctx, tx, store, locked)
		return err
	})
	if err != nil {
		return Erased{}, err
	}
	for _, c := range theirs {
		if usedStep(c).Position > 0 {
			erased.Reminded = append(erased.Reminded, c.id)
		}
	}
	var writes pgx.Batch
	deleteShopper(&writes, store, erased.Shopper)
	return erased, deleteCarts(ctx, tx, &writes, store, theirs)
}

// detach unlinks other people's carts and records from the identifiers that are being erased.
func (u *unit) detach(people []shop.Identifier, theirs []*cart) {
	for _, id := range people {
		u.erasures[id] = shop.Erasure{}
	}
	others := sliceutil.Without(slices.Collect(maps.Values(u.carts)), theirs)
	for _, c := range theirs {
		u.setPeople(c, nil, nil)
	}
	u.aliases.forget(people)
	u.unlink(others)
}

func deleteShopper(writes *pgx.Batch, store shop.StoreID, shopper Shopper) {
	for _, order := range shopper.Orders {
		writes.Queue(`DELETE FROM order_people WHERE store_id = $1 AND order_id = $2`, store, order)
		writes.Queue(`DELETE FROM orders WHERE store_id = $1 AND id = $2`, store, order)
	}
	for _, cart := range shopper.Carts {
		writes.Queue(`DELETE FROM order_people WHERE store_id = $1 AND identifier = $2`, store, cart.Identifier())
	}
	for _, address := range slices.Concat(shopper.People, shopper.Shared) {
		writes.Queue(`
			DELETE FROM customer_addresses WHERE store_id = $1 AND address = $2 AND (customer_id = $3 OR customer_identifier = ANY($4))`,
			store, address, db.Text(shopper.Customer), sliceutil.Strings(shopper.People))
	}
}
