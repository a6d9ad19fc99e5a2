package app_test

import (
	"encoding/json"
	"testing"

	"github.com/awda/awda/internal/hooks/feed"
	"github.com/awda/awda/internal/sandbox/world"
)

// BenchmarkEndpoints is BenchmarkPipeline with 20 stores, each of whose endpoints
// asks for every event of carts and messages.
func BenchmarkEndpoints(b *testing.B) {
	events, err := json.Marshal(append(feed.Carts.Types(), feed.Messages.Types()...))
	if err != nil {
		b.Fatal(err)
	}
	open := func(s *world.Store) *world.Endpoint { return s.OpenEndpoint(`"events": ` + string(events)) }
	run := func(name string, prepare func(*world.Store)) {
		b.Run(name, func(b *testing.B) {
			w, _ := remindAll(b, 20, prepare)
			var deliveries int
			err := w.Pool.QueryRow(b.Context(), `SELECT count(*) FROM webhook_deliveries`).Scan(&deliveries)
			if err != nil || (deliveries == 0) != (name == "none") && b.N > 1 {
				b.Fatalf("%d deliveries: %v", deliveries, err)
			}
			b.ReportMetric(float64(deliveries)/float64(b.N), "deliveries/cart")
		})
	}
	run("none", func(*world.Store) {})
	run("healthy", func(s *world.Store) { open(s) })
	run("hanging", func(s *world.Store) { open(s).Hang() })
}
