package reconcile_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
)

const ordersPerPage = 30

// placeKnownOrders adds orders that Awda has on record, one for each gap back from now.
func (f fixture) placeKnownOrders(count int, gap time.Duration) {
	f.t.Helper()
	ids, now := make([]string, count), f.w.Clock.Now()
	for i := range ids {
		ids[i] = string(f.PutOrder(fakesalla.Order{PlacedAt: now.Add(-time.Duration(i) * gap)}).ID)
	}
	_, err := f.w.Pool.Exec(f.t.Context(), `
		INSERT INTO orders (store_id, id, placed_at, as_of, status, pending_payment)
		SELECT $1, unnest($2::text[]), $3, $3, 'under_review', false`, f.StoreID(), ids, now)
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) loseOrder() fakesalla.Order {
	return f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Huda")})
}

// orderPages returns the pages of orders that some work asks for.
func (f fixture) orderPages(work func()) (pages []int) {
	before := len(f.Calls())
	work()
	for _, call := range f.Calls()[before:] {
		if call.Kind == fakesalla.OrderList {
			pages = append(pages, call.Page)
		}
	}
	return pages
}

func orderPage(number int) func(fakesalla.Call) bool {
	return func(call fakesalla.Call) bool { return call.Kind == fakesalla.OrderList && call.Page == number }
}

func TestBacklogOfOrdersIsNarrowedByDate(t *testing.T) {
	f := setUp(t, remindAfter("1h"))
	oldest := f.loseOrder()
	f.w.Skip(8 * day)
	f.placeKnownOrders(28*ordersPerPage, 12*time.Minute) // over seven days
	assert.Equal(f.t, "the first sweep's pages", len(f.orderPages(f.Sweep)), 25)
	wantAll(f, "the oldest order so far", findings(f, oldest.ID))

	f.w.Skip(time.Hour)
	newest := f.loseOrder()
	assert.Equal(f.t, "the next sweep's first page", f.orderPages(f.Sweep)[0], 1)
	wantAll(f, "the oldest order", findings(f, oldest.ID), "missing_order recorded")
	wantAll(f, "an order placed meanwhile", findings(f, newest.ID), "missing_order recorded")
}

func TestOneDayWithMorePagesThanASweepIsReadWhole(t *testing.T) {
	f := setUp(t, remindAfter("1h"))
	oldest := f.loseOrder()
	f.w.Skip(time.Hour)
	f.placeKnownOrders(26*ordersPerPage, time.Second)
	f.Sweep()
	wantAll(f, "the oldest order", findings(f, oldest.ID), "missing_order recorded")
}

func TestNoPageOfOrdersIsSkipped(t *testing.T) {
	for name, fault := range map[string]fakesalla.Fault{"it fails": {}, "it comes back empty": emptyPage} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, remindAfter("1h"))
			hidden := f.loseOrder()
			f.w.Skip(3 * day)
			f.placeKnownOrders(ordersPerPage, time.Second)
			f.fail(fault, orderPage(2))
			assert.Equal(f.t, "pages", f.orderPages(func() { f.sweeps(4) }), []int{1, 2, 1, 2, 1, 2, 1, 2})
			wantAll(f, "alerts", f.Alerts(), "sweep_failing")

			f.w.Skip(3 * day)
			later := f.loseOrder()
			f.sweeps(1)
			wantAll(f, "an order placed meanwhile", findings(f, later.ID), "missing_order recorded")
			f.OnCall(nil)
			f.sweeps(1)
			wantAll(f, "the order on that page", findings(f, hidden.ID), "missing_order recorded")
		})
	}
}

func TestListOfOrdersThatGrewOldStartsAgainAtPageOne(t *testing.T) {
	f := setUp(t, remindAfter("1h"))
	hidden := f.loseOrder()
	f.w.Skip(time.Hour)
	f.placeKnownOrders(ordersPerPage, time.Second)
	f.fail(fakesalla.Fault{Status: http.StatusTooManyRequests, RetryAfter: 20 * time.Minute}, orderPage(2))
	f.Sweep()
	f.OnCall(nil)
	assert.Equal(f.t, "pages after the wait", f.orderPages(func() { f.w.Pass(25 * time.Minute) })[:2], []int{1, 2})
	wantAll(f, "findings", findings(f, hidden.ID), "missing_order recorded")
	assert.Equal(f.t, "the sweep's error", f.lastSweep().Error, "")
}

func TestCheckpointThatNamesAPageOfOrdersStartsAtPageOne(t *testing.T) {
	f := setUp(t, remindAfter("1h"))
	lost, now := f.loseOrder(), f.w.Clock.Now().Format(time.RFC3339)
	stored := fmt.Sprintf(`{"orders": {"began_at": %q, "done": 25, "pages": 40, "failures": 2, "skipped": true, "since": %q}}`, now, now)
	ask[string](f, `UPDATE sweep_states SET checkpoint = $1 RETURNING store_id`, stored)
	assert.Equal(f.t, "pages", f.orderPages(f.Sweep), []int{1})
	wantAll(f, "findings", findings(f, lost.ID), "missing_order recorded")
}
