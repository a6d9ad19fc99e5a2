package outbox

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// PruneContents clears the text and address of a batch of the messages from before a time, and
// returns how many it cleared. It leaves the messages of the carts in keep.
func (*Outbox) PruneContents(ctx context.Context, tx pgx.Tx, store shop.StoreID, before time.Time, keep []shop.CartID) (int64, error) {
	tag, err := tx.Exec(ctx, `
		UPDATE outbox SET sealed_content = NULL WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM outbox
			WHERE store_id = $1 AND created_at < $2 AND coalesce(permitted_at < $2, true) AND sealed_content IS NOT NULL
				AND cart_id NOT IN (SELECT unnest($3::text[]))
			LIMIT $4 FOR UPDATE SKIP LOCKED))`, store, before, sliceutil.Strings(keep), db.RowsPerBatch)
	return tag.RowsAffected(), err
}

// EraseContents adds to a batch the statements that clear the text and address of some carts' messages.
// The messages stay, so that their steps are not sent again.
func (*Outbox) EraseContents(writes *pgx.Batch, store shop.StoreID, carts []shop.CartID) {
	for _, cart := range carts {
		writes.Queue(`UPDATE outbox SET sealed_content = NULL WHERE store_id = $1 AND cart_id = $2`, store, cart)
	}
}

// DeleteMessages adds to a batch the statements that delete some carts' messages. The same batch must delete the carts.
func (*Outbox) DeleteMessages(writes *pgx.Batch, store shop.StoreID, carts []shop.CartID) {
	db.QueueDeletes(writes, store, "cart_id", carts, "outbox")
}

// Purge deletes a store's messages. Its carts must be gone already, or their steps could be sent again.
func Purge(ctx context.Context, p db.Pruner) error {
	return p.DeleteAll(ctx, "chat_outbox", "outbox", "paces")
}

// PruneChats clears the text and address of a store's old chat messages.
func PruneChats(ctx context.Context, p db.Pruner, before shop.Cutoffs) error {
	return p.Repeat(ctx, func(tx pgx.Tx) (int64, error) {
		tag, err := tx.Exec(ctx, `
			UPDATE chat_outbox SET sealed_content = NULL WHERE ctid = ANY(ARRAY(
				SELECT ctid FROM chat_outbox WHERE store_id = $1 AND created_at < $2 AND sealed_content IS NOT NULL AND due_at IS NULL
				LIMIT $3 FOR UPDATE SKIP LOCKED))`, p.Store, before.Events, db.RowsPerBatch)
		return tag.RowsAffected(), err
	})
}

// EraseChats adds to a batch the statements that delete the chat messages about some carts.
func EraseChats(writes *pgx.Batch, store shop.StoreID, carts []shop.CartID) {
	db.QueueDeletes(writes, store, "cart_id", carts, "chat_outbox")
}
