package bench

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

// BenchmarkIngest times webhooks of 1.5 kB until their acknowledgement. Awda is applying them meanwhile.
func BenchmarkIngest(b *testing.B) {
	var waits []time.Duration
	ingest := func(b *testing.B, receiver func(*world.World) string) (rate float64, waits []time.Duration) {
		w := worldtest.New(b, productionPolling)
		store, webhooks := w.LiveStore("Bench", ""), make([]fakesalla.Webhook, scaled(20_000))
		for i := range webhooks {
			webhooks[i] = store.CartAbandoned(store.PutCart(fakesalla.Cart{
				Shopper: store.NewShopper("Sara"), Products: slices.Repeat([]shop.ProductID{fakesalla.DefaultProduct}, 17),
			}))
		}
		url := receiver(w)
		began := time.Now()
		waits = post(b, w, url, webhooks)
		rate = float64(len(webhooks)) / time.Since(began).Seconds()
		wantCount(b, w, `inbox_events WHERE kind = 'abandoned.cart'`, len(webhooks))
		return rate, waits
	}
	compare(b, "ingest_ratio", "webhooks/s",
		side{"awda", func(b *testing.B) float64 {
			rate, own := ingest(b, (*world.World).URL)
			waits = append(waits, own...)
			return rate
		}},
		side{"one_insert", func(b *testing.B) float64 {
			rate, _ := ingest(b, func(w *world.World) string { return plainReceiver(b, w) })
			return rate
		}})
	if waits != nil {
		fmt.Printf("acknowledgement_p99=%s\n", quantile(waits, 0.99).Round(100*time.Microsecond))
	}
}

// plainReceiver checks the signature and inserts the body, and neither parses, seals nor queues it.
func plainReceiver(b *testing.B, w *world.World) string {
	w.StopProcesses()
	pool := peerPool(b, w)
	router, verifier := chi.NewRouter(), salla.NewWebhooks(w.Config.SallaWebhookSecret, nil)
	router.Post("/webhooks/salla", func(reply http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || !verifier.Verify(r.Header, body) {
			reply.WriteHeader(http.StatusUnauthorized)
			return
		}
		key := sha256.Sum256(body)
		_, err = pool.Exec(r.Context(), `
			INSERT INTO inbox_events VALUES ('plain', $1, 'salla', 'abandoned.cart', $1, $2, now()) ON CONFLICT DO NOTHING`, key[:], body)
		if err != nil {
			reply.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	server := httptest.NewServer(router)
	b.Cleanup(server.Close)
	return server.URL
}
