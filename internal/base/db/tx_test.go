package db_test

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
)

func TestTxKeepsOnlyTheRunThatCommits(t *testing.T) {
	for name, test := range map[string]struct {
		end               func(tx pgx.Tx, run int) error
		wantErr           string
		wantRuns, commits int
	}{
		"success":         {func(pgx.Tx, int) error { return nil }, "", 1, 1},
		"error":           {func(pgx.Tx, int) error { return errors.New("refused") }, "refused", 1, 0},
		"panic":           {func(pgx.Tx, int) error { panic("odd row") }, "odd row", 1, 0},
		"endless retries": {func(pgx.Tx, int) error { return db.ErrRetry }, db.ErrRetry.Error(), 5, 0},
		"one retry":       {func(_ pgx.Tx, run int) error { return map[int]error{1: db.ErrRetry}[run] }, "", 2, 1},
		"failed commit": {func(tx pgx.Tx, _ int) error {
			_, _ = tx.Exec(t.Context(), `SELECT 1 / 0`)
			return nil
		}, "rollback", 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			pool := open(t)
			var runs, hooks, seenByHook int
			err := db.Tx(t.Context(), pool, func(tx pgx.Tx) error {
				runs++
				exec(t, tx, `INSERT INTO numbers VALUES (1)`)
				db.AfterCommit(tx, func() { hooks, seenByHook = hooks+1, count(t, pool) })
				return test.end(tx, runs)
			})
			if (err == nil) != (test.wantErr == "") || err != nil && !strings.Contains(err.Error(), test.wantErr) {
				t.Errorf("the error is %v, want %q", err, test.wantErr)
			}
			if runs != test.wantRuns {
				t.Errorf("%d runs, want %d", runs, test.wantRuns)
			}
			if rows := count(t, pool); rows != test.commits || hooks != test.commits || seenByHook != test.commits {
				t.Errorf("%d rows, and %d hooks that saw %d, want %d of each", rows, hooks, seenByHook, test.commits)
			}
			if held := pool.Stat().AcquiredConns(); held != 0 {
				t.Errorf("%d connections are still held", held)
			}
		})
	}
}

func TestTxRunsAgainAfterADeadlock(t *testing.T) {
	pool := open(t, "deadlock_timeout = '20ms'")
	var (
		runs            atomic.Int64
		holding, ending sync.WaitGroup
	)
	holding.Add(2)
	for _, locks := range [][2]int{{1, 2}, {2, 1}} {
		meet := sync.OnceFunc(func() { holding.Done(); holding.Wait() })
		ending.Go(func() {
			err := db.Tx(t.Context(), pool, func(tx pgx.Tx) error {
				runs.Add(1)
				for _, lock := range locks {
					if _, err := tx.Exec(t.Context(), `SELECT pg_advisory_xact_lock($1)`, lock); err != nil {
						return err
					}
					meet()
				}
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	ending.Wait()
	if runs.Load() < 3 {
		t.Errorf("%d runs, so there was no deadlock", runs.Load())
	}
}

func TestTxSeesLaterCommitsWhateverTheDefault(t *testing.T) {
	pool := open(t, "default_transaction_isolation = 'serializable'")
	err := db.Tx(t.Context(), pool, func(tx pgx.Tx) error {
		before := count(t, tx)
		exec(t, pool, `INSERT INTO numbers VALUES (1)`)
		if count(t, tx) == before {
			t.Error("the transaction missed a commit")
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestSnapshotNeitherChangesNorWrites(t *testing.T) {
	pool := open(t)
	err := db.Snapshot(t.Context(), pool, func(tx pgx.Tx) error {
		before := count(t, tx)
		exec(t, pool, `INSERT INTO numbers VALUES (1)`)
		if count(t, tx) != before {
			t.Error("the snapshot changed")
		}
		_, err := tx.Exec(t.Context(), `INSERT INTO numbers VALUES (2)`)
		return err
	})
	if err == nil {
		t.Error("the snapshot wrote")
	}
}
