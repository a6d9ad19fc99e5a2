// Package eventlog owns the log of the events that do not belong to a cart: changes of
// consent, alerts and conversations. The feed reads it beside the carts' own history.
package eventlog

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// AppendSQL begins a statement that logs an event for each row of the SELECT that follows it. It is SQL
// and no function, so that a change and its events can be one statement, however many rows it changes.
//
// The SELECT gives the store, the event's type, when it was recorded, its subject (an address's identifier, an
// alert's id, or a conversation's id, a dot and an entry's number), its channel or NULL, and when it happened if that
// was not when it was recorded, or NULL.
const AppendSQL = `INSERT INTO event_log (store_id, type, at, subject, channel, dated) `

// Prune deletes the events that are as old as the carts that are pruned.
func Prune(ctx context.Context, p db.Pruner, before shop.Cutoffs) error {
	return p.DeleteWhere(ctx, "event_log", `at < $2`, before.Carts)
}

// Erase deletes the events about a shopper's addresses.
func Erase(ctx context.Context, tx pgx.Tx, store shop.StoreID, shopper shop.ErasedShopper) error {
	var writes pgx.Batch
	db.QueueDeletes(&writes, store, "subject", shopper.People, "event_log")
	return tx.SendBatch(ctx, &writes).Close()
}

// Purge deletes all of a store's events.
func Purge(ctx context.Context, p db.Pruner) error { return p.DeleteAll(ctx, "event_log") }
