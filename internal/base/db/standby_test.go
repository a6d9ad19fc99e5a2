package db_test

import (
	"context"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
)

func TestNoCommitSucceedsWithoutTheStandby(t *testing.T) {
	ctx, pair := t.Context(), pgtest.NewPair(t)
	pools, err := db.Open(ctx, pair.URL, "awda")
	assert.NoError(t, err)
	defer pools.Close()
	pool := pools.Shared
	exec(t, pool, `CREATE TABLE numbers AS SELECT 1 AS n`)
	assert.NoError(t, db.Writable(ctx, pool))

	pair.CutOffStandby()
	const insert = `INSERT INTO numbers VALUES ($1) RETURNING n`
	errs := map[string]error{}
	_, errs["Exec"] = pool.Exec(ctx, insert, 2)
	_, errs["Collect"] = db.Collect(ctx, pool, pgx.RowTo[int], insert, 3)
	errs["QueryRow"] = pool.QueryRow(ctx, insert, 4).Scan(nil)
	var statements pgx.Batch
	statements.Queue(insert, 5)
	errs["SendBatch"] = pool.SendBatch(ctx, &statements).Close()
	errs["Tx"] = db.Tx(ctx, pool, func(tx pgx.Tx) error { return db.Found(tx.Exec(ctx, insert, 6)) })
	errs["AwaitStandby"] = db.Tx(ctx, pool, func(tx pgx.Tx) error { return db.AwaitStandby(ctx, tx) })
	errs["Writable"] = db.Writable(ctx, pool)
	for name, err := range errs {
		if !db.Unavailable(err) {
			t.Errorf("%s: %v does not count as unavailable", name, err)
		}
	}
	assert.Eventually(t, "the primary to show every row", func() bool { return count(t, pool) == 6 })

	pair.FailOver()
	assert.Eventually(t, "the pool to find the new primary", func() bool { return db.Writable(ctx, pool) == nil })
	assert.Equal(t, "rows after the failover", count(t, pool), 1)
}

// lostConn is a connection whose server can be lost without a word: what is written from then on goes nowhere.
type lostConn struct {
	net.Conn
	lost *atomic.Bool
}

func (c lostConn) Write(data []byte) (int, error) {
	if c.lost.Load() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}

func TestIdleConnectionToALostMachineIsReplaced(t *testing.T) {
	config := pgtest.Open(t, pgtest.Empty(t)+"&connect_timeout=2").Config()
	var (
		lost  atomic.Bool
		first net.Conn
	)
	dial := config.ConnConfig.DialFunc
	config.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err == nil && first == nil {
			first, conn = conn, lostConn{conn, &lost}
		}
		return conn, err
	}
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return true } // as if each had been idle for a while
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	assert.NoError(t, err)
	defer pool.Close()
	exec(t, pool, `SELECT 1`)
	defer first.Close()

	lost.Store(true)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	assert.NoError(t, db.Writable(ctx, pool))
}
