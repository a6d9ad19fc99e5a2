package consent

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/workflow/shop"
)

// KeepOut records an opt-out that holds no address, for identifiers whose records were erased.
func (l *Ledger) KeepOut(ctx context.Context, tx pgx.Tx, store shop.StoreID, people []shop.Identifier, actor string) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO consents (store_id, identifier, digest, sealed_address, channel, purpose, status, sealed_source, sealed_evidence,
			dated, imported, at, last_at, actor, recorded_at)
		SELECT $1, unnest($2::text[]), 'erasure', $3, $4, $5, $6, $7, $3, false, false, $8, $8, $9, $8 ON CONFLICT DO NOTHING`,
		store, db.Texts(people), l.config.Sealer.Seal(store, nil), shop.SMS, Marketing, Revoked, l.config.Sealer.Seal(store, []byte("erasure")),
		l.config.Now(), actor)
	return err
}

// Strip takes a batch of a store's ledger down to its refusals and bounces, without their addresses
// or evidence, and out of the reach of any undo. It returns how many records it changed.
func (l *Ledger) Strip(ctx context.Context, tx pgx.Tx, store shop.StoreID, limit int) (int64, error) {
	return db.One(ctx, tx, pgx.RowTo[int64], `
		WITH batch AS (
			SELECT ctid place, status FROM consents WHERE store_id = $1 AND length(sealed_address) > length($2::bytea) LIMIT $3
		), dropped AS (
			DELETE FROM consents WHERE ctid = ANY(ARRAY(SELECT place FROM batch WHERE status = 'granted'))
		), stripped AS (
			UPDATE consents SET sealed_address = $2, sealed_evidence = $2, kept_at = last_at
			WHERE ctid = ANY(ARRAY(SELECT place FROM batch WHERE status <> 'granted'))
		)
		SELECT count(*) FROM batch`, store, l.config.Sealer.Seal(store, nil), limit)
}
