package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/shop"
)

// commandConfig returns the configuration for a command. It logs only warnings and errors, since the command prints its
// own results.
func commandConfig(settings app.Settings) app.Config {
	options := &slog.HandlerOptions{Level: max(settings.LogLevel, slog.LevelWarn)}
	return app.Config{Settings: settings, Logger: slog.New(slog.NewTextHandler(os.Stderr, options))}
}

// printOnSuccess prints a line unless there is an error.
func printOnSuccess(line string, err error) error {
	if err == nil {
		fmt.Println(line)
	}
	return err
}

type migrateCommand struct {
	Status bool `help:"Only report, with a non-zero status if the schema is not this binary's."`
	app.Settings
}

func (c migrateCommand) Run(ctx context.Context) error {
	return app.Migrate(ctx, commandConfig(c.Settings), c.Status, os.Stdout)
}

type backupCommand struct {
	File string `arg:"" help:"A new file."`
	app.Settings
}

func (c backupCommand) Run(ctx context.Context) error {
	err := app.Backup(ctx, commandConfig(c.Settings), c.File)
	return printOnSuccess("Wrote "+c.File+". It can be read only with the secret key, which it does not hold.", err)
}

type restoreCommand struct {
	File     string `arg:"" optional:"" type:"existingfile" help:"From awda backup, or pg_dump's custom format."`
	MarkOnly bool   `help:"Mark a database that was restored by other means, before Awda serves from it."`
	app.Settings
}

func (c restoreCommand) Run(ctx context.Context) error {
	const paused = "Every store is paused until the host lifts the pause. " +
		"No step that could have gone out before then, counting from its cart's creation, will be sent."
	switch {
	case c.MarkOnly == (c.File != ""):
		return errors.New("give either a file or --mark-only")
	case c.MarkOnly:
		return printOnSuccess("Marked. "+paused, app.MarkRestored(ctx, commandConfig(c.Settings)))
	default:
		return printOnSuccess("Restored. "+paused, app.Restore(ctx, commandConfig(c.Settings), c.File))
	}
}

type keysCommand struct {
	Rotate rotateCommand `cmd:"" help:"Reseal everything under the first key of the list. It may be interrupted and run again."`
}

type rotateCommand struct{ app.Settings }

func (c rotateCommand) Run(ctx context.Context) error {
	err := app.RotateKeys(ctx, commandConfig(c.Settings), os.Stdout)
	return printOnSuccess("Everything is under the newest key. The others are needed only for older backups.", err)
}

type doctorCommand struct {
	Store *shop.StoreID `placeholder:"ID" help:"Check Awda's guesses about Salla on this store instead. Exits 3 if one is contradicted."`
	Watch time.Duration `placeholder:"10m" help:"With --store, first wait this long for a purchase, and time how soon Salla shows it."`
	app.Settings
}

func (c doctorCommand) Run(ctx context.Context) error {
	switch {
	case c.Watch < 0 || c.Watch > 0 && c.Store == nil:
		return errors.New("--watch needs --store, and a time such as 10m")
	case c.Store == nil:
		return app.Doctor(ctx, commandConfig(c.Settings), os.Stdout)
	default:
		return app.DoctorStore(ctx, commandConfig(c.Settings), app.StoreCheck{Store: *c.Store, Watch: c.Watch, Out: os.Stdout})
	}
}

type versionCommand struct{}

// Run prints what the Go toolchain has stamped: a tag, or a commit and its time.
func (versionCommand) Run() error {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return errors.New("the binary was built without its version")
	}
	fmt.Println("awda", build.Main.Version, build.GoVersion)
	return nil
}
