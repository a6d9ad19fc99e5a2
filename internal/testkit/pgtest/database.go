package pgtest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/testkit/assert"
)

// maxPages is the size at which a database is replaced, since nothing vacuums away the rows that were deleted from it.
const maxPages = 1000

const (
	// schemaSQL returns a text that changes with the schema, the planner's statistics and the database's settings.
	// A row of the catalog gets a new xmin whenever it is changed, except by ANALYZE.
	schemaSQL = `
		SELECT concat_ws(' ',
			(SELECT sum(xmin::text::bigint + reltuples::bigint) FROM pg_class WHERE oid >= 16384),
			(SELECT sum(xmin::text::bigint) FROM pg_attribute WHERE attrelid >= 16384),
			(SELECT sum(xmin::text::bigint) FROM pg_constraint WHERE oid >= 16384),
			(SELECT sum(xmin::text::bigint) FROM pg_trigger),
			(SELECT sum(xmin::text::bigint) FROM pg_proc WHERE oid >= 16384),
			(SELECT sum(xmin::text::bigint) FROM pg_depend WHERE objid >= 16384),
			(SELECT sum(xmin::text::bigint) FROM pg_db_role_setting WHERE setdatabase = d.oid),
			d.xmin)
		FROM pg_database d WHERE datname = current_database()`

	pagesSQL = `
		SELECT sum(pg_relation_size(oid)) / current_setting('block_size')::int FROM pg_class WHERE oid >= 16384 AND relkind = 'r'`
)

// database is one that is lent to one test after another.
type database struct {
	name   string
	schema string // what schemaSQL returned when it was new

	mu   sync.Mutex
	conn *pgx.Conn // for checking and resetting it
	idle []idlePools
}

func newDatabase(tb testing.TB) *database {
	tb.Helper()
	ctx := tb.Context()
	d := &database{name: create(tb, template)}
	var err error
	d.conn, err = pgx.Connect(ctx, cluster.URL(d.name)+"&session_replication_role=replica") // no trigger or foreign key stops it
	assert.NoError(tb, err)
	assert.NoError(tb, d.conn.QueryRow(ctx, schemaSQL).Scan(&d.schema))
	return d
}

// takePools returns idle pools of a key if some still work, and else opens new ones.
func (d *database) takePools(ctx context.Context, key poolsKey) (db.Pools, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if key.name != "" { // Awda would take the sessions of another name for a process that still runs with another secret key
		d.closeIdle(func(p idlePools) bool { return p.name != "" && p.name != key.name })
	}
	if i := slices.IndexFunc(d.idle, func(p idlePools) bool { return p.poolsKey == key }); i >= 0 {
		pools := d.idle[i]
		d.idle = slices.Delete(d.idle, i, i+1)
		if err := pools.resetSessions(ctx); err == nil {
			return pools.Pools, nil
		}
		pools.Close()
	}
	return db.Open(ctx, key.url, key.name)
}

// keepPools puts pools first in line, so that the same few are used again and again.
func (d *database) keepPools(key poolsKey, pools db.Pools) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.idle = slices.Insert(d.idle, 0, idlePools{pools, key})
}

func (d *database) closeIdle(unwanted func(idlePools) bool) {
	d.idle = slices.DeleteFunc(d.idle, func(p idlePools) bool {
		closing := unwanted(p)
		if closing {
			p.Close()
		}
		return closing
	})
}

func (d *database) close() {
	d.closeIdle(func(idlePools) bool { return true })
	_ = d.conn.Close(context.Background()) // the test may have cut it
}

// reset makes the database as good as new, or says why it cannot.
func (d *database) reset() error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := d.endStraySessions(ctx); err != nil {
		return err
	}
	var (
		schema string
		pages  int
	)
	if err := d.conn.QueryRow(ctx, `SELECT (`+schemaSQL+`), (`+pagesSQL+`)`).Scan(&schema, &pages); err != nil {
		return err
	}
	if schema != d.schema || pages > maxPages {
		return errors.New("the database has changed, or has grown large")
	}
	var statements pgx.Batch
	for _, statement := range restoring {
		statements.Queue(statement)
	}
	return d.conn.SendBatch(ctx, &statements).Close()
}

// endStraySessions ends every session but the idle ones of the kept pools, so that nothing of the last test can still write.
func (d *database) endStraySessions(ctx context.Context) error {
	kept := []uint32{d.conn.PgConn().PID()}
	for _, pools := range d.idle {
		conns, err := pools.acquireAll(ctx)
		if err != nil {
			return err
		}
		for _, conn := range conns {
			kept = append(kept, conn.Conn().PgConn().PID())
			conn.Release()
		}
	}
	for {
		ended, err := d.conn.Exec(ctx, `
			SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> ALL($1)`, kept)
		if err != nil || ended.RowsAffected() == 0 {
			return err
		}
		queue.Sleep(ctx, time.Millisecond)
	}
}
