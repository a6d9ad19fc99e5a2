package optin

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// AnswerEntry is a cart in which the storefront could ask the shopper for consent, as their export shows it.
type AnswerEntry struct {
	Cart     shop.CartID `json:"cart"`
	AgreedAt *time.Time  `json:"agreed_at,omitempty"`
}

// Export returns some people's opt-ins that have not become grants.
func Export(ctx context.Context, tx pgx.Tx, store shop.StoreID, people []shop.Identifier) ([]AnswerEntry, error) {
	each := db.ForEach("$2", `SELECT cart_id, posted_at FROM opt_ins WHERE store_id = $1 AND identifier = wanted`)
	return db.Collect(ctx, tx, pgx.RowToStructByPos[AnswerEntry],
		`SELECT DISTINCT * FROM (`+each+`) t ORDER BY 1`, store, sliceutil.Strings(people))
}

// Erase deletes a shopper's opt-ins, also those for carts that the store has not shown.
func Erase(ctx context.Context, tx pgx.Tx, store shop.StoreID, shopper shop.ErasedShopper) error {
	var writes pgx.Batch
	db.QueueDeletes(&writes, store, "identifier", shopper.People, "opt_ins")
	return tx.SendBatch(ctx, &writes).Close()
}

// EraseCarts adds to a batch the statements that delete some carts' opt-ins.
func EraseCarts(writes *pgx.Batch, store shop.StoreID, carts []shop.CartID) {
	db.QueueDeletes(writes, store, "cart_id", carts, "opt_ins")
}

// Purge deletes a store's opt-ins, its questions and their totals.
func Purge(ctx context.Context, p db.Pruner) error {
	return p.DeleteAll(ctx, "opt_ins", "opt_in_matches", "prompt_totals", "prompts")
}
