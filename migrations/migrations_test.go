package migrations_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/migrations"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestProcessesThatStartTogetherMigrateOnce(t *testing.T) {
	url := pgtest.Empty(t)
	var processes errgroup.Group
	for range 6 {
		processes.Go(func() error { return migrations.Up(t.Context(), url) })
	}
	if err := processes.Wait(); err != nil {
		t.Fatal(err)
	}
	files, err := filepath.Glob("*.sql")
	if err != nil {
		t.Fatal(err)
	}
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	var applied int
	err = conn.QueryRow(t.Context(), `SELECT count(*) FROM goose_db_version WHERE version_id > 0`).Scan(&applied)
	if err != nil || applied != len(files) {
		t.Errorf("%d migrations were applied (error: %v), want %d", applied, err, len(files))
	}
}

func TestOnlyTheBinarysOwnMigrationsAreCurrent(t *testing.T) {
	for change, want := range map[string]bool{
		`SELECT 'no change'`:                                                        true,
		`DROP TABLE goose_db_version`:                                               false,
		`DELETE FROM goose_db_version WHERE version_id = 2`:                         false,
		`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`: false,
	} {
		t.Run(change, func(t *testing.T) {
			pool := pgtest.Pool(t)
			_, err := pool.Exec(t.Context(), change)
			assert.NoError(t, err)
			assert.Equal(t, "current", assert.Must(migrations.IsCurrent(t.Context(), pool)), want)
		})
	}
}

func TestHistoryRefusesUpdates(t *testing.T) {
	pool := pgtest.Pool(t)
	for _, table := range []string{"policies", "cart_history"} {
		_, err := pool.Exec(t.Context(), `UPDATE `+table+` SET store_id = 'other'`)
		if err == nil || !strings.Contains(err.Error(), "never change") {
			t.Errorf("an update of %s returned %v", table, err)
		}
	}
}
