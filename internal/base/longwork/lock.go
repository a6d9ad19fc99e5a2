package longwork

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

const lockRetry = 500 * time.Millisecond

var errLocked = errors.New("another process is doing long work for the store")

func lockKey(store shop.StoreID) int64 { return db.LockKey("long work", string(store)) }

// Lock keeps a store's long writes in other processes out until the transaction
// ends, so that none of them waits for this one's rows. It never waits itself: if it
// fails, return its error to [Job.Run], which waits without a connection or a turn.
func Lock(ctx context.Context, tx pgx.Tx, store shop.StoreID) error {
	ours, err := db.One(ctx, tx, pgx.RowTo[bool], `SELECT pg_try_advisory_xact_lock($1)`, lockKey(store))
	if err == nil && !ours {
		return errLocked
	}
	return err
}

// Tx is [db.Tx] for a transaction that begins with Lock.
func Tx(ctx context.Context, pool *pgxpool.Pool, store shop.StoreID, write func(pgx.Tx) error) error {
	return db.Tx(ctx, pool, func(tx pgx.Tx) error {
		if err := Lock(ctx, tx, store); err != nil {
			return err
		}
		return write(tx)
	})
}

// Write joins the queue for a job that is one Tx.
func (q *Queue) Write(ctx context.Context, store shop.StoreID, write func(pgx.Tx) error) error {
	return q.Run(ctx, store, Write, func(pool *pgxpool.Pool) error { return Tx(ctx, pool, store, write) })
}
