package season

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

const (
	isPending = `state IN ('scheduled', 'running')`
	isOpen    = `state IN ('scheduled', 'running', 'missed')`

	selectSQL = `
		SELECT id, revision, name, state, starts_at, ends_at, document, ordinary, version, author FROM seasons WHERE store_id = $1 AND `
)

func scan(row pgx.CollectableRow) (s Season, err error) {
	err = row.Scan(&s.ID, &s.Revision, &s.Name, &s.State, db.ScanTime(&s.StartsAt), db.ScanTime(&s.EndsAt),
		&s.Document, &s.Ordinary, &s.Version, &s.Author)
	return s, err
}

func query(ctx context.Context, q db.Querier, matches string, args ...any) ([]Season, error) {
	return db.Collect(ctx, q, scan, selectSQL+matches, args...)
}

func insert(ctx context.Context, tx pgx.Tx, store shop.StoreID, s Season) (ID, error) {
	return db.One(ctx, tx, pgx.RowTo[ID], `
		INSERT INTO seasons (store_id, revision, name, state, starts_at, ends_at, document, ordinary, author)
		VALUES ($1, 1, $2, $3, $4, $5, $6, $7, $8) RETURNING id`,
		store, s.Name, s.State, s.StartsAt, db.Time(s.EndsAt), s.Document, s.Ordinary, s.Author)
}

// update leaves the season without a due time, which saveDueTimes gives back to those that are still open.
func update(ctx context.Context, tx pgx.Tx, store shop.StoreID, s Season) error {
	_, err := tx.Exec(ctx, `
		UPDATE seasons SET revision = revision + 1, name = $3, state = $4, starts_at = $5, ends_at = $6, document = $7, ordinary = $8,
			version = $9, author = $10, due_at = NULL
		WHERE store_id = $1 AND id = $2`,
		store, s.ID, s.Name, s.State, s.StartsAt, db.Time(s.EndsAt), s.Document, s.Ordinary, s.Version, s.Author)
	return err
}

func saveDueTimes(ctx context.Context, tx pgx.Tx, store shop.StoreID, open agenda) error {
	var writes pgx.Batch
	for _, s := range open {
		writes.Queue(`UPDATE seasons SET due_at = $3 WHERE store_id = $1 AND id = $2`, store, s.ID, db.Time(s.dueAt()))
	}
	return tx.SendBatch(ctx, &writes).Close()
}

// Purge deletes all of a store's seasons.
func Purge(ctx context.Context, p db.Pruner) error { return p.DeleteAll(ctx, "seasons") }
