package longwork

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

const lockNotAvailable = "55P03"

// WriteShort is [db.Tx] on the shared pool, for a short write of rows that a long one
// may have locked. If it meets such a row it goes behind the long write in the queue,
// since callers that waited minutes for the row would take every shared connection.
func (q *Queue) WriteShort(ctx context.Context, shared *pgxpool.Pool, store shop.StoreID, write func(pgx.Tx) error) error {
	for {
		err := db.Tx(ctx, shared, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, `SET LOCAL lock_timeout = '250ms'`); err != nil {
				return err
			}
			return write(tx)
		})
		if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.Code != lockNotAvailable {
			return err
		}
		// If the store has no long write, the row is another short one's and will soon be free.
		switch free, err := db.One(ctx, shared, pgx.RowTo[bool], `SELECT pg_try_advisory_xact_lock_shared($1)`, lockKey(store)); {
		case err != nil:
			return err
		case !free:
			return q.Write(ctx, store, write)
		}
	}
}
