package bench

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/awda/awda/internal/hooks/feed"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/worldtest"
)

// BenchmarkEndpoints times reminders in 20 stores, each of whose endpoints asks for
// every event of carts and messages.
func BenchmarkEndpoints(b *testing.B) {
	events, err := json.Marshal(append(feed.Carts.Types(), feed.Messages.Types()...))
	must(b, err)
	open := func(s *world.Store) *world.Endpoint { return s.OpenEndpoint(`"events": ` + string(events)) }
	run := func(name string, prepare func(*world.Store)) {
		b.Run(name, func(b *testing.B) {
			w := worldtest.NewAt(b, time.Now(), production)
			stores := openStores(w, 20)
			for _, store := range stores {
				prepare(store)
			}
			b.ReportMetric(newLoad(stores, scaled(10_000)).run(b, w.URL()), "carts/s")
			if name == "none" {
				wantCount(b, w, "webhook_deliveries", 0)
			}
		})
	}
	run("none", func(*world.Store) {})
	run("healthy", func(s *world.Store) { open(s) })
	run("hanging", func(s *world.Store) { open(s).Hang() })
}
