package bench

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// BenchmarkSale has 600 carts fall due at once in a store that may make 120 calls a minute. The store has had 100 orders
// today, and gets another every five seconds. The minute is counted once the quota's first burst is spent.
func BenchmarkSale(b *testing.B) {
	const quota, carts, earlierOrders, orderEvery, burst = 120, 600, 100, 5 * time.Second, 30 * time.Second
	stores := openStores(worldtest.NewAt(b, time.Now(), productionPolling), 1)
	store := stores[0]
	order := func() {
		store.World.Deliver(store.OrderCreated(store.PutOrder(fakesalla.Order{Shopper: store.NewShopper("Noura")})))
	}
	for range earlierOrders {
		order()
	}
	store.SetQuota(quota)
	store.Sweep() // from whose replies Awda learns the quota
	l := newLoad(stores, carts)
	post(b, l.world, l.world.URL(), l.webhooks)

	sell := func(duration time.Duration) (reminders, calls int) {
		reminders, calls = l.sent(), len(store.Calls())
		for end := time.Now().Add(duration); time.Now().Before(end); time.Sleep(min(orderEvery, time.Until(end))) {
			order()
		}
		return l.sent() - reminders, len(store.Calls()) - calls
	}
	sell(burst)
	reminders, calls := sell(time.Minute)
	for _, call := range store.Calls() {
		if call.Status == http.StatusTooManyRequests {
			b.Fatalf("a call was refused for the quota: %+v", call)
		}
	}
	fmt.Printf("sale_reminders_per_minute=%d, with %d calls\n", reminders, calls)
}
