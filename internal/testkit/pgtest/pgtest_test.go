package pgtest_test

import (
	"os"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func countTables(t *testing.T, url string) int {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	var tables int
	const query = `SELECT count(*) FROM pg_stat_user_tables`
	if err := conn.QueryRow(t.Context(), query).Scan(&tables); err != nil {
		t.Fatal(err)
	}
	return tables
}

func TestDatabasesAreSeparate(t *testing.T) {
	pool := pgtest.Pool(t)
	if _, err := pool.Exec(t.Context(), `CREATE TABLE extra ()`); err != nil {
		t.Fatal(err)
	}
	changed := countTables(t, pool.Config().ConnString())
	migrated := countTables(t, pgtest.Migrated(t))
	empty := countTables(t, pgtest.Empty(t))
	if empty != 0 || migrated == 0 || changed != migrated+1 {
		t.Errorf("tables: %d empty, %d migrated, %d after adding one", empty, migrated, changed)
	}
}

func TestLaterTestGetsTheDatabaseAsNew(t *testing.T) {
	const (
		write = `INSERT INTO alerts (store_id, kind, subject, detail, since) VALUES ('', 'test', '', '', now()); UPDATE fleet SET paused = true;
			SET search_path = nowhere; SELECT pg_advisory_lock(1)`
		read = `SELECT concat_ws(' ', (SELECT count(*) FROM alerts), (SELECT paused FROM fleet), nextval('alerts_id_seq'),
			(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')), pg_backend_pid()`
	)
	var sessions []int
	for range 2 {
		t.Run("in turn", func(t *testing.T) {
			pool := pgtest.Pool(t)
			var (
				state   string
				session int
			)
			assert.NoError(t, pool.QueryRow(t.Context(), read).Scan(&state, &session))
			assert.Equal(t, "alerts, the fleet's pause, the next id and locks", state, "0 f 1 0")
			sessions = append(sessions, session)
			_, err := pool.Exec(t.Context(), write)
			assert.NoError(t, err)
		})
	}
	assert.Equal(t, "sessions used", len(slices.Compact(sessions)), min(len(sessions), 1))
}

func TestChangedDatabaseIsNotLentAgain(t *testing.T) {
	lent := map[string]bool{}
	for _, change := range []string{
		`CREATE TABLE extra ()`,
		`ALTER TABLE alerts RENAME COLUMN kind TO sort`,
		`ALTER TABLE alerts ADD CHECK (false)`,
		`CREATE FUNCTION extra() RETURNS int RETURN 1`,
		`DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET jit = on', current_database()); END $$`,
		`ANALYZE alerts`,
		`SELECT 'the last one only looks'`,
	} {
		t.Run(change, func(t *testing.T) {
			pool := pgtest.Pool(t)
			name := pool.Config().ConnConfig.Database
			assert.Equal(t, "lent before", lent[name], false)
			lent[name] = true
			_, err := pool.Exec(t.Context(), change)
			assert.NoError(t, err)
		})
	}
}

func TestAdmitClosesAndReopensOneDatabase(t *testing.T) {
	pool, other := pgtest.Pool(t), pgtest.Pool(t)
	url := pool.Config().ConnString()
	if err := pool.Ping(t.Context()); err != nil {
		t.Fatal(err)
	}

	pgtest.Admit(t, url, false)
	for _, connection := range []string{"an open", "a new"} {
		if pool.Ping(t.Context()) == nil {
			t.Errorf("%s connection reached a closed database", connection)
		}
	}
	if err := other.Ping(t.Context()); err != nil {
		t.Errorf("another database: %v", err)
	}

	pgtest.Admit(t, url, true)
	if err := pool.Ping(t.Context()); err != nil {
		t.Errorf("after reopening: %v", err)
	}
}
