package bench

import (
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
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

const (
	realStores  = 20               // the others are copies of the first, and cannot be called
	idleWindow  = 45 * time.Second // three rounds of the guard
	statsDelay  = 11 * time.Second // within which an idle connection reports its statistics
	sweepPeriod = 10 * time.Minute // the default, so the first tick comes after the benchmark
)

// idleFleet is one process, and a database in which each store has a waiting cart and its pending reminder.
type idleFleet struct {
	*world.World
	stores   int
	callable []string // the ids of those that are not copies
}

func newIdleFleet(b *testing.B, binary string, stores int) idleFleet {
	w, err := world.Start(b, world.Config{
		DatabaseURL: pgtest.Migrated(b), Start: time.Now(), Logger: slog.Default(),
		Tune: func(config *app.Config) { config.ReconcileSchedule = "@every " + sweepPeriod.String() },
		Launch: func(config app.Config) (world.Process, error) {
			return spawn.Start(binary, config.Settings, io.Discard)
		},
	})
	assert.NoError(b, err)
	b.Cleanup(func() { assert.NoError(b, w.Close()) })
	f := idleFleet{World: w, stores: max(stores, realStores)}
	originals := w.LiveStores("Idle", realStores, worldtest.Policy("", "1h"))
	for _, s := range originals {
		s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
		f.callable = append(f.callable, string(s.StoreID()))
	}
	w.Settle()
	pgtest.CopyStore(b, w.Pool, originals[0].StoreID(), f.stores-realStores)
	// The carts of a real fleet were left all through the past hour. None falls due before the benchmark ends.
	assert.Must(w.Pool.Exec(b.Context(), `UPDATE outbox SET due_at = due_at - random() * interval '55 minutes'`))
	assert.Must(w.Pool.Exec(b.Context(), `VACUUM ANALYZE`))
	f.checkWaiting(b)
	return f
}

func (f idleFleet) checkWaiting(b *testing.B) {
	wantCount(b, f.World, `stores`, f.stores)
	wantCount(b, f.World, `carts WHERE state = 'scheduled'`, f.stores)
	wantCount(b, f.World, `outbox WHERE status = 'pending' AND due_at > now()`, f.stores)
}

// usage is what a database has done.
type usage struct{ milliseconds, transactions, pages float64 }

func (f idleFleet) usageSince(b *testing.B, before usage) (u usage) {
	assert.NoError(b, f.Pool.QueryRow(b.Context(), `
		SELECT active_time - $1, xact_commit + xact_rollback - $2::float8, blks_hit + blks_read - $3::float8
		FROM pg_stat_database WHERE datname = current_database()`,
		before.milliseconds, before.transactions, before.pages).Scan(&u.milliseconds, &u.transactions, &u.pages))
	return u
}

// BenchmarkIdleStores compares the time for which one process keeps the database busy in a large fleet and a small one. Both
// run at once, so that the machine's noise falls on both. No sweep runs meanwhile: sweeps cost the same for each store, and
// are measured apart.
func BenchmarkIdleStores(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "awda")
	b.Chdir("..") // to the product's own module
	assert.NoError(b, spawn.Build(b.Context(), binary))
	large, small := newIdleFleet(b, binary, scaled(10_000)), newIdleFleet(b, binary, scaled(100))
	time.Sleep(statsDelay)
	largeUsage, smallUsage := large.usageSince(b, usage{}), small.usageSince(b, usage{})
	time.Sleep(idleWindow)
	largeUsage, smallUsage = large.usageSince(b, largeUsage), small.usageSince(b, smallUsage)

	large.printLoad(largeUsage)
	small.printLoad(smallUsage)
	fmt.Printf("idle_ratio=%.2f between sweeps\n", largeUsage.milliseconds/smallUsage.milliseconds)
	large.measureSweeps(b, largeUsage.milliseconds/idleWindow.Seconds())
	large.checkWaiting(b)
	small.checkWaiting(b)
}

func (f idleFleet) printLoad(u usage) {
	seconds := idleWindow.Seconds()
	fmt.Printf("%d waiting stores: %.2f%% of one connection, %.0f transactions/s, %.0f pages/s\n",
		f.stores, u.milliseconds/seconds/10, u.transactions/seconds, u.pages/seconds)
}

// measureSweeps asks of the real stores what the schedule's tick asks of all, and takes the idle load off what that costs.
func (f idleFleet) measureSweeps(b *testing.B, idleMillisecondsPerSecond float64) {
	const ticks, between = 3, 3 * time.Second
	before, began := f.usageSince(b, usage{}), time.Now()
	for range ticks {
		assert.Must(f.Pool.Exec(b.Context(), `
			WITH checks AS (UPDATE subscription_checks SET due_at = now() WHERE store_id = ANY($1))
			UPDATE sweep_states SET requested_by = 'scheduled', requested_for = now() WHERE store_id = ANY($1)`, f.callable))
		time.Sleep(between)
	}
	time.Sleep(statsDelay)
	spent := f.usageSince(b, before).milliseconds - idleMillisecondsPerSecond*time.Since(began).Seconds()
	wantCount(b, f.World, `sweeps WHERE ended_at IS NOT NULL AND error = '' AND trigger = 'scheduled'`, ticks*realStores)
	each := spent / (ticks * realStores)
	fmt.Printf("sweep_cost=%.1f ms of database time with its check of subscriptions, which makes %.0f%% of one connection "+
		"for %d stores every %s\n", each, 100*each*float64(f.stores)/float64(sweepPeriod.Milliseconds()), f.stores, sweepPeriod)
}
