package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
)

type sweepRecord struct {
	ID, Trigger string
	Calls       int
	CartPages   int  `json:"cart_pages"`
	OrderPages  int  `json:"order_pages"`
	EndedPass   bool `json:"ended_pass"`
	Findings    map[string]int
}

type sweepRecords struct{ Sweeps []sweepRecord }

type findingRecord struct{ Sweep, Kind, Cart, Order, Detail, Repair, State, Reason string }

type findingRecords struct{ Findings []findingRecord }

func TestSweepsAndFindingsAreOnRecord(t *testing.T) {
	w, store := liveStore(t)
	other := w.LiveStore("Other", "")
	w.Skip(time.Minute)
	gone := store.Abandon(fakesalla.Cart{Shopper: store.Consenting("Sara")})
	w.Settle()
	store.RemoveCart(gone.ID)
	garbled := store.PutCart(fakesalla.Cart{Garbled: true})
	order := store.PutOrder(fakesalla.Order{Shopper: store.NewShopper("Huda")})
	began := w.Clock.Now()
	assert.Equal(t, "the request's status", w.Call(http.MethodPost, store.Path("/reconcile"), "").Status, http.StatusAccepted)
	w.Settle()

	sweeps := pages(w, store.Path("/sweeps"), 1, func(page sweepRecords) []sweepRecord { return page.Sweeps })
	latest, first := sweeps[0][0].ID, sweeps[1][0].ID
	assert.Equal(t, "sweeps", sweeps, [][]sweepRecord{
		{{
			ID: latest, Trigger: "requested", Calls: 4, CartPages: 1, OrderPages: 1, EndedPass: true,
			Findings: map[string]int{"missing_order": 1, "unreadable_row": 1, "missing_remotely": 1},
		}},
		{{ID: first, Trigger: "authorized", Calls: 2, CartPages: 1, OrderPages: 1, EndedPass: true, Findings: map[string]int{}}},
	})
	findings := pages(w, store.Path("/findings"), 2, func(page findingRecords) []findingRecord { return page.Findings })
	assert.Equal(t, "findings", findings, [][]findingRecord{
		{
			{Sweep: latest, Kind: "missing_remotely", Cart: string(gone.ID), Repair: "read", State: "expired", Reason: "not_found"},
			{Sweep: latest, Kind: "unreadable_row", Cart: string(garbled.ID), Detail: "total is missing or unreadable", Repair: "skipped"},
		},
		{{Sweep: latest, Kind: "missing_order", Order: string(order.ID), Repair: "recorded"}},
	})
	count := func(path string) int { return len(get[findingRecords](w, path).Findings) }
	assert.Equal(t, "findings of this sweep, of the first, and through another store",
		[]int{
			count(store.Path("/findings?sweep=" + latest)), count(store.Path("/findings?sweep=" + first)),
			count(other.Path("/findings?sweep=" + latest)),
		},
		[]int{3, 0, 0})
	expectProblem(t, w, "a bad sweep", w.Call(http.MethodGet, store.Path("/findings?sweep=last"), ""),
		http.StatusUnprocessableEntity, "query.sweep")

	status := get[struct {
		LastPassEndedAt time.Time `json:"last_pass_ended_at"`
	}](w, store.Path("/reconcile"))
	assert.Equal(t, "the last whole pass is this one", status.LastPassEndedAt.After(began), true)
}
