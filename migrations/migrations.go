package migrations

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// Files holds the migrations.
//
//go:embed *.sql
var Files embed.FS

const hasTableSQL = `SELECT to_regclass($1) IS NOT NULL`

// ErrNewer reports a database that a later version of Awda has migrated.
var ErrNewer = errors.New("the database is newer than this binary; run the newer Awda, or restore a backup from before the upgrade")

// Status gives the version of a database's schema, and the version that this binary needs.
type Status struct{ Database, Binary int64 }

// Inspect returns a database's Status, and changes nothing in it.
func Inspect(ctx context.Context, databaseURL string) (status Status, err error) {
	err = withProvider(databaseURL, func(database *sql.DB, provider *goose.Provider) error {
		status, err = inspect(ctx, database, provider)
		return err
	})
	return status, err
}

func inspect(ctx context.Context, database *sql.DB, provider *goose.Provider) (status Status, err error) {
	sources := provider.ListSources()
	status.Binary = sources[len(sources)-1].Version
	var hasTable bool // asking goose would create its table
	if err := database.QueryRowContext(ctx, hasTableSQL, goose.DefaultTablename).Scan(&hasTable); err != nil || !hasTable {
		return status, err
	}
	status.Database, err = provider.GetDBVersion(ctx)
	return status, err
}

// IsCurrent reports whether a database has this binary's migrations and no others. It is far cheaper than [Up] or
// [Inspect], since it takes no lock and opens no connection of its own.
func IsCurrent(ctx context.Context, pool *pgxpool.Pool) (current bool, err error) {
	var hasTable bool
	if err := pool.QueryRow(ctx, hasTableSQL, goose.DefaultTablename).Scan(&hasTable); err != nil || !hasTable {
		return false, err
	}
	names, _ := fs.Glob(Files, "*.sql") // the pattern is valid
	versions := make([]int64, len(names))
	for i, name := range names {
		if versions[i], err = goose.NumericComponent(name); err != nil {
			return false, err
		}
	}
	const query = `SELECT ARRAY(SELECT version_id FROM ` + goose.DefaultTablename + ` WHERE version_id > 0 ORDER BY 1) = $1`
	err = pool.QueryRow(ctx, query, versions).Scan(&current)
	return current, err
}

// Up brings a database to the current schema. Any number of processes may call
// it at once.
func Up(ctx context.Context, databaseURL string) error {
	return withProvider(databaseURL, func(database *sql.DB, provider *goose.Provider) error { return up(ctx, database, provider) })
}

func withProvider(databaseURL string, use func(*sql.DB, *goose.Provider) error) error {
	config, err := pgxpool.ParseConfig(databaseURL)
	if err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	database := stdlib.OpenDB(*config.ConnConfig)
	defer func() { _ = database.Close() }()
	provider, err := goose.NewProvider(goose.DialectPostgres, database, Files, goose.WithDisableGlobalRegistry(true))
	if err == nil {
		err = use(database, provider)
	}
	if err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	return nil
}

func up(ctx context.Context, database *sql.DB, provider *goose.Provider) error {
	// goose's own lock belongs to a session, which a pooler in transaction mode would hand to
	// another client. So the lock is held by a transaction on a second connection instead.
	lock, err := database.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Rollback() }()
	if _, err := lock.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtext('awda'), hashtext('migrations'))`); err != nil {
		return err
	}
	status, err := inspect(ctx, database, provider)
	if err != nil {
		return err
	}
	if status.Database > status.Binary {
		return ErrNewer
	}
	_, err = provider.Up(ctx)
	return err
}
