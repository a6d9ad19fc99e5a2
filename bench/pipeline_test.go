package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/worldtest"
)

const pipelineStores, fleetStores = 4, 1000

var duePolicy = worldtest.Policy(`"backfill": "24h"`, "1h")

// load is a set of carts whose reminders are due as soon as their webhooks arrive.
type load struct {
	world    *world.World
	stores   []*world.Store
	webhooks []fakesalla.Webhook
	before   int // reminders that the stores had sent
}

func openStores(w *world.World, count int) []*world.Store {
	return w.LiveStores("Bench", count, duePolicy)
}

func newLoad(stores []*world.Store, carts int) load {
	l := load{world: stores[0].World, stores: stores}
	shoppers := make([][]fakesalla.Shopper, len(stores))
	for i := range carts {
		store := stores[i%len(stores)]
		cart := store.PutCart(fakesalla.Cart{Shopper: store.NewShopper("Sara"), UpdatedAt: l.world.Clock.Now().Add(-2 * time.Hour)})
		shoppers[i%len(stores)], l.webhooks = append(shoppers[i%len(stores)], cart.Shopper), append(l.webhooks, store.CartAbandoned(cart))
	}
	for i, store := range stores {
		store.Grant(shoppers[i]...)
	}
	l.world.Settle()
	l.before = l.sent()
	return l
}

func (l load) sent() (n int) {
	for _, store := range l.stores {
		n += store.SMS.Count()
	}
	return n - l.before
}

func (l load) await() {
	for sent := l.sent(); sent < len(l.webhooks); sent = l.sent() {
		l.world.Await("more reminders", func() bool { return l.sent() > sent })
	}
}

// run returns the carts a second, from the first webhook to the last provider call.
func (l load) run(b *testing.B, url string) float64 {
	history := func() int { return count(b, l.world, `SELECT count(*) FROM cart_log`) }
	before, began := history(), time.Now()
	post(b, l.world, url, l.webhooks)
	l.await()
	rate := float64(len(l.webhooks)) / time.Since(began).Seconds()
	const entriesPerCart = 8
	l.world.Await("the last answers to be recorded", func() bool { return history()-before >= entriesPerCart*len(l.webhooks) })
	if l.sent() != len(l.webhooks) || history()-before != entriesPerCart*len(l.webhooks) {
		b.Fatalf("%d reminders and %d entries of history for %d carts", l.sent(), history()-before, len(l.webhooks))
	}
	return rate
}

func freshLoad(b *testing.B, stores int) load {
	return newLoad(openStores(worldtest.NewAt(b, time.Now(), productionPolling), stores), scaled(10_000))
}

func besideRiver(b *testing.B, figure string, stores int) {
	compare(b, figure, "carts/s", side{"awda", func(b *testing.B) float64 {
		l := freshLoad(b, stores)
		defer wantCount(b, l.world, "webhook_deliveries", 0) // no store has an endpoint
		return l.run(b, l.world.URL())
	}}, side{"river", func(b *testing.B) float64 {
		l := freshLoad(b, stores)
		l.world.StopProcesses()
		return l.run(b, startRiver(b, l.world, l.stores))
	}})
}

func BenchmarkFleet(b *testing.B) { besideRiver(b, "fleet_ratio", scaled(fleetStores)) }

func BenchmarkPipeline(b *testing.B) { besideRiver(b, "pipeline_ratio", pipelineStores) }

func BenchmarkSlowProviders(b *testing.B) {
	l := freshLoad(b, pipelineStores)
	for _, store := range l.stores {
		store.SMS.OnAttempt(func(fakeproviders.Attempt) fakeproviders.Behaviour {
			time.Sleep(300 * time.Millisecond)
			return fakeproviders.Behaviour{}
		})
	}
	fmt.Printf("with_300ms_providers=%.0f carts/s over %d stores\n", l.run(b, l.world.URL()), pipelineStores)
}
