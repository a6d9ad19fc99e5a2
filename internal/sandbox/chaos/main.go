// Chaos runs real Awda processes on one PostgreSQL through every fault that they
// promise to survive, and judges them by what the stand-ins saw.
package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

type options struct {
	Seed      uint64 `help:"Replays a run's choices, though not its timing (default: a new one)."`
	Carts     int    `default:"100000"`
	Stores    int    `default:"100"`
	Rate      int    `default:"180" help:"Carts a second."`
	PgBouncer bool   `name:"pgbouncer" help:"Put PgBouncer, in transaction mode, before the database."`
	Without   string `enum:",stop-check,second-look,unknown-outcome,commit-first" default:"" help:"Leave one guard out, and so fail."`
}

func main() {
	var o options
	command := kong.Parse(&o)
	if o.Seed == 0 {
		o.Seed = 1 + rand.Uint64N(1_000_000)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	command.FatalIfErrorf(err)
}

func run(ctx context.Context, o options) (err error) {
	fmt.Printf("seed=%d carts=%d stores=%d\n", o.Seed, o.Carts, o.Stores)
	c := &campaign{options: o, host: &host{ctx: ctx}, began: time.Now()}
	defer func() { err = errors.Join(err, c.close()) }()
	var running sync.WaitGroup
	running.Go(func() { // a goroutine of its own, for the host to end
		c.setUp()
		c.storm()
		c.drain()
		v := c.judge()
		v.lostEvents = append(v.lostEvents, c.unremembered()...)
		err = v.print(c)
	})
	running.Wait()
	return errors.Join(err, c.host.failure)
}

// host lets the world end the run, from the run's own goroutine.
type host struct {
	ctx     context.Context
	failure error
}

func (h *host) Context() context.Context { return h.ctx }

func (*host) Helper() {}

func (h *host) Fatalf(format string, args ...any) {
	h.failure = fmt.Errorf(format, args...)
	runtime.Goexit()
}
