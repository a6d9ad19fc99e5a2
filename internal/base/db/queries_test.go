package db_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
)

func TestDueLanesAreFoundWithoutReadingWhatWaitsOrABacklog(t *testing.T) {
	pool := pgtest.Pool(t)
	tx := assert.Must(pool.Begin(t.Context()))
	defer func() { assert.NoError(t, tx.Rollback(t.Context())) }()
	exec(t, tx, `
		CREATE TABLE jobs (store text, channel text, due_at timestamptz, lease_until timestamptz);
		CREATE INDEX ON jobs (store, channel, due_at) WHERE due_at IS NOT NULL;
		CREATE INDEX ON jobs (half_hour_of(due_at), store, channel, due_at) WHERE due_at IS NOT NULL;
		INSERT INTO jobs VALUES
			('now', 'sms', '2027-01-04 12:30Z', NULL), ('now', 'email', '2027-01-04 12:30:01Z', NULL),
			('old', 'sms', '2026-01-04 00:00Z', NULL), ('old', 'sms', '2027-01-04 12:00Z', NULL), ('old', 'email', '2027-01-04 12:00Z', NULL),
			('leased', 'sms', '2027-01-04 12:00Z', 'infinity'), ('lapsed', 'sms', '2027-01-04 12:00Z', '-infinity'), ('done', 'sms', NULL, NULL)`)
	now := time.Date(2027, time.January, 4, 12, 30, 0, 0, time.UTC)
	sql := db.FreeLanes("jobs", "store, channel", "due_at", "due_at IS NOT NULL")
	want := []string{"lapsed sms", "now sms", "old email", "old sms"}
	add := func(what, rows string, mostPages int) {
		t.Helper()
		before := pgtest.Pages(t, tx, sql, now)
		exec(t, tx, `INSERT INTO jobs `+rows)
		lanes := assert.Must(db.Collect(t.Context(), tx, pgx.RowTo[string], `SELECT store || ' ' || channel FROM (`+sql+`) lanes`, now))
		assert.Equal(t, "the lanes with "+what, slices.Sorted(slices.Values(lanes)), want)
		for _, statistics := range []string{"old", "fresh"} {
			if added := pgtest.Pages(t, tx, sql, now) - before; added > mostPages {
				t.Errorf("with %s statistics, %s added %d pages to a poll, want at most %d", statistics, what, added, mostPages)
			}
			exec(t, tx, `ANALYZE jobs`)
		}
	}
	add("10,000 lanes that wait", `SELECT n, 'sms', '2027-01-04 13:00Z' FROM generate_series(1, 10000) n`, 10)
	want = slices.Insert(want, 1, "large sms")
	add("a burst of 50,000", `SELECT 'large', 'sms', '2027-01-04 12:00Z' FROM generate_series(1, 50000)`, 15)
	add("a backlog of 50,000 over 72 hours",
		`SELECT 'large', 'sms', timestamptz '2027-01-04 12:00Z' - n * interval '5.184 seconds' FROM generate_series(1, 50000) n`, 2*72*5)
	add("10,000 lanes that fall due within this half-hour", `SELECT n, 'sms', '2027-01-04 12:45Z' FROM generate_series(1, 10000) n`, 150)
}

// In a table that also holds finished work, the statistics are nearly always those of an empty queue.
func TestPollIsNeitherSortedNorCompiledAfterAQuietSpell(t *testing.T) {
	t.Parallel()
	pool := pgtest.Open(t, pgtest.Migrated(t)+"&jit=on&plan_cache_mode=auto")
	exec(t, pool, `
		CREATE TABLE jobs (store text, due_at timestamptz, lease_until timestamptz, body text);
		CREATE INDEX ON jobs (store, due_at) WHERE due_at IS NOT NULL;
		CREATE INDEX ON jobs (half_hour_of(due_at), store, due_at) WHERE due_at IS NOT NULL;
		INSERT INTO jobs SELECT n % 4, NULL, NULL, repeat('x', 500) FROM generate_series(1, 30000) n`)
	exec(t, pool, `VACUUM ANALYZE jobs`)
	exec(t, pool, `INSERT INTO jobs SELECT n % 4, '2027-01-04 12:00Z' FROM generate_series(1, 3000) n`)
	lines := assert.Must(db.InOrder(t.Context(), pool, pgx.RowTo[string],
		`EXPLAIN `+db.FreeLanes("jobs", "store", "due_at", "due_at IS NOT NULL"), time.Date(2027, time.January, 4, 12, 30, 0, 0, time.UTC)))
	if plan := strings.Join(lines, "\n"); strings.Contains(plan, "Sort") || strings.Contains(plan, "JIT") {
		t.Errorf("the poll has the plan\n%s", plan)
	}
}

// Discouraging scans inflates a plan's cost, so whatever does that must also forbid compiling. The tests' own server forbids it anyway.
func TestNothingThatDiscouragesScansIsCompiled(t *testing.T) {
	t.Parallel()
	pool := pgtest.Open(t, pgtest.Empty(t)+"&jit=on")
	const query = `SELECT current_setting('enable_seqscan') || ' ' || current_setting('jit')`
	looked, lookErr := db.Lookup(t.Context(), pool, pgx.RowTo[string], query)
	claimed, claimErr := db.Claim(t.Context(), pool, pgx.RowTo[string], query)
	var inTx string
	txErr := db.Tx(t.Context(), pool, func(tx pgx.Tx) error { return tx.QueryRow(t.Context(), query).Scan(&inTx) })
	assert.NoError(t, errors.Join(lookErr, claimErr, txErr))
	assert.Equal(t, "scans and compiling", slices.Concat(looked, claimed, []string{inTx}), []string{"off off", "off off", "off off"})
}

func TestOnlyAClaimCommitsWithoutWaitingForTheDisk(t *testing.T) {
	t.Parallel()
	pool := pgtest.Open(t, pgtest.Empty(t)+"&synchronous_commit=on")
	const query = `SELECT current_setting('synchronous_commit')`
	claimed, claimErr := db.Claim(t.Context(), pool, pgx.RowTo[string], query)
	read, readErr := db.InOrder(t.Context(), pool, pgx.RowTo[string], query)
	assert.NoError(t, errors.Join(claimErr, readErr))
	assert.Equal(t, "in a claim, and after it", slices.Concat(claimed, read), []string{"off", "on"})
}
