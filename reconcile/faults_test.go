package reconcile_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

var emptyPage = fakesalla.Fault{Body: `{"success": true, "data": []}`}

func TestUnreadableRowIsReportedAndTheRestOfItsPageCounts(t *testing.T) {
	f := setUp(t, remindAfter("1h"))
	garbled, sound := f.abandon(), f.abandonUnheard()
	garbled.Garbled = true
	f.PutCart(garbled)
	garbledOrder := f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Huda"), Garbled: true})
	soundOrder := f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Huda")})
	f.sweeps(1)

	wantAll(f, "the garbled cart", findings(f, garbled.ID), "unreadable_row skipped")
	wantAll(f, "the garbled order", findings(f, garbledOrder.ID), "unreadable_row skipped")
	wantAll(f, "the sound order", findings(f, soundOrder.ID), "missing_order recorded")
	wantAll(f, "states", []string{f.state(garbled), f.state(sound)}, "scheduled", "scheduled")
}

func TestBadPageNeverSaysThatCartsAreGone(t *testing.T) {
	for name, fault := range map[string]fakesalla.Fault{
		"a server error":       {},
		"a 404":                {Status: http.StatusNotFound},
		"a proxy's page":       {Body: "<html>Bad gateway</html>"},
		"cut short":            {Body: `{"success": true, "data": [{"id": 1`},
		"no list":              {Body: `{"success": true, "data": null}`},
		"empty":                emptyPage,
		"empty despite totals": {Body: `{"success": true, "data": [], "pagination": {"total": 1}}`},
		"rows without ids":     {Body: `{"success": true, "data": [null, 7, {"id": "\u0000"}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, remindAfter("3h"))
			cart := f.abandon()
			f.fail(fault, ofKind(fakesalla.CartList))
			f.sweeps(4)
			f.w.Pass(3 * time.Hour)
			assert.Equal(f.t, "reminders", f.reminders(cart), 1)
		})
	}
}

func TestEmptyPageInALongListCostsNoReads(t *testing.T) {
	for _, page := range []int{1, 2} {
		t.Run(fmt.Sprint("page ", page), func(t *testing.T) {
			f := setUp(t, remindAfter("3h"))
			f.abandonManyUnheard(2*cartsPerPage + 1)
			f.sweeps(1)
			f.fail(emptyPage, cartPage(page))
			assert.Equal(f.t, "calls", f.cost(func() { f.sweeps(1) }), bill{fakesalla.OrderList: 1, fakesalla.CartList: page})
			assert.Equal(f.t, "a whole pass", f.lastSweep().EndedPass, false)
		})
	}
}

func TestCartListedAgainIsSparedItsRead(t *testing.T) {
	f := setUp(t, remindAfter("3h"))
	cart := f.abandon()
	cart.Unlisted = true
	f.PutCart(cart)
	f.fail(fakesalla.Fault{}, ofKind(fakesalla.CartDetails))
	f.sweeps(1)

	cart.Unlisted = false
	f.PutCart(cart)
	assert.Equal(f.t, "reads", f.cost(f.Sweep)[fakesalla.CartDetails], 0)
	wantAll(f, "findings", findings(f, cart.ID), "missing_remotely relisted")
}

func TestNextSweepGoesOnFromTheFailedPage(t *testing.T) {
	f := setUp(t, remindAfter("3h"))
	carts := f.abandonManyUnheard(2*cartsPerPage + 1)
	f.fail(fakesalla.Fault{}, cartPage(2))
	f.sweeps(1)
	assert.Equal(f.t, "the error", f.lastSweep().Error, "salla: list carts: HTTP status 500")
	assert.Equal(f.t, "pages read", f.status().PagesRead, 1)

	f.OnCall(nil)
	assert.Equal(f.t, "pages that the next sweep reads", f.cost(f.Sweep)[fakesalla.CartList], 2)
	assert.Equal(f.t, "carts", f.census(), map[string]int{"scheduled": len(carts)})
	assert.Equal(f.t, "a whole pass", f.lastSweep().EndedPass, true)
}

func TestPageThatKeepsFailingDoesNotHideTheRest(t *testing.T) {
	f := setUp(t, remindAfter("3h"))
	f.abandonManyUnheard(2 * cartsPerPage)
	f.sweeps(1)
	whole := f.status().LastPassEndedAt
	f.fail(fakesalla.Fault{}, cartPage(1))
	f.sweeps(3)
	wantAll(f, "alerts", f.Alerts(), "sweep_failing")

	assert.Equal(f.t, "calls past it", f.cost(f.Sweep), bill{fakesalla.OrderList: 1, fakesalla.CartList: 1})
	assert.Equal(f.t, "its error", f.lastSweep().Error, "")
	assert.Equal(f.t, "the last whole pass", f.status().LastPassEndedAt, whole)
	wantAll(f, "alerts afterwards", f.Alerts())
}

func TestDetailsThatKeepFailingAreGivenUpAndFoundAgain(t *testing.T) {
	f := setUp(t, remindAfter("3h"))
	cart := f.abandon()
	cart.Status = shop.CartPurchased
	f.PutCart(cart)
	f.fail(fakesalla.Fault{}, ofKind(fakesalla.CartDetails))
	assert.Equal(f.t, "reads", f.cost(func() { f.sweeps(3) })[fakesalla.CartDetails], 3)
	assert.Equal(f.t, "state meanwhile", f.state(cart), "scheduled")

	f.OnCall(nil)
	f.sweeps(1)
	wantAll(f, "findings", findings(f, cart.ID), "missing_remotely given_up", "missing_remotely read converted")
}

func TestSweepObeysRetryAfter(t *testing.T) {
	f := setUp(t, remindAfter("3h"))
	cart := f.abandonUnheard()
	f.fail(fakesalla.Fault{Status: http.StatusTooManyRequests, RetryAfter: 5 * time.Minute}, ofKind(fakesalla.CartList))
	f.Sweep()
	f.OnCall(nil)
	assert.Equal(f.t, "calls while it waits", f.cost(func() { f.w.Pass(4 * time.Minute) }), bill{})
	assert.Equal(f.t, "sweeping", f.status().Sweeping, true)

	f.w.Pass(2 * time.Minute)
	assert.Equal(f.t, "state", f.state(cart), "scheduled")
	assert.Equal(f.t, "the sweep's calls", f.lastSweep().Calls, 3)
	assert.Equal(f.t, "its error", f.lastSweep().Error, "")
}

// cutOnce ends the session of the first transaction that makes a matching write,
// as it commits. To the database that is the death of a process.
func (f fixture) cutOnce(write, when string) {
	f.t.Helper()
	_, err := f.w.Pool.Exec(f.t.Context(), `
		CREATE SEQUENCE cuts;
		CREATE FUNCTION cut() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF nextval('cuts') = 1 THEN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(10); END IF;
			RETURN NULL;
		END $$;
		CREATE CONSTRAINT TRIGGER cut AFTER `+write+` INITIALLY DEFERRED FOR EACH ROW WHEN (`+when+`) EXECUTE FUNCTION cut()`)
	if err != nil {
		f.t.Fatal(err)
	}
}

// endLease stands in for the wait until a dead process's lease runs out.
func (f fixture) endLease() {
	f.t.Helper()
	ask[string](f, `UPDATE sweep_states SET lease_until = now() WHERE claim IS NOT NULL RETURNING store_id`)
}

func TestCrashLosesNoFindingAndRepeatsNoRepair(t *testing.T) {
	for name, at := range map[string]struct{ write, when string }{
		"starting":          {"INSERT ON sweeps", "true"},
		"a page of orders":  {"INSERT ON findings", "new.kind = 'missing_order'"},
		"an order's repair": {"UPDATE ON findings", "new.repair = 'recorded'"},
		"a page of carts":   {"INSERT ON findings", "new.kind = 'missing_locally'"},
		"closing the pass":  {"INSERT ON findings", "new.kind = 'missing_remotely'"},
		"a cart's repair":   {"UPDATE ON findings", "new.repair = 'read'"},
		"finishing":         {"UPDATE ON sweeps", "new.ended_at IS NOT NULL"},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, remindAfter("1h"))
			bought, unheard := f.abandon(), f.abandonUnheard()
			bought.Status = shop.CartPurchased
			f.PutCart(bought)
			order := f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Huda")})

			f.cutOnce(at.write, at.when)
			f.w.Must(http.MethodPost, f.Path("/reconcile"), "")
			f.w.Await("the crash", func() bool { return ask[bool](f, `SELECT is_called FROM cuts`) })
			f.w.Restart()
			f.endLease()
			f.w.Pass(2 * time.Hour)

			assert.Equal(f.t, "the sweep's findings",
				f.lastSweep().Findings, map[string]int{"missing_order": 1, "missing_locally": 1, "missing_remotely": 1})
			wantAll(f, "the order", findings(f, order.ID), "missing_order recorded")
			wantAll(f, "the bought cart", findings(f, bought.ID), "missing_remotely read converted")
			assert.Equal(f.t, "reminders", []int{f.reminders(bought), f.reminders(unheard)}, []int{0, 1})
		})
	}
}

func TestProcessThatOutlivesItsLeaseChangesNothing(t *testing.T) {
	f := setUp(t, remindAfter("1h"), func(c *app.Config) { c.CallTimeout, c.Lease = time.Minute, 4*time.Minute })
	f.w.AddProcess()
	f.PutCart(fakesalla.Cart{Shopper: f.NewShopper("Sara"), Garbled: true})
	stalled, overtaken := make(chan struct{}), make(chan struct{})
	f.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
		if call.Kind == fakesalla.CartList {
			f.OnCall(nil)
			close(stalled)
			<-overtaken
		}
		return nil
	})
	f.w.Must(http.MethodPost, f.Path("/reconcile"), "")
	<-stalled
	f.endLease()
	f.w.Settle()
	close(overtaken)
	f.w.Restart()

	assert.Equal(f.t, "findings", f.lastSweep().Findings, map[string]int{"unreadable_row": 1})
	assert.Equal(f.t, "sweeping", f.status().Sweeping, false)
}
