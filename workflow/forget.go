package workflow

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/workflow/shop"
)

var errErased = errors.New("the cart has been erased meanwhile")

// ForgetClosed deletes a batch of the carts that were closed, and last active,
// before a time. It returns how many. One that waits for review stays.
func (e *Engine) ForgetClosed(ctx context.Context, store shop.StoreID, before time.Time) (forgotten int, err error) {
	closed := []State{Converted, Suppressed, Expired}
	ids, err := db.Collect(ctx, e.config.Pool, pgx.RowTo[shop.CartID], db.ForEach("$2", `
		SELECT id FROM carts WHERE state = wanted AND store_id = $1 AND heard_at < $3 AND greatest(changed_at, last_activity) < $3
		ORDER BY heard_at LIMIT $4`)+` LIMIT $4`, store, db.Texts(closed), before, cartsPerUnit)
	if err != nil || len(ids) == 0 {
		return 0, err
	}
	err = e.transact(ctx, store, scope{carts: ids}, func(tx pgx.Tx, u *unit) error {
		old := slices.DeleteFunc(db.Column(ids, func(id shop.CartID) *cart { return u.carts[id] }), func(c *cart) bool {
			return c == nil || !slices.Contains(closed, c.state) || !later(c.changedAt, c.lastActivity).Before(before)
		})
		forgotten = len(old)
		for _, c := range old {
			u.tieToOptOuts(c.people, c.people)
		}
		return u.forget(ctx, tx, old)
	})
	return forgotten, err
}

// Erased is whom an erasure was of.
type Erased struct {
	People    []shop.Identifier
	Customers []shop.CustomerID
	Reminded  []shop.CartID // nothing but an opt-out now keeps their steps from going out again
}

// Erase deletes the carts and orders of whoever has an identifier, with all else that is
// kept under any that those carts bore. It calls then in the same transaction.
func (e *Engine) Erase(ctx context.Context, store shop.StoreID, one shop.Identifier, then func(pgx.Tx, Erased) error) error {
	people, err := e.identifiersOf(ctx, store, one)
	if err != nil {
		return err
	}
	s := scope{people: people}
	return e.transact(ctx, store, s, func(tx pgx.Tx, u *unit) error {
		customers, err := db.Collect(ctx, tx, pgx.RowTo[shop.CustomerID], db.ForEach("$2", `
			SELECT DISTINCT customer FROM cart_reads, LATERAL (SELECT snapshot->'cart'->'person'->>'customer' AS customer) named
			WHERE store_id = $1 AND cart_id = wanted AND customer <> ''`),
			store, db.Texts(slices.Collect(maps.Keys(u.carts))))
		if err != nil {
			return err
		}
		erased := Erased{People: u.everyPerson(s), Customers: customers}
		for _, c := range u.carts {
			if usedStep(c).Position > 0 {
				erased.Reminded = append(erased.Reminded, c.id)
			}
		}
		if err := u.forget(ctx, tx, slices.Collect(maps.Values(u.carts))); err != nil {
			return err
		}
		var writes pgx.Batch
		for order := range u.orders.placedAt {
			writes.Queue(`DELETE FROM order_people WHERE store_id = $1 AND order_id = $2`, store, order)
			writes.Queue(`DELETE FROM orders WHERE store_id = $1 AND id = $2`, store, order)
		}
		if err := deleteBy(ctx, tx, &writes, store, "identifier", db.Texts(erased.People)); err != nil {
			return err
		}
		return then(tx, erased)
	})
}

// identifiersOf returns an identifier with those that its customer and its carts have.
func (e *Engine) identifiersOf(ctx context.Context, store shop.StoreID, one shop.Identifier) (people []shop.Identifier, err error) {
	s := scope{people: []shop.Identifier{one}}
	err = e.transact(ctx, store, s, func(_ pgx.Tx, u *unit) error {
		people = u.everyPerson(s)
		return nil
	})
	return people, err
}

// forget leaves the days' totals as they are.
func (u *unit) forget(ctx context.Context, tx pgx.Tx, carts []*cart) error {
	var writes pgx.Batch
	for _, c := range carts {
		for _, person := range c.people {
			writes.Queue(`DELETE FROM cart_people WHERE store_id = $1 AND identifier = $2 AND cart_id = $3`, u.store.ID, person, c.id)
		}
		writes.Queue(`DELETE FROM carts WHERE store_id = $1 AND id = $2`, u.store.ID, c.id)
	}
	saveStateTotals(&writes, u.store.ID, db.Column(carts, func(c *cart) StateTotal { return StateTotal{c.state, c.reason, -1} }))
	return deleteBy(ctx, tx, &writes, u.store.ID, "cart_id", db.Column(carts, func(c *cart) string { return string(c.id) }))
}

// deleteBy sends some writes, and after them deletes by a column from every table that
// has it but cart_people, whose key does not begin with the cart. Each value gets its
// own statement: given a list, the planner may scan all of the store's rows.
func deleteBy(ctx context.Context, tx pgx.Tx, writes *pgx.Batch, store shop.StoreID, column string, values []string) error {
	tables, err := db.TablesWith(ctx, tx, column)
	if err != nil {
		return err
	}
	for _, table := range slices.DeleteFunc(tables, func(table string) bool { return table == "cart_people" }) {
		for _, value := range values {
			writes.Queue(`DELETE FROM `+table+` WHERE store_id = $1 AND `+column+` = $2`, store, value)
		}
	}
	return tx.SendBatch(ctx, writes).Close()
}
