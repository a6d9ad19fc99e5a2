package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/migrations"
)

// ensureDatabase starts the embedded database and sets the configuration's URL to it, unless there is a URL already.
func (a *App) ensureDatabase(ctx context.Context, config *Config) error {
	if config.DatabaseURL != "" {
		return nil
	}
	cluster, err := config.startEmbedded(ctx, a.isCommand)
	if err != nil {
		return err
	}
	a.onStop(cluster.Stop)
	if !a.isCommand {
		a.keepRunning(context.WithoutCancel(ctx), cluster, config.Logger)
	}
	config.Logger.Info("the embedded database is up; secrets that were not set are in files beside it", "dir", config.DataDir)
	return nil
}

func (a *App) connect(ctx context.Context, config Config) (*pgxpool.Pool, seal.Keys, error) {
	keys, err := seal.ParseKeys(config.SecretKey)
	if err != nil {
		return nil, nil, fmt.Errorf("AWDA_SECRET_KEY: %w", err)
	}
	pools, err := config.OpenPools(ctx, config.DatabaseURL, keys.ClientName())
	if err != nil {
		return nil, nil, fmt.Errorf("AWDA_DATABASE_URL: %w", err)
	}
	a.longWork = longwork.New(pools.Long)
	a.onStop(func() error {
		pools.Close()
		return nil
	})
	return pools.Shared, keys, nil
}

func (a *App) openDatabase(ctx context.Context, config *Config) (*pgxpool.Pool, *seal.Keyring, error) {
	if err := a.ensureDatabase(ctx, config); err != nil {
		return nil, nil, err
	}
	pool, keys, err := a.connect(ctx, *config)
	if err != nil {
		return nil, nil, err
	}
	if err := a.prepareSchema(ctx, *config, pool); err != nil {
		return nil, nil, err
	}
	if err := tenant.NoticeRestore(ctx, pool, config.Now()); err != nil {
		return nil, nil, err
	}
	unlock := seal.Unlock
	if a.isCommand {
		unlock = seal.UnlockExisting
	}
	keyring, err := unlock(ctx, pool, keys)
	return pool, keyring, err
}

// prepareSchema migrates the database for a server. For a command it only checks the schema's version, so that no
// command upgrades a database as a side effect.
func (a *App) prepareSchema(ctx context.Context, config Config, pool *pgxpool.Pool) error {
	if current, err := migrations.IsCurrent(ctx, pool); current || err != nil {
		return err
	}
	if !a.isCommand {
		return migrations.Up(ctx, config.DatabaseURL)
	}
	status, err := migrations.Inspect(ctx, config.DatabaseURL)
	if err != nil {
		return err
	}
	return checkSchemaVersion(status)
}

func checkSchemaVersion(status migrations.Status) error {
	switch {
	case status.Database > status.Binary:
		return migrations.ErrNewer
	case status.Database < status.Binary:
		return fmt.Errorf("the database has schema %d, and this binary needs %d; run `awda migrate`", status.Database, status.Binary)
	}
	return nil
}

// withDatabase runs a command once the database's URL is known, without connecting to it. It refuses to create an
// embedded database: a command that was not given the server's settings would seem to succeed on the empty one.
func withDatabase(ctx context.Context, config Config, run func(*App, Config) error) error {
	if config.DatabaseURL == "" && !config.hasDataFile(clusterDir) {
		return fmt.Errorf("AWDA_DATABASE_URL is not set, and there is no database in %s; "+
			"give the command the settings of `awda serve`", config.DataDir)
	}
	return withNewDatabase(ctx, config, run)
}

// withNewDatabase is withDatabase for a command that may create the embedded database.
func withNewDatabase(ctx context.Context, config Config, run func(*App, Config) error) (err error) {
	if err := config.checkAndFill(); err != nil {
		return err
	}
	app := &App{isCommand: true}
	defer func() { err = errors.Join(err, app.Stop()) }()
	if err := app.ensureDatabase(ctx, &config); err != nil {
		return err
	}
	return run(app, config)
}

// withParts runs a command with everything wired, and no background work.
func withParts(ctx context.Context, config Config, run func(*parts) error) error {
	return withDatabase(ctx, config, func(app *App, config Config) error {
		pool, keyring, err := app.openDatabase(ctx, &config)
		if err != nil {
			return err
		}
		p, err := wire(config, pool, app.longWork, keyring)
		if err != nil {
			return err
		}
		defer p.client.CloseIdleConnections()
		return run(p)
	})
}
