// Package demo tells Awda's story in a terminal. It runs the production wiring
// against the stand-ins, and reads every outcome back from them and from the API.
package demo

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/embeddedpg"
	"github.com/awda/awda/internal/sandbox/world"
)

// callTimeout is short because one scene really waits for it.
const callTimeout = 2 * time.Second

var errInterrupted = errors.New("the demo was stopped before its end")

// Config configures a demo.
type Config struct {
	Out    io.Writer
	Logger *slog.Logger // the engine's
	Listen string
	Exit   bool // end with the story, rather than with the context
}

// Run tells the story and leaves nothing behind. It fails if an outcome was wrong.
func Run(ctx context.Context, config Config) error {
	err := run(ctx, config, config.tune)
	if errors.Is(err, errInterrupted) && !config.Exit {
		return nil
	}
	return err
}

func (c Config) tune(settings *app.Config) {
	settings.Listen, settings.CallTimeout, settings.Demo = c.Listen, callTimeout, true
}

func run(ctx context.Context, config Config, tune func(*app.Config)) (err error) {
	out := newTerminal(config.Out)
	out.introduce()

	dir, err := os.MkdirTemp("", "awda-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	cluster, err := embeddedpg.Start(ctx, embeddedpg.Config{Dir: dir, Disposable: true})
	if err != nil {
		return unlessInterrupted(ctx, err)
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()

	// The story begins early enough for the simulated month to end today.
	host, opening := &host{ctx: ctx}, sendingHourOn(time.Now().AddDate(0, 0, -2*historyDays))
	w, err := world.Start(host, world.Config{
		DatabaseURL: cluster.URL(embeddedpg.Database), Start: opening, Logger: config.Logger, Tune: tune,
	})
	if err != nil {
		return unlessInterrupted(ctx, err)
	}
	defer func() { err = errors.Join(err, w.Close()) }()

	s := newStory(w, out, opening)
	if err := host.run(s.tell); err != nil {
		return unlessInterrupted(ctx, err)
	}
	if !config.Exit {
		if err := stayUp(ctx, host, s); err != nil {
			return unlessInterrupted(ctx, err)
		}
	}
	return s.verdict()
}

// stayUp gives the console something to show, and serves the playground until the context ends.
func stayUp(ctx context.Context, host *host, s *story) error {
	s.out.line("\nSimulated shoppers are now spending a month in another store…")
	var p *playground
	if err := host.run(func() { p = newPlayground(host, simulateMonth(s.world)) }); err != nil {
		return err
	}
	return p.serve(ctx, func(url string) { s.out.invite(url, s.world.Config.AdminToken, s.sights) })
}

// unlessInterrupted keeps Ctrl-C from being reported as whatever it cut short.
func unlessInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errInterrupted
	}
	return err
}
