// Package bench measures Awda beside its peers, on one PostgreSQL with durable commits.
package bench

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
)

const clients = 64

var (
	rounds = flag.Int("rounds", 3, "how often each side of a comparison runs")
	scale  = flag.Float64("scale", 1, "multiplies every count of carts and stores, for a quick trial")
)

func TestMain(m *testing.M) {
	if err := os.Setenv("AWDA_TEST_FSYNC", "1"); err != nil {
		panic(err)
	}
	os.Exit(pgtest.Main(m))
}

func scaled(n int) int { return max(1, int(float64(n)**scale)) }

// productionPolling makes the queues poll as they do in production, instead of being woken by the test world.
func productionPolling(config *app.Config) { config.Poll, config.Ticks = 0, nil }

// side is one of two things that are compared. It returns its rate.
type side struct {
	name string
	run  func(*testing.B) float64
}

// compare runs two sides in turn, each first in every other round, and prints the ratio of their medians.
func compare(b *testing.B, figure, unit string, ours, theirs side) {
	rates := map[string][]float64{}
	for round := range *rounds {
		for _, s := range [][]side{{ours, theirs}, {theirs, ours}}[round%2] {
			if !b.Run(s.name, func(b *testing.B) { rates[s.name] = append(rates[s.name], s.run(b)) }) {
				b.FailNow()
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(rates)) {
		r := rates[name]
		fmt.Printf("%s: %.0f %s (%.0f to %.0f)\n", name, quantile(r, 0.5), unit, slices.Min(r), slices.Max(r))
	}
	if len(rates) == 2 { // -bench may have picked one side, to profile it
		fmt.Printf("%s=%.2f\n", figure, quantile(rates[ours.name], 0.5)/quantile(rates[theirs.name], 0.5))
	}
}

func quantile[T float64 | time.Duration](values []T, share float64) T {
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)-1)+0.5)]
}

// post delivers webhooks from all the clients at once, and returns how long each waited.
func post(tb testing.TB, w *world.World, url string, webhooks []fakesalla.Webhook) []time.Duration {
	var (
		next    atomic.Int64
		running sync.WaitGroup
		waits   = make([]time.Duration, len(webhooks))
	)
	for range clients {
		running.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(webhooks); i = int(next.Add(1)) - 1 {
				began := time.Now()
				if status, err := webhooks[i].Post(tb.Context(), w.Client, url+"/webhooks/salla"); status != http.StatusOK {
					tb.Errorf("a webhook got %d, %v", status, err)
					return
				}
				waits[i] = time.Since(began)
			}
		})
	}
	running.Wait()
	return waits
}

func count(tb testing.TB, w *world.World, sql string) (n int) {
	tb.Helper()
	assert.NoError(tb, w.Pool.QueryRow(tb.Context(), sql).Scan(&n))
	return n
}

func wantCount(tb testing.TB, w *world.World, rows string, want int) {
	tb.Helper()
	if got := count(tb, w, `SELECT count(*) FROM `+rows); got != want {
		tb.Fatalf("%s: %d rows, want %d", rows, got, want)
	}
}

// peerPool gives a peer 20 connections, as many as Awda's two pools have together. The other four are those for long work.
func peerPool(b *testing.B, w *world.World) *pgxpool.Pool {
	return pgtest.Open(b, w.Config.DatabaseURL+"&pool_max_conns=24")
}
