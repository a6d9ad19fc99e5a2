// Chaos runs real Awda processes on a PostgreSQL with a standby, and injects every fault that they promise to survive.
// It then checks, from what the stand-ins saw, that no reminder was sent twice or after a stop, and that no event was lost.
package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/awda/awda/internal/sandbox/world"
)

type options struct {
	Seed      uint64 `help:"Replays a run's choices, though not its timing (default: a new one)."`
	Carts     int    `default:"20000"`
	Stores    int    `default:"1000"`
	Rate      int    `default:"80" help:"Carts a second."`
	PgBouncer bool   `name:"pgbouncer" help:"Put PgBouncer, in transaction mode, before the database, which then has no standby."`
	Without   string `enum:",${guards}" default:"" help:"A guard to omit: ${guards}."`
}

func main() {
	var o options
	command := kong.Parse(&o, kong.Vars{"guards": strings.Join(guardNames(), ",")})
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
	c := &chaosRun{options: o, host: world.NewRunner(ctx), began: time.Now()}
	defer func() { err = errors.Join(err, c.close()) }()
	var broken error
	failure := c.host.Run(func() {
		c.setUp()
		c.injectFaults()
		c.drain()
		r := c.check(c.stores)
		r.lostEvents = append(r.lostEvents, c.findLostEvents()...)
		r.unexplained = c.findUnexplained()
		broken = r.print(c)
	})
	return errors.Join(broken, failure)
}
