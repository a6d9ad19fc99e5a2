package bench

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/awda/awda/internal/integration/feed"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// BenchmarkEndpoints times reminders in 20 stores, each of whose endpoints asks for
// every event of carts and messages.
func BenchmarkEndpoints(b *testing.B) {
	events, err := json.Marshal(append(feed.Carts.Types(), feed.Messages.Types()...))
	assert.NoError(b, err)
	open := func(s *world.Store) *world.Endpoint { return s.OpenEndpoint(`"events": ` + string(events)) }
	with := func(name string, prepare func(*world.Store)) side {
		return side{name, func(b *testing.B) float64 {
			w := worldtest.NewAt(b, time.Now(), productionPolling)
			stores := openStores(w, 20)
			for _, store := range stores {
				prepare(store)
			}
			return newLoad(stores, scaled(3000)).run(b, w.URL())
		}}
	}
	compare(b, "hanging_endpoints_ratio", "carts/s",
		with("hanging", func(s *world.Store) { open(s).Hang() }), with("healthy", func(s *world.Store) { open(s) }))
}
