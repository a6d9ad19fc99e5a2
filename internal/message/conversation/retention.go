package conversation

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
)

// ExportEntry is a message of a conversation, as a shopper's export shows it.
type ExportEntry struct {
	At   time.Time `json:"at"`
	From Side      `json:"from" enum:"shopper,phone,team"`
	Kind Kind      `json:"kind"`
	Text string    `json:"text,omitempty" doc:"As long as it is kept."`
}

// Export returns all that was written in the conversations about a cart, oldest first.
func (s Service) Export(ctx context.Context, store shop.StoreID, cart shop.CartID) ([]ExportEntry, error) {
	return db.Collect(ctx, s.Pool, func(from pgx.CollectableRow) (ExportEntry, error) {
		var e storedEntry
		if err := from.Scan(e.targets()...); err != nil {
			return ExportEntry{}, err
		}
		err := e.unseal(s.Sealer, store)
		return ExportEntry{At: e.At, From: e.From, Kind: e.Kind, Text: e.Text}, err
	}, `SELECT `+entryColumns+` FROM conversation_entries e WHERE store_id = $1 AND cart_id = $2 ORDER BY heard_at, number`, store, cart)
}

// Prune clears the texts that are as old as the rendered reminders that are cleared. The entries stay for the reports, until
// their cart goes.
func Prune(ctx context.Context, p db.Pruner, before shop.Cutoffs) error {
	return p.Repeat(ctx, func(tx pgx.Tx) (int64, error) {
		tag, err := tx.Exec(ctx, `
			UPDATE conversation_entries SET sealed_text = NULL, sealed_media = NULL WHERE ctid = ANY(ARRAY(
				SELECT ctid FROM conversation_entries WHERE store_id = $1 AND heard_at < $2 AND sealed_text IS NOT NULL
				LIMIT $3 FOR UPDATE SKIP LOCKED))`, p.Store, before.Events, db.RowsPerBatch)
		return tag.RowsAffected(), err
	})
}

// EraseCarts adds to a batch the statements that delete the conversations about some carts, with their answers.
func EraseCarts(writes *pgx.Batch, store shop.StoreID, carts []shop.CartID) {
	db.QueueDeletes(writes, store, "cart_id", carts, "conversations", "conversation_entries")
	outbox.EraseChats(writes, store, carts)
}

// Purge deletes all of a store's conversations and saved replies.
func Purge(ctx context.Context, p db.Pruner) error {
	return p.DeleteAll(ctx, "conversations", "conversation_entries", "saved_replies")
}
