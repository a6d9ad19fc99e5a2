package app

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/awda/awda/internal/base/embeddedpg"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/migrations"
)

// Migrate brings the schema up to date. With onlyReport it changes nothing, and fails if the schema is not this
// binary's.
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
		return checkSchemaVersion(status)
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
		// The backup leaves out the fleet's one row. Awda starts paused when that row is missing (see
		// tenant.NoticeRestore), so it does even if the file is restored with PostgreSQL's own tools.
		return embeddedpg.Dump(ctx, config.DatabaseURL, path, "fleet")
	})
}

// Restore fills an empty database from a backup, whole or not at all.
func Restore(ctx context.Context, config Config, path string) error {
	if config.DatabaseURL == "" && len(config.SecretKey) == 0 && !config.hasDataFile(secretKeyFile) { // a new key would not open it
		return errors.New("AWDA_SECRET_KEY: missing; set it, or put the secret-key file back in the data directory")
	}
	return withNewDatabase(ctx, config, func(app *App, config Config) error {
		pool, keys, err := app.connect(ctx, config)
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
		// Pause before any later step can fail. A backup made with plain pg_dump has the fleet's row, and would otherwise
		// come back unpaused.
		if err := tenant.MarkRestored(context.WithoutCancel(ctx), pool); err != nil {
			return fmt.Errorf("restored, but not paused; run `awda restore --mark-only` before Awda serves: %w", err)
		}
		if err = migrations.Up(ctx, config.DatabaseURL); err == nil {
			_, err = seal.Unlock(ctx, pool, keys)
		}
		return partlyDone("restored and paused", err)
	})
}

// MarkRestored pauses a database that was restored by other means. It pauses it even if the secret key is wrong.
func MarkRestored(ctx context.Context, config Config) error {
	return withDatabase(ctx, config, func(app *App, config Config) error {
		pool, keys, err := app.connect(ctx, config)
		if err != nil {
			return err
		}
		if err := tenant.MarkRestored(ctx, pool); err != nil {
			return err
		}
		_, err = seal.Unlock(ctx, pool, keys)
		return partlyDone("marked and paused", err)
	})
}

// partlyDone adds to an error what the command had already done, so that the user does not do it again.
func partlyDone(done string, err error) error {
	if err != nil {
		return fmt.Errorf("%s, but: %w", done, err)
	}
	return nil
}

// RotateKeys reseals everything under the newest key, after which no other is needed.
func RotateKeys(ctx context.Context, config Config, out io.Writer) error {
	return withDatabase(ctx, config, func(app *App, config Config) error {
		pool, keys, err := app.connect(ctx, config)
		if err != nil {
			return err
		}
		if err := app.prepareSchema(ctx, config, pool); err != nil {
			return err
		}
		return seal.Reseal(ctx, pool, keys, func(column string, values int) { fmt.Fprintf(out, "%s: %d resealed\n", column, values) })
	})
}

// Snippet returns the storefront script of the installation at a URL.
func Snippet(publicURL string) (string, error) {
	if !isBaseURL(publicURL) {
		return "", errors.New("AWDA_PUBLIC_URL: must be an http or https URL with no query")
	}
	return salla.Snippet(publicURL), nil
}
