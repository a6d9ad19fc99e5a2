package db

import (
	"context"
	"iter"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/awda/awda/shop"
)

// member is one store's part in a shared transaction, and the pgx.Tx that its function is given. The function runs as a
// coroutine. Whenever it asks the database it is suspended, until every member has asked and the answers have come.
type member struct {
	pgx.Tx // nil: a method that cannot be shared panics, which makes the members run alone

	store shop.StoreID
	size  int
	fn    func(pgx.Tx) error
	alone func() error
	done  chan error

	shared pgx.Tx
	ask    func(*pgx.Batch) bool // suspends the function; false if the transaction has failed
	next   func() (*pgx.Batch, bool)
	asking *pgx.Batch // what it waits for, or nil once it has returned
	err    error      // that it returned
}

// runMembers runs the members' functions side by side, with one round trip for each time that they have all asked.
func runMembers(ctx context.Context, tx pgx.Tx, members []*member) error {
	for _, m := range members {
		next, stop := iter.Pull(func(ask func(*pgx.Batch) bool) {
			m.ask = ask
			m.err = m.fn(m)
		})
		defer stop()
		m.shared, m.next = tx, next
		m.resume()
	}
	for {
		asked := make([]*pgx.Batch, len(members))
		var statements [][]*pgx.QueuedQuery
		for i, m := range members {
			if m.err != nil {
				return m.err
			}
			if asked[i] = m.asking; m.asking != nil {
				statements = append(statements, m.asking.QueuedQueries)
			}
		}
		if statements == nil {
			return nil
		}
		if err := tx.SendBatch(ctx, merge(statements)).Close(); err != nil {
			return err
		}
		for i, m := range members {
			if m.asking != nil && m.asking == asked[i] { // otherwise Query has resumed it already
				m.resume()
			}
		}
	}
}

func (m *member) resume() { m.asking, _ = m.next() }

// SendBatch implements pgx.Tx. By the time it returns, the batch's callbacks have run.
func (m *member) SendBatch(_ context.Context, batch *pgx.Batch) pgx.BatchResults {
	if batch.Len() > 0 && !m.ask(batch) {
		return results{err: errRunAlone}
	}
	return results{}
}

// Exec implements pgx.Tx.
func (m *member) Exec(ctx context.Context, sql string, args ...any) (tag pgconn.CommandTag, err error) {
	var batch pgx.Batch
	batch.Queue(sql, args...).Exec(func(got pgconn.CommandTag) error {
		tag = got
		return nil
	})
	err = m.SendBatch(ctx, &batch).Close()
	return tag, err
}

// Query implements pgx.Tx. The member is resumed while its rows are open, so that they need no copy.
func (m *member) Query(ctx context.Context, sql string, args ...any) (rows pgx.Rows, err error) {
	var batch pgx.Batch
	batch.Queue(sql, args...).Query(func(got pgx.Rows) error {
		rows = got
		m.resume()
		return nil
	})
	err = m.SendBatch(ctx, &batch).Close()
	return rows, err
}

// QueryRow implements pgx.Tx.
func (m *member) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	rows, err := m.Query(ctx, sql, args...) //nolint:sqlclosecheck // Scan closes them
	return results{rows: rows, err: err}
}

// results is the answer to one statement, as a pgx.BatchResults and as a pgx.Row.
type results struct {
	rows     pgx.Rows // of a query
	affected int      // by a write
	err      error
}

func (r results) Query() (pgx.Rows, error) { return r.rows, r.err }
func (r results) QueryRow() pgx.Row        { return r }
func (r results) Close() error             { return r.err }
func (results) Tx() pgx.Tx                 { return nil }

func (r results) Exec() (pgconn.CommandTag, error) {
	for r.rows != nil && r.rows.Next() {
		r.affected++
	}
	return pgconn.NewCommandTag(strconv.Itoa(r.affected)), r.err
}

func (r results) Scan(targets ...any) error {
	if r.err != nil {
		return r.err
	}
	_, err := pgx.CollectOneRow(r.rows, func(row pgx.CollectableRow) (struct{}, error) { return struct{}{}, row.Scan(targets...) })
	return err
}
