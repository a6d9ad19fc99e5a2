package bench

import (
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/spawn"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// startSeparateProcess starts a world whose Awda runs as a separate process, so that its memory can be measured.
func startSeparateProcess(b *testing.B) (w *world.World, process *spawn.Process) {
	binary := filepath.Join(b.TempDir(), "awda")
	b.Chdir("..") // to the product's own module
	assert.NoError(b, spawn.Build(b.Context(), binary))
	w, err := world.Start(b, world.Config{
		DatabaseURL: pgtest.Migrated(b), Start: time.Now(), Logger: slog.Default(),
		Launch: func(config app.Config) (_ world.Process, err error) {
			process, err = spawn.Start(binary, config.Settings, io.Discard)
			return process, err
		},
	})
	assert.NoError(b, err)
	b.Cleanup(func() { assert.NoError(b, w.Close()) })
	return w, process
}

// lateness leaves a cart every tenth of a second while a condition holds, and
// returns how long after falling due each was reminded.
func lateness(store *world.Store, while func(left int) bool) (late []time.Duration) {
	const delay = 2 * time.Second
	var carts []fakesalla.Cart
	store.Publish(worldtest.Policy("", delay.String()))
	for ; len(carts) == 0 || while(len(carts)); time.Sleep(100 * time.Millisecond) {
		carts = append(carts, store.Abandon(fakesalla.Cart{Shopper: store.Consenting("Sara")}))
	}
	for _, cart := range carts {
		store.World.Await("a reminder", func() bool { return len(store.Received(cart.Shopper)) == 1 })
		late = append(late, store.Received(cart.Shopper)[0].At.Sub(cart.UpdatedAt.Add(delay)))
	}
	return late
}

// BenchmarkBacklog has a large store's carts all fall due at once, beside a small store.
func BenchmarkBacklog(b *testing.B) {
	w, process := startSeparateProcess(b)
	large, small := w.LiveStore("Large", duePolicy), w.LiveStore("Small", "")
	baseline := lateness(w.LiveStore("Alone", ""), func(left int) bool { return left < 200 })
	fmt.Printf("lateness_p99=%s with no backlog\n", quantile(baseline, 0.99).Round(time.Millisecond))

	large.Patch(`{"paused": true}`)
	l := newLoad([]*world.Store{large}, scaled(50_000))
	post(b, w, w.URL(), l.webhooks)
	w.Settle()
	large.Patch(`{"paused": false}`)
	late := lateness(small, func(int) bool { return l.sent() < len(l.webhooks) })
	fmt.Printf("small_store_lateness_p99=%s (at most %s) while %d carts are due\n",
		quantile(late, 0.99).Round(time.Millisecond), slices.Max(late).Round(time.Millisecond), len(l.webhooks))
	w.StopProcesses()
	fmt.Printf("peak_memory=%d MB\n", process.PeakMemory()>>20)
}
