package db_test

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// open returns a pool on a database with a table of numbers and the given defaults.
func open(t *testing.T, defaults ...string) *pgxpool.Pool {
	t.Helper()
	pool := pgtest.Open(t, pgtest.Empty(t))
	exec(t, pool, `CREATE TABLE numbers (n integer)`)
	for _, setting := range defaults {
		exec(t, pool, fmt.Sprintf(`ALTER DATABASE %s SET %s`, pool.Config().ConnConfig.Database, setting))
	}
	pool.Reset()
	return pool
}

func exec(t *testing.T, q db.Querier, sql string) {
	t.Helper()
	if _, err := q.Exec(t.Context(), sql); err != nil {
		t.Fatal(err)
	}
}

func count(t *testing.T, q db.Querier) int {
	t.Helper()
	n, err := db.One(t.Context(), q, pgx.RowTo[int], `SELECT count(*) FROM numbers`)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestLostDatabaseIsUnavailable(t *testing.T) {
	pool := open(t)
	address := pool.Config().ConnString()
	errs := map[string]error{}
	errs["commit"] = db.Tx(t.Context(), pool, func(tx pgx.Tx) error {
		pgtest.Admit(t, address, false)
		_, errs["cut"] = tx.Exec(t.Context(), `SELECT 1`)
		_, errs["after the cut"] = tx.Exec(t.Context(), `SELECT 1`)
		return nil
	})
	errs["closed"] = db.Writable(t.Context(), pool)
	_, errs["open"] = db.Open(t.Context(), address, "awda")
	for name, err := range errs {
		if !db.Unavailable(err) {
			t.Errorf("%s: %v does not count as unavailable", name, err)
		}
	}
	pgtest.Admit(t, address, true)
	if err := db.Writable(t.Context(), pool); err != nil {
		t.Errorf("after the outage: %v", err)
	}
}

func TestReadOnlyDatabaseIsUnavailable(t *testing.T) {
	pool := open(t, "default_transaction_read_only = on")
	if _, err := pool.Exec(t.Context(), `INSERT INTO numbers VALUES (1)`); !db.Unavailable(err) {
		t.Errorf("%v does not count as unavailable", err)
	}
	if db.Writable(t.Context(), pool) == nil {
		t.Error("it counts as writable")
	}
}

func TestMistakesAreNotUnavailability(t *testing.T) {
	pool := open(t)
	_, syntax := pool.Exec(t.Context(), `SELEC`)
	_, division := pool.Exec(t.Context(), `SELECT 1 / 0`)
	link := &url.Error{Op: "parse", Err: errors.New("missing protocol scheme")} // it has the methods of a net.Error
	for _, err := range []error{syntax, division, link, db.ErrRetry} {
		if err == nil || db.Unavailable(err) {
			t.Errorf("%v is not told from an outage", err)
		}
	}
}

func TestNoRowIsNotFound(t *testing.T) {
	pool := open(t)
	if _, err := db.One(t.Context(), pool, pgx.RowTo[int], `SELECT n FROM numbers`); !errors.Is(err, shop.ErrNotFound) {
		t.Errorf("One returned %v", err)
	}
	if err := db.Found(pool.Exec(t.Context(), `DELETE FROM numbers`)); !errors.Is(err, shop.ErrNotFound) {
		t.Errorf("Found returned %v", err)
	}
}

func TestZeroTimeTravelsAsNull(t *testing.T) {
	pool := open(t)
	for _, want := range []time.Time{{}, time.Date(2026, 3, 1, 9, 0, 0, 0, time.FixedZone("Riyadh", 3*3600))} {
		got, null := time.Now(), false
		err := pool.QueryRow(t.Context(), `SELECT $1::timestamptz, $1 IS NULL`, db.Time(want)).Scan(db.ScanTime(&got), &null)
		if err != nil || !got.Equal(want) || got.Location() != time.UTC || null != want.IsZero() {
			t.Errorf("%v came back as %v (null: %t, error: %v)", want, got, null, err)
		}
	}
}

func TestLockKeyKeepsItsPartsApart(t *testing.T) {
	if db.LockKey("ab", "c") == db.LockKey("a", "bc") {
		t.Error("two names share a lock")
	}
}

func TestPoolIsBusyWhileHalfOfItIsInUse(t *testing.T) {
	pool := open(t)
	busy := db.Busy(pool)
	for range pool.Config().MaxConns / 2 {
		if busy() {
			t.Fatalf("the pool is busy with %d connections in use", pool.Stat().AcquiredConns())
		}
		conn, err := pool.Acquire(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(conn.Release)
	}
	if !busy() {
		t.Error("the pool is not busy with half of it in use")
	}
}
