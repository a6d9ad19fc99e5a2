package app

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/awda/awda/internal/base/embeddedpg"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/merchant/tenant"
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
		return embeddedpg.Dump(ctx, config.DatabaseURL, path, "fleet")
	})
}

// Restore fills an empty database from a backup, whole or not at all.
func Restore(ctx context.Context, config Config, path string) error {
	if config.DatabaseURL == "" && len(config.SecretKey) == 0 && !config.keeps(secretKeyFile) { // or a new one would be made
		return errors.New("AWDA_SECRET_KEY: missing; set it, or put the secret-key file back in the data directory")
	}
	return withNewDatabase(ctx, config, func(command *App, config Config) error {
		pool, keys, err := command.connect(ctx, config)
		if err != nil {
			return err
		}
		status, err := migrations.Inspect(ctx, config.DatabaseURL)
		if err != nil {
			return err
		}
		if status.Database > 0 {
			return errors.New("the database is not empty, and was left as it is; restore into a new one")
		}
		if err := embeddedpg.Restore(ctx, config.DatabaseURL, path); err != nil {
			return err
		}
		// Before anything else can fail: a plain pg_dump comes back unpaused.
		if err := tenant.MarkRestored(context.WithoutCancel(ctx), pool); err != nil {
			return fmt.Errorf("restored, but not paused; run `awda restore --mark-only` before Awda serves: %w", err)
		}
		if err = migrations.Up(ctx, config.DatabaseURL); err == nil {
			_, err = seal.Unlock(ctx, pool, keys)
		}
		return despite("restored and paused", err)
	})
}

// MarkRestored pauses a database that was restored by other means, whatever the key.
func MarkRestored(ctx context.Context, config Config) error {
	return withDatabase(ctx, config, func(command *App, config Config) error {
		pool, keys, err := command.connect(ctx, config)
		if err != nil {
			return err
		}
		if err := tenant.MarkRestored(ctx, pool); err != nil {
			return err
		}
		_, err = seal.Unlock(ctx, pool, keys)
		return despite("marked and paused", err)
	})
}

func despite(done string, err error) error {
	if err != nil {
		return fmt.Errorf("%s, but: %w", done, err)
	}
	return nil
}

// RotateKeys reseals everything under the newest key, after which no other is needed.
func RotateKeys(ctx context.Context, config Config, out io.Writer) error {
	return withDatabase(ctx, config, func(command *App, config Config) error {
		pool, keys, err := command.connect(ctx, config)
		if err != nil {
			return err
		}
		if err := command.prepareSchema(ctx, config.DatabaseURL); err != nil {
			return err
		}
		return seal.Reseal(ctx, pool, keys, func(column string, values int) { fmt.Fprintf(out, "%s: %d resealed\n", column, values) })
	})
}
