package db_test

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/testrig"
	"github.com/awda/awda/shop"
)

type work = func(pgx.Tx, shop.StoreID) error

// sharing has a table of notes, each with the transaction that wrote it.
type sharing struct {
	*testrig.Rig
	sharer *db.Sharer
}

func newSharing(t *testing.T) sharing {
	t.Parallel()
	r := sharing{Rig: testrig.New(t)}
	r.Exec(`CREATE TABLE notes (store_id text, note text, tx xid8 DEFAULT pg_current_xact_id(), PRIMARY KEY (store_id, note))`)
	r.sharer = db.NewSharer(r.Pool, r.Logger, 100)
	return r
}

// together runs some stores' work as if it had all arrived while another transaction ran, and returns each one's error.
func (r sharing) together(fn work, stores ...shop.StoreID) []error {
	var running sync.WaitGroup
	failures, release := make([]error, len(stores)), r.sharer.Hold()
	for i, store := range stores {
		running.Go(func() {
			failures[i] = r.sharer.Tx(r.Context(), store, 1, func(tx pgx.Tx) error { return fn(tx, store) })
		})
	}
	for r.sharer.Waiting() < len(stores) {
		time.Sleep(time.Millisecond)
	}
	release()
	running.Wait()
	return failures
}

func (r sharing) write(tx pgx.Tx, store shop.StoreID, notes ...string) (int64, error) {
	tag, err := tx.Exec(r.Context(), `INSERT INTO notes SELECT * FROM unnest($1::text[], $2::text[]) ON CONFLICT DO NOTHING`,
		db.ColumnOfStore(store, notes), notes)
	return tag.RowsAffected(), err
}

func (r sharing) texts(query string) []string {
	texts, err := db.Collect(r.Context(), r.Pool, pgx.RowTo[string], query)
	assert.NoError(r, err)
	return texts
}

func TestStoresShareATransactionAndSeeOnlyTheirOwnRows(t *testing.T) {
	r := newSharing(t)
	notes := map[shop.StoreID][]string{"a": {"", `"q", {x}`, "NULL", `back\slash`, "سلة"}, "b": {}, "c": {"$1", "one"}, "d": {}}
	type seen struct {
		Written, Selected int64
		Notes, Wanted     []string
		At                time.Time
		Missing           error
		Committed         bool
	}
	got := map[shop.StoreID]*seen{"a": {}, "b": {}, "c": {}, "d": {}}
	failures := r.together(func(tx pgx.Tx, store shop.StoreID) (err error) {
		own, ctx := got[store], r.Context()
		db.AfterCommit(tx, func() { own.Committed = true })
		if store == "c" { // a statement that the others lack
			_, err = tx.Exec(ctx, `SELECT 1`)
		}
		var (
			reads                  pgx.Batch
			writeErr, readErr, bad error
		)
		own.Written, writeErr = r.write(tx, store, notes[store]...)
		own.Notes, readErr = db.Collect(ctx, tx, pgx.RowTo[string], `SELECT note FROM notes WHERE store_id = $1 ORDER BY note COLLATE "C"`, store)
		tag, bad := tx.Exec(ctx, `SELECT FROM notes WHERE store_id = $1 LIMIT $2 FOR UPDATE`, store, 3)
		own.Selected = tag.RowsAffected()
		own.Missing = tx.QueryRow(ctx, `SELECT note FROM notes WHERE store_id = $1 AND note = 'one'`, store).Scan(new(string))
		db.Queue(&reads, &own.Wanted, pgx.RowTo[string],
			db.ForEach("$2", `SELECT note FROM notes WHERE store_id = $1 AND note = wanted`), store, append([]string{"one"}, notes["a"]...))
		reads.Queue(`SELECT $1::timestamptz`, r.Now().Add(time.Microsecond)).
			QueryRow(func(row pgx.Row) error { return row.Scan(db.ScanTime(&own.At)) })
		return errors.Join(err, writeErr, readErr, bad, tx.SendBatch(ctx, &reads).Close())
	}, "d", "c", "b", "a")
	assert.NoError(t, errors.Join(failures...))

	for store, own := range got {
		assert.Equal(t, "whether a row was missing", errors.Is(own.Missing, pgx.ErrNoRows), store != "c")
		own.Missing = nil
		count, wanted := int64(len(notes[store])), slices.DeleteFunc(slices.Clone(notes[store]), func(note string) bool { return note == "$1" })
		assert.Equal(t, string(store), *own, seen{count, min(count, 3), notes[store], wanted, r.Now().Add(time.Microsecond).UTC(), nil, true})
	}
	assert.Equal(t, "transactions that wrote", len(r.texts(`SELECT DISTINCT tx::text FROM notes`)), 1)
}

