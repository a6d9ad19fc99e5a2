package retention_test

import (
	"fmt"
	"testing"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// copyEventsSQL fills the store with copies of a cart's event, each about a customer of its own.
const copyEventsSQL = `
	WITH copies AS (
		INSERT INTO inbox_events
		SELECT store_id, sha256(n::text::bytea), source, kind, sha256, sealed_body, received_at
		FROM inbox_events, generate_series(1, $1::int) n WHERE kind = 'abandoned.cart' RETURNING store_id, key)
	INSERT INTO inbox_mentions SELECT store_id, md5(key), key FROM copies`

// BenchmarkErasure erases a shopper with one cart from stores with few and with many other events.
func BenchmarkErasure(b *testing.B) {
	for _, events := range []int{1000, 150_000} {
		b.Run(fmt.Sprint("events=", events), func(b *testing.B) {
			w := worldtest.New(b)
			s := w.LiveStore("Store", "")
			s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("Other")})
			w.Settle()
			if _, err := w.Pool.Exec(b.Context(), copyEventsSQL, events); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				b.StopTimer()
				cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
				w.Settle()
				b.StartTimer()
				erase(s, cart.Shopper.Phone)
			}
		})
	}
}
