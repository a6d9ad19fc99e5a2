// Package migrations holds Awda's database schema.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

//go:embed *.sql
var files embed.FS

// Up brings a database to the current schema. Any number of processes may call
// it at once.
func Up(ctx context.Context, databaseURL string) error {
	config, err := pgxpool.ParseConfig(databaseURL)
	if err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	database := stdlib.OpenDB(*config.ConnConfig)
	defer func() { _ = database.Close() }()
	if err := up(ctx, database); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	return nil
}

func up(ctx context.Context, database *sql.DB) error {
	// goose's own lock is a session's, which a transaction-mode pooler would
	// hand to another client. A transaction on a second connection holds ours.
	turn, err := database.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = turn.Rollback() }()
	if _, err := turn.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtext('awda'), hashtext('migrations'))`); err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, database, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}
