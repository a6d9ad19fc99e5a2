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

// Lock takes the store's lock for long writes until the transaction ends, so that a long write in
// another process cannot end up waiting for this one's rows. It does not wait for the lock. If it
// fails, return its error to [Job.Run], which tries again later and holds no connection meanwhile.
func Lock(ctx context.Context, tx pgx.Tx, store shop.StoreID) error {
	locked, err := db.One(ctx, tx, pgx.RowTo[bool], `SELECT pg_try_advisory_xact_lock($1)`, lockKey(store))
	if err == nil && !locked {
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

// Write queues a long write that is a single [Tx], and waits for it.
func (q *Queue) Write(ctx context.Context, store shop.StoreID, write func(pgx.Tx) error) error {
	return q.Run(ctx, store, Write, func(pool *pgxpool.Pool) error { return Tx(ctx, pool, store, write) })
}
