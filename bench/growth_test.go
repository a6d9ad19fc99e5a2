package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// sizesSQL gives each table's own bytes, with its TOAST and its maps, and those of its indexes.
const sizesSQL = `SELECT relname, pg_table_size(relid), pg_indexes_size(relid) FROM pg_stat_user_tables ORDER BY relname`

type tableSize struct {
	Name          string
	Rows, Indexes int
}

// BenchmarkSize measures how much every table grows for each cart that the engine takes from its event to its reminder.
// Each cart has a new shopper, whose two consents count too. So does the space that updates leave unused.
func BenchmarkSize(b *testing.B) {
	const loads = 10
	w := worldtest.NewAt(b, time.Now(), productionPolling)
	stores, carts := openStores(w, pipelineStores), scaled(1000)
	sizesAfter := func(loads int) []tableSize {
		for range loads {
			newLoad(stores, carts).run(b, w.URL())
			assert.Must(w.Pool.Exec(b.Context(), `VACUUM`)) // as autovacuum would, if the carts came over hours
		}
		return assert.Must(db.Collect(b.Context(), w.Pool, pgx.RowToStructByPos[tableSize], sizesSQL))
	}
	before := sizesAfter(1) // the first load also makes the room that later ones reuse, as in the queues
	total := 0
	for i, after := range sizesAfter(loads) {
		rows, indexes := after.Rows-before[i].Rows, after.Indexes-before[i].Indexes
		if total += rows + indexes; rows+indexes >= loads*carts {
			fmt.Printf("%s: %d bytes a cart, and %d in indexes\n", after.Name, rows/(loads*carts), indexes/(loads*carts))
		}
	}
	fmt.Printf("bytes_per_cart=%d\n", total/(loads*carts))
}

func BenchmarkGrowth(b *testing.B) {
	withCarts := func(name string, carts int) side {
		w := worldtest.NewAt(b, time.Now(), productionPolling)
		stores := openStores(w, pipelineStores)
		newLoad(stores, scaled(1000)).run(b, w.URL())
		copyCarts(b, w, scaled(carts))
		return side{name, func(b *testing.B) float64 { return newLoad(stores, scaled(5000)).run(b, w.URL()) }}
	}
	compare(b, "growth_ratio", "carts/s", withCarts("million", 1_000_000), withCarts("hundred_thousand", 100_000))
}

// copyingSQL builds the statement that copies a table's rows. Each copy gets hashed keys,
// which spread through the indexes as real ones would.
const copyingSQL = `
	SELECT format('INSERT INTO %s SELECT %s FROM generate_series(1, $1) n, %1$s', attrelid::regclass, string_agg(CASE
		WHEN attname <> ALL($2) THEN quote_ident(attname)
		WHEN atttypid = 'bytea'::regtype THEN format('decode(md5(%I::text || n), ''hex'')', attname)
		ELSE format('left(md5(%I || n), 20)', attname) END, ', ' ORDER BY attnum))
	FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped GROUP BY attrelid`

// copyCarts copies the rows that the engine has made, until there are so many carts.
func copyCarts(b *testing.B, w *world.World, carts int) {
	copies := carts/count(b, w, `SELECT count(*) FROM carts`) - 1
	tables, ctx := errgroup.WithContext(b.Context())
	for table, keys := range map[string][]string{
		"carts": {"id"}, "cart_people": {"identifier", "cart_id"}, "cart_history": {"cart_id"},
		"arms": {"identifier"}, "entries": {"cart_id"},
		"outbox": {"cart_id", "reference", "provider_id"}, "links": {"cart_id", "cart_token", "stop_token"},
		"consents": {"identifier"}, "inbox_events": {"key"},
	} {
		var copying string
		assert.NoError(b, w.Pool.QueryRow(ctx, copyingSQL, table, keys).Scan(&copying))
		tables.Go(func() error {
			var statements pgx.Batch
			statements.Queue(`SET LOCAL session_replication_role = replica`) // without foreign keys, the tables need not wait for each other
			statements.Queue(copying, copies)
			return w.Pool.SendBatch(ctx, &statements).Close()
		})
	}
	assert.NoError(b, tables.Wait())
	_, err := w.Pool.Exec(b.Context(), `VACUUM ANALYZE`)
	assert.NoError(b, err)
	wantCount(b, w, "carts", carts)
}
