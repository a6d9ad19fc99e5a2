package consent

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// Prune deletes a store's old reports of spam. The ledger itself is never pruned.
func Prune(ctx context.Context, p db.Pruner, before shop.Cutoffs) error {
	return p.DeleteWhere(ctx, "complaints", `at < $2`, before.Carts)
}

// stripSQL deletes a batch of grants, and gives the batch's other records the blank $2 for their address
// and evidence. Setting kept_at puts them out of the reach of any undo. It returns the size of the batch.
const stripSQL = `
	WITH batch AS (
		SELECT ctid place, status FROM consents WHERE store_id = $1 AND length(sealed_address) > length($2::bytea) LIMIT $3
	), dropped AS (
		DELETE FROM consents WHERE ctid = ANY(ARRAY(SELECT place FROM batch WHERE status = 'granted'))
	), stripped AS (
		UPDATE consents SET sealed_address = $2, sealed_evidence = $2, kept_at = last_at
		WHERE ctid = ANY(ARRAY(SELECT place FROM batch WHERE status <> 'granted'))
	)
	SELECT count(*) FROM batch`

// Purge deletes all of a store's ledger but its refusals, bounces and erasures. Those stay,
// without addresses or evidence, since they must still apply if the store is installed again.
func (l *Ledger) Purge(ctx context.Context, p db.Pruner) error {
	err := p.Repeat(ctx, func(tx pgx.Tx) (int64, error) {
		return db.One(ctx, tx, pgx.RowTo[int64], stripSQL, p.Store, l.config.Sealer.Seal(p.Store, nil), db.RowsPerBatch)
	})
	if err != nil {
		return err
	}
	return p.DeleteAll(ctx, "attestations", "complaints", "import_listings", "imports")
}
