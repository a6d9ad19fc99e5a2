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
		return u.forget(ctx, tx, old)
	})
	return forgotten, err
}

// Erase deletes the carts of whoever has an identifier, with all else that is kept
// under any of theirs. While they are still locked, it passes those identifiers on.
func (e *Engine) Erase(ctx context.Context, store shop.StoreID, one shop.Identifier, then func(pgx.Tx, []shop.Identifier) error) error {
	people, err := e.identifiersOf(ctx, store, one)
	if err != nil {
		return err
	}
	s := scope{people: people}
	return e.transact(ctx, store, s, func(tx pgx.Tx, u *unit) error {
		if err := u.forget(ctx, tx, slices.Collect(maps.Values(u.carts))); err != nil {
			return err
		}
		if err := deleteBy(ctx, tx, store, "identifier", db.Texts(people)); err != nil {
			return err
		}
		return then(tx, people)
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

// RecordsOf returns the whole record of each cart that Erase would delete.
func (e *Engine) RecordsOf(ctx context.Context, store shop.StoreID, one shop.Identifier) (records []Record, err error) {
	people, err := e.identifiersOf(ctx, store, one)
	if err != nil {
		return nil, err
	}
	ids, err := db.Collect(ctx, e.config.Pool, pgx.RowTo[shop.CartID],
		db.ForEach("$2", `SELECT cart_id FROM cart_people WHERE store_id = $1 AND identifier = wanted`), store, db.Texts(people))
	if err != nil {
		return nil, err
	}
	for _, id := range sortedSet(ids) {
		record, err := e.Record(ctx, store, id)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

// forget leaves the days' totals as they are.
func (u *unit) forget(ctx context.Context, tx pgx.Tx, carts []*cart) error {
	ids := db.Column(carts, func(c *cart) string { return string(c.id) })
	var writes pgx.Batch
	writes.Queue(`
		DELETE FROM cart_people p USING carts c
		WHERE c.store_id = $1 AND c.id = ANY($2) AND p.store_id = $1 AND p.identifier = ANY(c.identifiers) AND p.cart_id = c.id`, u.store.ID, ids)
	writes.Queue(`DELETE FROM carts WHERE store_id = $1 AND id = ANY($2)`, u.store.ID, ids)
	saveStateTotals(&writes, u.store.ID, db.Column(carts, func(c *cart) StateTotal { return StateTotal{c.state, c.reason, -1} }))
	if err := tx.SendBatch(ctx, &writes).Close(); err != nil {
		return err
	}
	return deleteBy(ctx, tx, u.store.ID, "cart_id", ids)
}

// deleteBy leaves out cart_people, whose key does not begin with the cart.
func deleteBy(ctx context.Context, tx pgx.Tx, store shop.StoreID, column string, values []string) error {
	tables, err := db.TablesWith(ctx, tx, column)
	if err != nil {
		return err
	}
	var writes pgx.Batch
	for _, table := range slices.DeleteFunc(tables, func(table string) bool { return table == "cart_people" }) {
		writes.Queue(`DELETE FROM `+table+` WHERE store_id = $1 AND `+column+` = ANY($2)`, store, values)
	}
	return tx.SendBatch(ctx, &writes).Close()
}
