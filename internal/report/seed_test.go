package report_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/pack"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
)

// seedSQL copies the rows of a few real carts, with their people, messages and orders,
// under new ids and at times spread over four weeks. As in a real store, rows lie in
// the order of their times, and ids do not.
const seedSQL = `
	CREATE TEMP TABLE copies ON COMMIT DROP AS
		SELECT '.' || n AS tag, (n * 7919 % 2400000) * interval '1 second' AS back FROM generate_series(1, :copies) n;
	CREATE FUNCTION pg_temp.copy(name regclass, tagged text[]) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
		EXECUTE (SELECT format('INSERT INTO %s SELECT %s FROM %1$s, copies ORDER BY back DESC', name, string_agg(CASE
			WHEN attname = 'identifiers' THEN 'ARRAY(SELECT unnest(identifiers) || tag)'
			WHEN attname = 'snapshot' THEN $s$convert_to(regexp_replace(
				replace((SELECT text FROM unpacked WHERE packed = snapshot), '"2027-', '"2020-'),
				'("(phone|email|id)":"[^"]+)', '\1' || tag, 'g'), 'UTF8')$s$
			WHEN attname = ANY(tagged) THEN format('%I || tag', attname)
			WHEN atttypid = 'timestamptz'::regtype THEN format('%I - back', attname)
			ELSE format('%I', attname) END, ', ' ORDER BY attnum))
		FROM pg_attribute WHERE attrelid = name AND attnum > 0 AND NOT attisdropped);
	END $$;
	SELECT pg_temp.copy(name::regclass, '{id,cart_id,order_id,identifier,person,reference,provider_id}')
	FROM unnest('{carts,cart_people,cart_history,outbox,orders,order_people,arms,entries,consents}'::text[]) name;
	UPDATE stores SET first_installed_at = first_installed_at - interval '30 days', went_live_at = went_live_at - interval '30 days';
	UPDATE accounts SET connected_at = connected_at - interval '30 days'`

const seedCarts = 10

// seeded returns a store with about four weeks of finished carts, of which a fifth were bought.
func seeded(tb testing.TB, carts int) *world.Store {
	tb.Helper()
	w, s := liveStore(tb, `"max_cart_age": "3h"`, "1h", "2h")
	setPrices(s)
	originals := abandon(s, seedCarts)
	w.Pass(day / 16)
	buy(s, originals[0], "300")
	w.Deliver(s.CartPurchased(originals[1]))
	w.Pass(day / 8)
	w.StopProcesses()
	w.Config.Poll = time.Second // nothing more falls due, and looking for it would be measured too
	defer w.AddProcess()
	unpackSnapshots(tb, w)
	// Otherwise a month's pruning and vacuuming would be done during the first report.
	seed := strings.Replace(seedSQL, ":copies", strconv.Itoa(carts/seedCarts-1), 1)
	for _, sql := range []string{seed, `DROP TABLE unpacked`, `UPDATE stores SET pruned_at = 'infinity'`, `VACUUM ANALYZE`} {
		if _, err := w.Pool.Exec(tb.Context(), sql); err != nil {
			tb.Fatal(err)
		}
	}
	return s
}

// unpackSnapshots gives seedSQL the text of each snapshot, which SQL cannot unpack.
func unpackSnapshots(tb testing.TB, w *world.World) {
	tb.Helper()
	ctx := tb.Context()
	assert.Must(w.Pool.Exec(ctx, `CREATE TABLE unpacked (packed bytea, text text)`))
	snapshots := assert.Must(db.Collect(ctx, w.Pool, pgx.RowTo[[]byte], `SELECT snapshot FROM cart_reads WHERE snapshot IS NOT NULL`))
	for _, packed := range snapshots {
		assert.Must(w.Pool.Exec(ctx, `INSERT INTO unpacked VALUES ($1, $2)`, packed, string(assert.Must(pack.Unpack(packed)))))
	}
}
