package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

func reread(store *world.Store, cart shop.CartID) world.Reply {
	return store.World.Call(http.MethodPost, store.Path("/carts/"+string(cart)+"/reread"), "")
}

func searchCarts(store *world.Store, query string) world.Reply {
	return store.World.Call(http.MethodPost, store.Path("/carts/search"), query)
}

func TestRereadAppliesWhatTheStoreSaysAndNeverResends(t *testing.T) {
	w, store := liveStore(t)
	w.Skip(time.Minute)
	cart := store.PutCart(fakesalla.Cart{Shopper: store.Consenting("Sara")})
	assert.Equal(t, "a cart that was unheard of", world.Decode[world.CartView](w, reread(store, cart.ID)).State, "scheduled")

	w.Pass(time.Hour)
	assert.Equal(t, "status after its reminder", reread(store, cart.ID).Status, http.StatusOK)
	w.Pass(time.Hour)
	assert.Equal(t, "reminders", len(store.Received(cart.Shopper)), 1)

	cart.Status = shop.CartPurchased
	store.PutCart(cart)
	history := world.Decode[world.CartView](w, reread(store, cart.ID)).History
	last := history[len(history)-1]
	assert.Equal(t, "the last change", []string{last.To, last.Trigger}, []string{"converted", "reread"})
}

func TestRereadOfNoCartLeavesNoRecord(t *testing.T) {
	w, store := liveStore(t)
	expectProblem(t, w, "an unknown id", reread(store, "404"), http.StatusNotFound)
	expectProblem(t, w, "no id at all", reread(store, "my%20cart"), http.StatusUnprocessableEntity, "path.id")
	assert.Equal(t, "its state", store.View(fakesalla.Cart{ID: "404"}).State, "")
}

func TestSearchRepairsOneShoppersCarts(t *testing.T) {
	w, store := liveStore(t)
	w.Skip(time.Minute)
	changed := store.Abandon(fakesalla.Cart{Shopper: store.Consenting("Sara")})
	w.Skip(time.Minute)
	changed.Products, changed.UpdatedAt = []shop.ProductID{}, w.Clock.Now()
	store.PutCart(changed)
	unheard := store.PutCart(fakesalla.Cart{Shopper: store.Consenting("Huda")})
	strangers := store.PutCart(fakesalla.Cart{Shopper: store.Consenting("Noor")})

	type found struct {
		ID    shop.CartID
		State string
	}
	search := func(query string) []found {
		return world.Decode[struct{ Carts []found }](w, searchCarts(store, query)).Carts
	}
	assert.Equal(t, "by customer", search(fmt.Sprintf(`{"customer": %q}`, changed.Shopper.ID)), []found{{changed.ID, "suppressed"}})
	record := get[sweepRecords](w, store.Path("/sweeps")).Sweeps[0]
	assert.Equal(t, "its record", record,
		sweepRecord{ID: record.ID, Trigger: "searched", Calls: 2, CartPages: 1, Findings: map[string]int{"changed_remotely": 1}})

	typed := strings.Replace(unheard.Shopper.Phone, "+966", "0", 1)
	assert.Equal(t, "by a phone as it is typed", len(search(fmt.Sprintf(`{"phone": %q}`, typed))), 1)
	assert.Equal(t, "nobody's", search(`{"customer": "1"}`), []found{})
	w.Settle()
	assert.Equal(t, "states", []string{store.View(unheard).State, store.View(strangers).State}, []string{"scheduled", ""})
}

func TestSearchNeedsOneWayToNameAShopper(t *testing.T) {
	w, store := liveStore(t)
	for query, field := range map[string]string{
		`{}`: "customer", `{"customer": "1", "phone": "0501234567"}`: "customer", `{"customer": "Sara"}`: "customer", `{"phone": "12"}`: "phone",
	} {
		expectProblem(t, w, query, searchCarts(store, query), http.StatusUnprocessableEntity, field)
	}
}

func TestStoreThatCannotBeAskedChangesNothing(t *testing.T) {
	w, store := liveStore(t)
	w.Skip(time.Minute)
	cart := store.Abandon(fakesalla.Cart{Shopper: store.Consenting("Sara")})
	w.Settle()
	for _, test := range []struct {
		fault  fakesalla.Fault
		status int
	}{
		{fakesalla.Fault{Status: http.StatusNotFound, Body: "<html>"}, http.StatusBadGateway},
		{fakesalla.Fault{Status: http.StatusTooManyRequests, RetryAfter: time.Minute}, http.StatusTooManyRequests},
	} {
		store.OnCall(func(fakesalla.Call) *fakesalla.Fault { return &test.fault })
		expectProblem(t, w, "a reread", reread(store, cart.ID), test.status)
		reply := searchCarts(store, `{"customer": "1"}`)
		expectProblem(t, w, "a search", reply, test.status)
		assert.Equal(t, "it says when to try again", reply.Header.Get("Retry-After") != "", test.fault.RetryAfter > 0)
	}
	assert.Equal(t, "state", store.View(cart).State, "scheduled")
}
