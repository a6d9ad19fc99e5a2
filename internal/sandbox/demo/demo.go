// Package demo tells Awda's story in a terminal. It runs the production wiring
// against the stand-ins, and reads every outcome back from them and from the API.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/embeddedpg"
	"github.com/awda/awda/internal/sandbox/world"
)

// callTimeout is short because one scene waits for it in real time.
const callTimeout = 2 * time.Second

// The demo's tables stay small, so planning a statement costs more than running it, and any plan will do.
var databaseSettings = []string{"plan_cache_mode=force_generic_plan", "jit=off", "autovacuum=off"}

// smallPool is enough for one visitor, and each further connection would have to plan every statement again.
const smallPool = "&pool_max_conns=6"

var errInterrupted = errors.New("the demo was stopped before its end")

// Config configures a demo.
type Config struct {
	Out    io.Writer
	Logger *slog.Logger // the engine's
	Listen string
	Exit   bool // exit when the story ends, instead of serving until the context does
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
	out.printIntro()

	dir, err := os.MkdirTemp("", "awda-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	cluster, err := embeddedpg.Start(ctx, embeddedpg.Config{Dir: dir, Disposable: true, Settings: databaseSettings})
	if err != nil {
		return unlessInterrupted(ctx, err)
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()

	// The story begins early enough for the simulated month to end today.
	host, start := world.NewRunner(ctx), sendingHourOn(time.Now().AddDate(0, 0, -2*historyDays))
	w, err := world.Start(host, world.Config{
		DatabaseURL: cluster.URL(embeddedpg.Database) + smallPool, Start: start, Logger: config.Logger, Tune: tune,
	})
	if err != nil {
		return unlessInterrupted(ctx, err)
	}
	defer func() { err = errors.Join(err, w.Close()) }()

	s := newStory(w, out, start)
	if err := host.Run(s.play); err != nil {
		return unlessInterrupted(ctx, fmt.Errorf("the story cannot go on: %w", err))
	}
	if !config.Exit {
		if err := servePlayground(ctx, host, s); err != nil {
			return unlessInterrupted(ctx, err)
		}
	}
	return s.result()
}

// servePlayground simulates a month of shoppers so that the console has something to show, and then
// serves the playground until the context ends.
func servePlayground(ctx context.Context, host *world.Runner, s *story) error {
	s.out.line("\nSimulated shoppers are now spending a month in another store…")
	var p *playground
	if err := host.Run(func() { p = newPlayground(host, simulateMonth(s.world)) }); err != nil {
		return err
	}
	return p.serve(ctx, func(url string) { s.out.printLinks(url, s.world.Config.AdminToken, s.suggestions) })
}

// unlessInterrupted returns errInterrupted after Ctrl-C, instead of the error of whatever step was cut short.
func unlessInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errInterrupted
	}
	return err
}
