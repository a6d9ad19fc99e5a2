// Package pgtest gives each test a PostgreSQL database of its own, and skips the test under -short.
// A package that uses it declares:
//
//	func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
package pgtest

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/embeddedpg"
	"github.com/awda/awda/internal/testkit/assert"
)

const (
	template = embeddedpg.Database
	patience = 2 * time.Minute
)

// testSettings spare the server work that no test needs. Benchmarks run without them.
var testSettings = []string{
	"autovacuum=off",                                // its statistics would make every connection plan its statements again
	"jit=off", "plan_cache_mode=force_generic_plan", // or each connection would plan each statement at least six times
	fmt.Sprint("max_connections=", 150*max(runtime.NumCPU(), 2)), // more cores run more tests at once
	"wal_level=minimal", "max_wal_senders=0", "wal_init_zero=off",
}

var (
	clusterDir string // Main makes and removes it
	cluster    *embeddedpg.Cluster
	admin      *pgxpool.Pool // outside the tests' databases
	databases  atomic.Int64
	restoring  []string // the statements that give a database the template's rows again

	// The cluster starts when a test first needs it. With AWDA_TEST_FSYNC=1 its commits are durable, as benchmarks need.
	startCluster = sync.OnceValue(func() (err error) {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		config := embeddedpg.Config{Dir: clusterDir, Disposable: os.Getenv("AWDA_TEST_FSYNC") != "1"}
		if flag.Lookup("test.bench").Value.String() == "" {
			config.Settings = testSettings
		}
		if err = copyMigratedCluster(ctx, clusterDir); err != nil {
			return err
		}
		if cluster, err = embeddedpg.Start(ctx, config); err != nil {
			return err
		}
		if admin, err = pgxpool.New(ctx, cluster.URL("postgres")); err != nil {
			return err
		}
		restoring, err = restoringStatements(ctx, cluster.URL(template))
		return err
	})
)

// Main runs the tests, removes their cluster, and returns the exit code.
func Main(m *testing.M) (code int) {
	var err error
	if clusterDir, err = os.MkdirTemp("", "awda-pgtest-"); err == nil {
		if code = m.Run(); admin != nil {
			spare.close()
			admin.Close()
		}
		if cluster != nil {
			err = cluster.Stop()
		}
		err = errors.Join(err, os.RemoveAll(clusterDir))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		return 1
	}
	return code
}

// SkipIfShort is for a test that starts a PostgreSQL of its own.
func SkipIfShort(tb testing.TB) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("it needs PostgreSQL")
	}
}

// Empty returns the URL of a new database without tables.
func Empty(tb testing.TB) string {
	tb.Helper()
	requireCluster(tb)
	return clone(tb, "template0")
}

// Migrated returns the URL of a new database with Awda's schema. [Borrow] is several times cheaper.
func Migrated(tb testing.TB) string {
	tb.Helper()
	requireCluster(tb)
	return clone(tb, template)
}

// Pool returns a pool on a borrowed database. Its URL is pool.Config().ConnString().
func Pool(tb testing.TB) *pgxpool.Pool {
	tb.Helper()
	loan := Borrow(tb)
	pools, err := loan.OpenPools(tb.Context(), loan.URL, "")
	assert.NoError(tb, err)
	tb.Cleanup(pools.Close)
	return pools.Shared
}

// Admit opens a database to connections, or closes it and ends those it has.
func Admit(tb testing.TB, url string, allowed bool) {
	tb.Helper()
	requireCluster(tb)
	config, err := pgx.ParseConfig(url)
	if err != nil {
		tb.Fatal(err)
	}
	administer(tb, fmt.Sprintf("ALTER DATABASE %s ALLOW_CONNECTIONS %t", pgx.Identifier{config.Database}.Sanitize(), allowed))
	// Repeating also catches a session that was just opening.
	const endSessions = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1`
	for ending := !allowed; ending; {
		ending = administer(tb, endSessions, config.Database) > 0
	}
}

func requireCluster(tb testing.TB) {
	tb.Helper()
	SkipIfShort(tb)
	if clusterDir == "" {
		tb.Fatal("this package needs: func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }")
	}
	if err := startCluster(); err != nil {
		tb.Fatal(err)
	}
}

func clone(tb testing.TB, source string) string {
	tb.Helper()
	name := create(tb, source)
	tb.Cleanup(func() { drop(tb, name) })
	return cluster.URL(name)
}

func create(tb testing.TB, source string) (name string) {
	tb.Helper()
	name = fmt.Sprintf("test_%d", databases.Add(1))
	administer(tb, fmt.Sprintf("CREATE DATABASE %s TEMPLATE %s", name, source))
	return name
}

func drop(tb testing.TB, name string) {
	tb.Helper()
	administer(tb, fmt.Sprintf("DROP DATABASE %s WITH (FORCE)", name))
}

// administer runs a statement outside the tests' databases, also during
// cleanup, and returns its row count.
func administer(tb testing.TB, statement string, args ...any) int64 {
	tb.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(tb.Context()), patience)
	defer cancel()
	tag, err := admin.Exec(ctx, statement, args...)
	if err != nil {
		tb.Fatalf("%s: %v", statement, err)
	}
	return tag.RowsAffected()
}

// TablesWith returns the names of the tables that have all of some columns.
func TablesWith(tb Failer, q db.Querier, columns ...string) []string {
	tb.Helper()
	tables, err := db.Collect(tb.Context(), q, pgx.RowTo[string], `
		SELECT oid::regclass::text FROM pg_class c
		WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace
			AND coalesce($1::text[], '{}') <@ ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid)
		ORDER BY 1`, columns)
	if err != nil || len(tables) == 0 {
		tb.Fatalf("found no table with the columns %v: %v", columns, err)
	}
	return tables
}

// Failer is the part of a testing.TB that a test world offers too.
type Failer interface {
	Helper()
	Context() context.Context
	Fatalf(format string, args ...any)
}
