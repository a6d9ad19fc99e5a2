package tenant

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// ClaimPruning returns a store that was last pruned before a time, and notes that it is being
// pruned now, so that no other process takes it. It returns shop.ErrNotFound if there is none.
func (s *Stores) ClaimPruning(ctx context.Context, before time.Time) (shop.StoreID, error) {
	return db.One(ctx, s.config.Pool, pgx.RowTo[shop.StoreID], `
		UPDATE stores SET pruned_at = $1 WHERE id = (
			SELECT id FROM stores WHERE coalesce(pruned_at, first_installed_at) < $2
			ORDER BY coalesce(pruned_at, first_installed_at) LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
		RETURNING id`, s.config.Now(), before)
}

// AdvanceReportedFrom notes that a report of the days before a date may lack rows. The date never moves back.
func (s *Stores) AdvanceReportedFrom(ctx context.Context, store shop.StoreID, date time.Time) error {
	_, err := s.config.Pool.Exec(ctx, `UPDATE stores SET reported_from = greatest(reported_from, $2) WHERE id = $1`, store, date)
	return err
}

// LockUninstalled keeps a store from being installed again until the transaction ends.
// It returns shop.ErrNotFound if the store is not uninstalled.
func LockUninstalled(ctx context.Context, tx pgx.Tx, store shop.StoreID) error {
	return db.Found(tx.Exec(ctx, `SELECT FROM stores WHERE id = $1 AND connection = 'uninstalled' FOR NO KEY UPDATE`, store))
}

// Purge deletes a store's contacts, plan, draft and steps of set-up.
func Purge(ctx context.Context, p db.Pruner) error {
	return p.DeleteAll(ctx, "contacts", "plans", "policy_drafts", "ticks")
}

// DeleteStore deletes a store, with the rows that it would still need if it were installed again.
func DeleteStore(ctx context.Context, tx pgx.Tx, store shop.StoreID) error {
	var writes pgx.Batch
	writes.Queue(`DELETE FROM spent_refresh_tokens WHERE store_id = $1`, store)
	writes.Queue(`DELETE FROM store_log WHERE store_id = $1`, store)
	writes.Queue(`DELETE FROM guard_pauses WHERE store_id = $1`, store)
	writes.Queue(`DELETE FROM accounts WHERE store_id = $1`, store)
	writes.Queue(`DELETE FROM stores WHERE id = $1`, store)
	return tx.SendBatch(ctx, &writes).Close()
}
