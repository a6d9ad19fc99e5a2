// Package app wires Awda's parts together and runs them.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/awda/awda/internal/base/clock"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/base/netguard"
	"github.com/awda/awda/internal/base/queue"
)

const defaultPoll = 250 * time.Millisecond

// Config is the settings of one process, with the dependencies that tests and the demo replace.
type Config struct {
	Settings
	Logger    *slog.Logger
	Now       func() time.Time // business time; nil for the real clock
	Poll      time.Duration    // between looks for due work; zero for a quarter of a second
	Ticks     queue.Ticks      // when the queues look; nil for after each Poll
	OpenPools db.Opener        // nil for db.Open
	Demo      bool             // lets stores go live on a public URL that no real shopper could open
}

// checkAndFill checks the settings and fills in the defaults.
func (c *Config) checkAndFill() error {
	if c.Now == nil {
		c.Now = clock.Real
	}
	if c.Ticks == nil {
		c.Ticks = queue.EveryPoll
	}
	if c.OpenPools == nil {
		c.OpenPools = db.Open
	}
	c.Poll = cmp.Or(c.Poll, defaultPoll)
	return c.check()
}

// privateLinks reports whether the public URL is on a private network, where shoppers could not open a message's
// links.
func (c *Config) privateLinks() bool {
	return !c.Demo && !netguard.Guard{Trusted: c.TrustedNetworks}.Reachable(c.PublicURL)
}

// App is a running Awda.
type App struct {
	url       string
	failed    chan error
	closers   []func() error // run last to first
	isCommand bool           // it runs one command, such as a backup, and another process may be serving meanwhile

	longWork *longwork.Queue // nil until the App has connected to its database
}

// Serve runs Awda until the context ends, and then drains it.
func Serve(ctx context.Context, config Config) error {
	app, err := Start(ctx, config)
	if err != nil {
		if ctx.Err() != nil && errors.Is(err, context.Canceled) {
			return nil // told to stop while starting
		}
		return err
	}
	select {
	case <-ctx.Done():
	case err = <-app.failed:
	}
	config.Logger.Info("draining")
	return errors.Join(err, app.Stop())
}

// Start migrates the database and returns once Awda is serving and working. The
// context bounds the start only.
func Start(ctx context.Context, config Config) (*App, error) {
	if err := config.checkAndFill(); err != nil {
		return nil, err
	}
	app := &App{failed: make(chan error, 1)}
	if err := app.start(ctx, config); err != nil {
		return nil, errors.Join(err, app.Stop())
	}
	return app, nil
}

// URL returns the address that Awda listens on.
func (a *App) URL() string { return a.url }

// Stop takes no new work, finishes and records what is in flight, and lets go of
// the database.
func (a *App) Stop() (err error) {
	for _, closer := range slices.Backward(a.closers) {
		err = errors.Join(err, closer())
	}
	a.closers = nil
	return err
}

func (a *App) onStop(closer func() error) { a.closers = append(a.closers, closer) }

// fail makes Serve drain and return an error. Only the first is kept.
func (a *App) fail(err error) {
	select {
	case a.failed <- err:
	default:
	}
}

func (a *App) start(ctx context.Context, config Config) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", config.Listen)
	if err != nil {
		return fmt.Errorf("AWDA_LISTEN: %w", err)
	}
	a.onStop(func() error {
		_ = listener.Close() // already closed, unless the start failed
		return nil
	})
	a.url = "http://" + listener.Addr().String()
	config.PublicURL = strings.TrimRight(cmp.Or(config.PublicURL, a.url), "/")

	pool, keyring, err := a.openDatabase(ctx, &config)
	if err != nil {
		return err
	}
	parts, err := wire(config, pool, a.longWork, keyring)
	if err != nil {
		return err
	}
	a.startWork(context.WithoutCancel(ctx), parts)
	a.serve(listener, parts.routes(), config.Logger)

	config.Logger.Info("serving", "url", a.url, "public_url", config.PublicURL)
	if config.PublicURL == a.url {
		config.Logger.Info("links in messages lead to the listening address; AWDA_PUBLIC_URL changes that")
	}
	if config.privateLinks() {
		config.Logger.Warn("no shopper can open AWDA_PUBLIC_URL, so a store can go live only with a link host of its own")
	}
	if len(config.SallaWebhookSecret) == 0 {
		config.Logger.Warn("AWDA_SALLA_WEBHOOK_SECRET is not set, so every webhook will be refused")
	}
	if config.SallaClientID == "" || config.SallaClientSecret == "" {
		config.Logger.Warn("AWDA_SALLA_CLIENT_ID or AWDA_SALLA_CLIENT_SECRET is not set, so no store's token can be refreshed")
	}
	return nil
}
