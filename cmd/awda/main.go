// Awda reminds shoppers of carts that they left in a Salla store, and knows when
// to stop.
package main

import (
	"context"
	"log/slog"
	"net/netip"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/demo"
)

type commands struct {
	Demo          demoCommand          `cmd:"" help:"Watch the real engine at work in a sandbox, on a throwaway database."`
	Subscriptions subscriptionsCommand `cmd:"" help:"Compare each store's webhooks with those needed, and register what is missing."`
	Consents      consentsCommand      `cmd:"" help:"Work with a store's ledger of consent."`
	Migrate       migrateCommand       `cmd:"" help:"Bring the database's schema up to date, or say whether it is."`
	Backup        backupCommand        `cmd:"" help:"Write a backup of the database, also while Awda is serving."`
	Restore       restoreCommand       `cmd:"" help:"Fill an empty database from a backup. It starts paused."`
	Keys          keysCommand          `cmd:"" help:"Work with the secret keys."`
	Doctor        doctorCommand        `cmd:"" help:"Check the settings, key, database, public URL and stores, and say how to mend each."`
	Version       versionCommand       `cmd:"" help:"Print the version."`
	Snippet       snippetCommand       `cmd:"" help:"Print the storefront script, to register as the app's snippet."`
	Serve         serveCommand         `cmd:"" help:"Migrate the database, then serve and work until told to stop."`
}

type demoCommand struct {
	Exit   bool           `help:"End after the story, with a non-zero status if an outcome was wrong."`
	Listen netip.AddrPort `default:"127.0.0.1:0" help:"The IP address and port to serve on; port 0 picks a free one."`
}

func (c demoCommand) Run(ctx context.Context) error {
	// A closed pipe or terminal must not end the demo before it removes its database.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()

	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	return demo.Run(ctx, demo.Config{Out: os.Stdout, Logger: logger, Listen: c.Listen.String(), Exit: c.Exit})
}

type serveCommand struct{ app.Settings }

func (c serveCommand) Run(ctx context.Context) error {
	logger := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: c.LogLevel}))
	return app.Serve(ctx, app.Config{Settings: c.Settings, Logger: logger})
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	unsetEmptyVariables()
	command := kong.Parse(new(commands),
		kong.Name("awda"),
		kong.Description("Abandoned-cart recovery for Salla stores."),
		kong.BindTo(ctx, (*context.Context)(nil)))
	command.FatalIfErrorf(command.Run())
}

// unsetEmptyVariables treats an empty AWDA_ variable as unset, so that its default applies. Deployment templates
// often leave variables blank.
func unsetEmptyVariables() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWDA_") && value == "" {
			_ = os.Unsetenv(name) // it cannot fail on Unix
		}
	}
}
