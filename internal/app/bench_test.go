package app_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/internal/sandbox/storefront"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/worldtest"
	"github.com/awda/awda/workflow/shop"
)

const benchClients = 64

func productionPoll(config *app.Config) { config.Poll = 0 }

// BenchmarkIngest times webhooks of about 1.5 kB from request to acknowledgement.
func BenchmarkIngest(b *testing.B) {
	run := func(name string, receiver func(*testing.B, *world.World, *world.Store) (url string)) {
		b.Run(name, func(b *testing.B) {
			w := worldtest.New(b, productionPoll)
			store := w.LiveStore("Bench", "")
			webhooks := make([]storefront.Webhook, b.N)
			for i := range webhooks {
				webhooks[i] = store.CartAbandoned(store.PutCart(storefront.Cart{
					Shopper: store.NewShopper("Sara"), Products: slices.Repeat([]shop.ProductID{storefront.DefaultProduct}, 17),
				}))
			}
			url := receiver(b, w, store)
			b.ResetTimer()
			postAll(b, w, url, webhooks)
			b.StopTimer()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "webhooks/s")
			b.ReportMetric(float64(len(webhooks[0].Body)), "B/webhook")
			var stored int
			err := w.Pool.QueryRow(b.Context(), `SELECT count(*) FROM inbox_events WHERE kind = 'abandoned.cart'`).Scan(&stored)
			if err != nil || stored != b.N {
				b.Fatalf("%d of %d events are stored: %v", stored, b.N, err)
			}
		})
	}
	run("receiving", func(b *testing.B, w *world.World, store *world.Store) string {
		holdInbox(b, w, store)
		return w.URL() + "/webhooks/salla"
	})
	run("receiving and applying", func(_ *testing.B, w *world.World, _ *world.Store) string { return w.URL() + "/webhooks/salla" })
	run("one INSERT per request", func(b *testing.B, w *world.World, _ *world.Store) string { return plainReceiver(b, w) })
}

// holdInbox keeps the store's events from being applied.
func holdInbox(b *testing.B, w *world.World, store *world.Store) {
	tx, err := w.Pool.Begin(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	if _, err := tx.Exec(b.Context(), `SELECT pg_advisory_xact_lock($1)`, db.LockKey("inbox", string(store.StoreID()))); err != nil {
		b.Fatal(err)
	}
}

// plainReceiver is the yardstick: it checks the signature and inserts the body,
// and neither parses, seals nor queues it.
func plainReceiver(b *testing.B, w *world.World) string {
	pool, err := db.Open(b.Context(), w.Config.DatabaseURL)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(pool.Close)
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, []byte(w.Config.SallaWebhookSecret[0]))
		mac.Write(body)
		sum := mac.Sum(nil)
		if !hmac.Equal([]byte(hex.EncodeToString(sum)), []byte(r.Header.Get("X-Salla-Signature"))) {
			reply.WriteHeader(http.StatusUnauthorized)
			return
		}
		_, err := pool.Exec(r.Context(),
			`INSERT INTO inbox_events VALUES ('plain', $1, 'salla', 'abandoned.cart', $1, $2, now()) ON CONFLICT DO NOTHING`, sum, body)
		if err != nil {
			reply.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	b.Cleanup(server.Close)
	return server.URL
}

// BenchmarkPipeline times carts that are due at once, from the first webhook until
// the last SMS is accepted: each is stored, read, scheduled, read again with its
// shopper's orders, permitted and sent.
func BenchmarkPipeline(b *testing.B) {
	for _, count := range []int{1, 20} {
		b.Run(fmt.Sprint(count, " stores"), func(b *testing.B) {
			w := worldtest.New(b, productionPoll)
			stores, webhooks := make([]*world.Store, count), make([]storefront.Webhook, b.N)
			for i := range stores {
				stores[i] = w.LiveStore("Bench", worldtest.Policy(`"backfill": "24h"`, "1h"))
			}
			shoppers := make([][]storefront.Shopper, count)
			for i := range webhooks {
				store := stores[i%count]
				cart := store.PutCart(storefront.Cart{Shopper: store.NewShopper("Sara"), UpdatedAt: w.Clock.Now().Add(-2 * time.Hour)})
				shoppers[i%count], webhooks[i] = append(shoppers[i%count], cart.Shopper), store.CartAbandoned(cart)
			}
			for i, store := range stores {
				store.Grant(shoppers[i]...)
			}
			w.Settle()
			sent := func() (n int) {
				for _, store := range stores {
					n += store.SMS.Count()
				}
				return n
			}

			b.ResetTimer()
			postAll(b, w, w.URL()+"/webhooks/salla", webhooks)
			for sent() < b.N {
				before := sent()
				w.Await("more reminders", func() bool { return sent() > before })
			}
			b.StopTimer()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "carts/s")
			if w.Settle(); sent() != b.N {
				b.Fatalf("%d reminders for %d carts", sent(), b.N)
			}
		})
	}
}

func postAll(b *testing.B, w *world.World, url string, webhooks []storefront.Webhook) {
	var (
		next    atomic.Int64
		clients sync.WaitGroup
	)
	for range benchClients {
		clients.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(webhooks); i = int(next.Add(1)) - 1 {
				if status, err := webhooks[i].Post(b.Context(), w.Client, url); status != http.StatusOK {
					b.Errorf("a webhook got %d, %v", status, err)
					return
				}
			}
		})
	}
	clients.Wait()
}
