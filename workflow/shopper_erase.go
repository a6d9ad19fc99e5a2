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

// Erase deletes a shopper's carts, with all that is kept under their ids, and the shopper's orders. It
// takes the shopper's identifiers off everyone else's records. The transaction must be one of db.Tx.
// It keeps the shopper's locks until it ends, so the caller can erase the rest of their data in it.
func (e *Engine) Erase(ctx context.Context, tx pgx.Tx, store shop.StoreID, query ShopperQuery) (shop.ErasedShopper, error) {
	shopper, err := e.FindShopper(ctx, tx, store, query)
	if err != nil {
		return shop.ErasedShopper{}, err
	}
	s := scope{carts: shopper.Carts, people: slices.Concat(shopper.People, shopper.Shared)}
	var (
		erased shop.ErasedShopper
		theirs []*cart
	)
	err = e.withUnit(ctx, tx, store, s, func(u *unit) error {
		locked, err := e.FindShopper(ctx, tx, store, query)
		if err != nil {
			return err
		}
		if len(sliceutil.Without(locked.People, shopper.People))+len(sliceutil.Without(locked.Carts, shopper.Carts)) > 0 {
			return db.ErrRetry // the shopper gained something while we waited for the locks
		}
		shopper, theirs = locked, sliceutil.Map(locked.Carts, func(id shop.CartID) *cart { return u.carts[id] })
		u.detach(locked.People, theirs)
		erased.EventNames, err = e.EventNames(ctx, tx, store, locked)
		return err
	})
	if err != nil {
		return shop.ErasedShopper{}, err
	}
	erased.Customer, erased.IsCustomer, erased.People, erased.Carts = shopper.Customer, shopper.IsCustomer, shopper.People, shopper.Carts
	for _, c := range theirs {
		if usedStep(c).Position > 0 {
			erased.Reminded = append(erased.Reminded, c.id)
		}
	}
	var writes pgx.Batch
	deleteShopper(&writes, store, shopper)
	e.config.deleteCarts(&writes, store, theirs)
	return erased, tx.SendBatch(ctx, &writes).Close()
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
	db.QueueDeletes(writes, store, "order_id", shopper.Orders, "order_people")
	db.QueueDeletes(writes, store, "id", shopper.Orders, "orders")
	db.QueueDeletes(writes, store, "identifier", sliceutil.Map(shopper.Carts, shop.CartID.Identifier), "order_people")
	db.QueueDeletes(writes, store, "identifier", shopper.People,
		"arms", "cart_people", "customer_aliases", "customers", "messaged_addresses", "order_people", "recipient_ids", "recipient_stops")
	for _, address := range slices.Concat(shopper.People, shopper.Shared) {
		writes.Queue(`
			DELETE FROM customer_addresses WHERE store_id = $1 AND address = $2 AND (customer_id = $3 OR customer_identifier = ANY($4))`,
			store, address, db.Text(shopper.Customer), sliceutil.Strings(shopper.People))
	}
}

// deleteCarts adds to a batch the statements that delete saved carts, with all that
// is kept under their ids.
func (config *Config) deleteCarts(writes *pgx.Batch, store shop.StoreID, carts []*cart) {
	for _, c := range carts {
		deletePeople(writes, store, c.id, c.people)
	}
	ids := sliceutil.Map(carts, func(c *cart) shop.CartID { return c.id })
	db.QueueDeletes(writes, store, "id", ids, "carts")
	saveStateTotals(writes, store, sliceutil.Map(carts, func(c *cart) stateChange { return stateChange{c.id.Kind(), c.state, c.reason, -1} }))
	config.deleteContents(writes, store, ids)
	db.QueueDeletes(writes, store, "cart_id", ids, "coupons")
	config.Outbox.DeleteMessages(writes, store, ids)
}

// emptyCarts adds to a batch the statements that delete what the database held of carts before
// they were emptied. Their messages and coupons stay, so that neither is made a second time.
func (config *Config) emptyCarts(writes *pgx.Batch, store shop.StoreID, carts []*cart) {
	var saved []shop.CartID
	for _, c := range carts {
		if c.stored.state != "" {
			saved = append(saved, c.id)
		}
	}
	config.deleteContents(writes, store, saved)
	config.Outbox.EraseContents(writes, store, saved)
}

func (config *Config) deleteContents(writes *pgx.Batch, store shop.StoreID, carts []shop.CartID) {
	db.QueueDeletes(writes, store, "cart_id", carts, "cart_history", "past_activity", "entries")
	for _, erase := range config.CartErasers {
		erase(writes, store, carts)
	}
}