func TestOneStoresFaultIsNoOthers(t *testing.T) {
	for name, fault := range map[string]func(sharing, pgx.Tx) error{
		"its own error":   func(sharing, pgx.Tx) error { return errors.New("refused") },
		"a bad statement": func(r sharing, tx pgx.Tx) error { _, err := tx.Exec(r.Context(), `SELECT 1 / 0`); return err },
		"a panic":         func(sharing, pgx.Tx) error { panic("broken") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newSharing(t)
			committed := map[shop.StoreID]*int{"a": new(0), "b": new(0), "c": new(0)}
			failures := r.together(func(tx pgx.Tx, store shop.StoreID) error {
				db.AfterCommit(tx, func() { *committed[store]++ })
				if _, err := r.write(tx, store, "note"); err != nil || store != "b" {
					return err
				}
				return fault(r, tx)
			}, "a", "b", "c")
			assert.Equal(t, "which failed", []bool{failures[0] != nil, failures[1] != nil, failures[2] != nil}, []bool{false, true, false})
			assert.Equal(t, "hooks run", []int{*committed["a"], *committed["b"], *committed["c"]}, []int{1, 0, 1})
			assert.Equal(t, "stores that wrote", r.texts(`SELECT store_id FROM notes ORDER BY 1`), []string{"a", "c"})
		})
	}
}

func TestOneStoresLockHoldsNoOther(t *testing.T) {
	r := newSharing(t)
	holder, err := r.Pool.Begin(r.Context())
	assert.NoError(t, err)
	assert.NoError(t, db.LockStore(r.Context(), holder, "a", "notes"))
	failures := r.together(func(tx pgx.Tx, store shop.StoreID) error {
		if err := db.LockStore(r.Context(), tx, store, "notes"); err != nil {
			return err
		}
		if store == "b" { // so a can go on only after b has committed
			db.AfterCommit(tx, func() { assert.NoError(t, holder.Rollback(r.Context())) })
		}
		_, err := r.write(tx, store, "note")
		return err
	}, "a", "b")
	assert.NoError(t, errors.Join(failures...))
	assert.Equal(t, "the order of their writes", r.texts(`SELECT store_id FROM notes ORDER BY tx`), []string{"b", "a"})
}

func TestOneStoreNeverSharesWithItself(t *testing.T) {
	r := newSharing(t)
	failures := r.together(func(tx pgx.Tx, store shop.StoreID) error {
		if err := db.LockStore(r.Context(), tx, store, "notes"); err != nil {
			return err
		}
		next, err := db.One(r.Context(), tx, pgx.RowTo[string], `SELECT (count(*) + 1)::text FROM notes WHERE store_id = $1`, store)
		if err == nil {
			_, err = r.write(tx, store, next)
		}
		return err
	}, "a", "a", "b", "a")
	assert.NoError(t, errors.Join(failures...))
	assert.Equal(t, "notes", r.texts(`SELECT store_id || note FROM notes ORDER BY 1`), []string{"a1", "a2", "a3", "b1"})
}

func TestSharedWriteNeverCountsARowThatItSkipped(t *testing.T) {
	r := newSharing(t)
	r.Exec(`INSERT INTO notes VALUES ('a', 'note')`)
	skipped := errors.New("skipped")
	failures := r.together(func(tx pgx.Tx, store shop.StoreID) error {
		if written, err := r.write(tx, store, "note"); err != nil || written == 1 {
			return err
		}
		return skipped
	}, "a", "b")
	assert.Equal(t, "outcomes", []bool{errors.Is(failures[0], skipped), failures[1] == nil}, []bool{true, true})
}
