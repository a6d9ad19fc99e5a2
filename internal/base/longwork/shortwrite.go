package longwork

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

const lockNotAvailable = "55P03"

// WriteShort runs a short write in a [db.Tx] on the shared pool, for rows that a long write such as an
// import may have locked. If it meets such a row, it gives its connection back and queues behind the
// long write. Callers that each waited minutes for the row would otherwise take every shared connection.
func (q *Queue) WriteShort(ctx context.Context, shared *pgxpool.Pool, store shop.StoreID, write func(pgx.Tx) error) error {
	for {
		err := db.Tx(ctx, shared, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, `SET LOCAL lock_timeout = '250ms'`); err != nil {
				return err
			}
			return write(tx)
		})
		if db.ErrorCode(err) != lockNotAvailable {
			return err
		}
		// If the store has no long write running, another short write holds the row and will soon release it, so try again.
		switch free, err := db.One(ctx, shared, pgx.RowTo[bool], `SELECT pg_try_advisory_xact_lock_shared($1)`, lockKey(store)); {
		case err != nil:
			return err
		case !free:
			return q.Write(ctx, store, write)
		}
	}
}
