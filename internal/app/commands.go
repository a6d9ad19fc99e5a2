package app

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/awda/awda/internal/postgres"
	"github.com/awda/awda/internal/seal"
	"github.com/awda/awda/internal/tenant"
	"github.com/awda/awda/migrations"
)

// Migrate brings the schema up to date. With onlyReport it fails instead, if that is needed.
func Migrate(ctx context.Context, config Config, onlyReport bool, out io.Writer) error {
	return withDatabase(ctx, config, func(_ *App, config Config) error {
		if !onlyReport {
			if err := migrations.Up(ctx, config.DatabaseURL); err != nil {
				return err
			}
		}
		status, err := migrations.Inspect(ctx, config.DatabaseURL)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "The database has schema %d of %d.\n", status.Database, status.Binary)
		return outOfStep(status)
	})
}

// Backup writes a new file in pg_dump's custom format.
func Backup(ctx context.Context, config Config, path string) error {
	return withDatabase(ctx, config, func(_ *App, config Config) error {
		status, err := migrations.Inspect(ctx, config.DatabaseURL)
		if err != nil {
			return err
		}
		if status.Database == 0 {
			return errors.New("the database is empty; check AWDA_DATABASE_URL or AWDA_DATA_DIR")
		}
		// However the file is restored, the missing row pauses it: see tenant.NoticeRestore.
		return postgres.Dump(ctx, config.DatabaseURL, path, "fleet")
	})
}

// Restore fills an empty database from a backup, whole or not at all.
func Restore(ctx context.Context, config Config, path string) error {
	if config.DatabaseURL == "" && len(config.SecretKey) == 0 && !config.keepsSecretKey() { // or a new one would be made
		return errors.New("AWDA_SECRET_KEY: missing; set it, or put the secret-key file back in the data directory")
	}
	return withDatabase(ctx, config, func(command *App, config Config) error {
		status, err := migrations.Inspect(ctx, config.DatabaseURL)
		if err != nil {
			return err
		}
		if status.Database > 0 {
			return errors.New("the database is not empty, and was left as it is; restore into a new one")
		}
		if err := postgres.Restore(ctx, config.DatabaseURL, path); err != nil {
			return err
		}
		if err := migrations.Up(ctx, config.DatabaseURL); err != nil {
			return err
		}
		return markRestored(ctx, command, config) // for a plain pg_dump, which has the row
	})
}

// MarkRestored pauses a database that was restored by other means.
func MarkRestored(ctx context.Context, config Config) error {
	return withDatabase(ctx, config, func(command *App, config Config) error { return markRestored(ctx, command, config) })
}

// markRestored comes before the check of the key, so that a wrong one leaves the database paused.
func markRestored(ctx context.Context, command *App, config Config) error {
	pool, keys, err := command.connect(ctx, config)
	if err != nil {
		return err
	}
	if err := errors.Join(tenant.NoticeRestore(ctx, pool), tenant.MarkRestored(ctx, pool)); err != nil {
		return err
	}
	_, err = seal.Unlock(ctx, pool, keys)
	return err
}

// RotateKeys reseals everything under the newest key, after which no other is needed.
func RotateKeys(ctx context.Context, config Config, out io.Writer) error {
	return withParts(ctx, config, func(p *parts) error {
		return p.keyring.Reseal(ctx, p.pool, func(column string, values int) { fmt.Fprintf(out, "%s: %d resealed\n", column, values) })
	})
}
