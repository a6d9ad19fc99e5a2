package db

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrRetry asks Tx to roll back and run its function again.
var ErrRetry = errors.New("the transaction met a concurrent change")

const (
	maxRuns         = 5
	rollbackTimeout = 5 * time.Second
	deadlock        = "40P01"

	// READ COMMITTED lets each statement see what was committed while it waited for a lock, whatever the server's
	// default is. The timeout frees the locks of a process that has frozen. Scans are discouraged because every
	// statement is meant to use an index, even if its plan was cached while the table was still empty.
	begin = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '30s';
		SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off`
)

type hookedTx struct {
	pgx.Tx
	committed []func()
}

// Tx runs fn in a READ COMMITTED transaction, and again after a deadlock or
// ErrRetry. So fn must change nothing outside the transaction. A panic in fn
// is returned as an error.
func Tx(ctx context.Context, pool *pgxpool.Pool, fn func(pgx.Tx) error) error {
	for run := 1; ; run++ {
		err := runTx(ctx, pool, pgx.TxOptions{BeginQuery: begin}, fn)
		if again := errors.Is(err, ErrRetry) || ErrorCode(err) == deadlock; !again || run == maxRuns {
			return err
		}
	}
}

// Snapshot runs fn on one unchanging, read-only view of the database.
func Snapshot(ctx context.Context, pool *pgxpool.Pool, fn func(pgx.Tx) error) error {
	return runTx(ctx, pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, fn)
}

// AfterCommit runs fn once a transaction of Tx has committed, and not if it
// rolls back. For any other transaction it runs fn now.
func AfterCommit(tx pgx.Tx, fn func()) {
	switch tx := tx.(type) {
	case *hookedTx:
		tx.committed = append(tx.committed, fn)
	case *member:
		AfterCommit(tx.shared, fn)
	default:
		fn()
	}
}

func runTx(ctx context.Context, pool *pgxpool.Pool, options pgx.TxOptions, fn func(pgx.Tx) error) (err error) {
	inner, err := pool.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rollbackTimeout)
		defer cancel()
		_ = inner.Rollback(ctx) // a no-op after a commit; a failure closes the connection
	}()
	defer func() {
		// Without this, one row that causes a panic would crash each process in turn as it claimed the row.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	tx := &hookedTx{Tx: inner}
	if err := fn(tx); err != nil {
		return err
	}
	if err := tx.Commit(ctx); err != nil {
		return err
	}
	for _, hook := range tx.committed {
		hook()
	}
	return nil
}
