package pgtest_test

import (
	"os"
	"testing"

	"github.com/jackc/pgx/v5"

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
