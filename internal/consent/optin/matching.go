package optin

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// UnmatchedPost is a yes whose cart and customer the store has not shown. Anyone may have posted it.
type UnmatchedPost struct {
	Cart     shop.CartID
	Customer shop.Identifier
	At       time.Time
}

// UnmatchedPosts returns a store's unmatched posts since a time, oldest first.
func (s *Service) UnmatchedPosts(ctx context.Context, store shop.StoreID, since time.Time) ([]UnmatchedPost, error) {
	return db.Collect(ctx, s.config.Pool, pgx.RowToStructByPos[UnmatchedPost], `
		SELECT cart_id, identifier, posted_at FROM opt_ins
		WHERE store_id = $1 AND sealed_addresses IS NULL AND posted_at >= $2 ORDER BY posted_at`, store, since)
}

// QueueAnswered adds a query to a batch. Once that is closed, the map has those of some customers who have an unmatched post.
func (*Service) QueueAnswered(reads *pgx.Batch, store shop.StoreID, customers []shop.Identifier) map[shop.Identifier]bool {
	answered := map[shop.Identifier]bool{}
	var customer shop.Identifier
	query := reads.Queue(db.ForEach("$2", `
		SELECT identifier FROM opt_ins WHERE store_id = $1 AND identifier = wanted AND posted_at IS NOT NULL LIMIT 1`),
		store, sliceutil.Strings(customers))
	db.EachRow(query, []any{&customer}, func() error {
		answered[customer] = true
		return nil
	})
	return answered
}

// noteMatchSQL is for every match, even one whose shopper had all the grants already and so is not counted as confirmed.
const noteMatchSQL = `
	INSERT INTO opt_in_matches (store_id, last_at) VALUES ($1, $2) ON CONFLICT (store_id) DO UPDATE SET last_at = excluded.last_at`

// LastMatch returns when a post last matched a cart that the store showed, or zero if none has.
func (s *Service) LastMatch(ctx context.Context, store shop.StoreID) (at time.Time, err error) {
	err = s.config.Pool.QueryRow(ctx, `SELECT max(last_at) FROM opt_in_matches WHERE store_id = $1`, store).Scan(db.ScanTime(&at))
	return at, err
}
