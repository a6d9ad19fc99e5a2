package workflow_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// stopEvents are the webhooks that stop a cart, with the state that each leaves it in.
var stopEvents = map[string]struct {
	stop func(fixture, fakesalla.Cart) fakesalla.Webhook
	want string
}{
	"purchase": {func(f fixture, c fakesalla.Cart) fakesalla.Webhook { return f.CartPurchased(c) }, "converted purchased"},
	"status change": {
		func(f fixture, c fakesalla.Cart) fakesalla.Webhook { return f.CartStatusChanged(c, "active") }, "suppressed status_changed",
	},
	"order by phone": {func(f fixture, c fakesalla.Cart) fakesalla.Webhook {
		return f.OrderCreated(f.order(fakesalla.Shopper{Phone: c.Shopper.Phone}))
	}, "converted ordered"},
	"notifications off": {
		func(f fixture, c fakesalla.Cart) fakesalla.Webhook { return f.CustomerUpdated(c.Shopper, false) }, "suppressed no_consent",
	},
	"uninstall": {func(f fixture, _ fakesalla.Cart) fakesalla.Webhook { return f.Uninstalled() }, "suppressed uninstalled"},
}

// The store has answered "active" and "no orders", and the inbox has had no
// chance to apply the stop.
func TestStopBetweenTheLastReadAndTheCall(t *testing.T) {
	t.Parallel()
	for name, c := range stopEvents {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, oneStep(""))
			cart := f.abandon()
			releaseInbox := f.holdInbox()
			await, answer := f.pauseAt(fakesalla.OrderList)
			f.w.Clock.Skip(time.Hour)
			await()
			f.w.Deliver(c.stop(f, cart))
			answer()
			f.awaitRefusal(cart)
			releaseInbox()
			f.wantSilence(cart)
			f.wantState(cart, c.want)
		})
	}
}

func TestSwitchBetweenTheLastReadAndTheCall(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(fixture, fakesalla.Cart){
		"pause":          func(f fixture, _ fakesalla.Cart) { f.Patch(`{"paused": true}`) },
		"shadow mode":    func(f fixture, _ fakesalla.Cart) { f.Patch(`{"mode": "shadow"}`) },
		"opt-out":        func(f fixture, c fakesalla.Cart) { f.Revoke(c.Shopper) },
		"stricter rules": func(f fixture, _ fakesalla.Cart) { f.Publish(oneStep(`"min_cart_value": {"SAR": "1000"}`)) },
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, oneStep(""))
			cart := f.abandon()
			releaseInbox := f.holdInbox()
			await, answer := f.pauseAt(fakesalla.OrderList)
			f.w.Clock.Skip(time.Hour)
			await()
			change(f, cart)
			answer()
			f.w.Await("the gate to decide", func() bool { return f.count(`SELECT count(claim) FROM outbox`) == 0 })
			releaseInbox()
			f.wantSilence(cart)
		})
	}
}

// The permit has already loaded the ledger when the opt-out commits, and no stop
// waits in the inbox: only its last statement can see it.
func TestStopAppliedDuringThePermit(t *testing.T) {
	f := setUp(t, oneStep(""), worldtest.FullPool)
	cart := f.abandon()
	release := f.hold(`LOCK arms`)
	f.w.Clock.Skip(time.Hour)
	f.awaitBlocked()
	f.Revoke(cart.Shopper)
	release()
	f.wantSilence(cart)
	f.wantState(cart, "suppressed opted_out")
}

func TestDeadLetteredStopHoldsItsCartOnly(t *testing.T) {
	f := setUp(t, oneStep(""))
	held, other := f.abandon(), f.abandon()
	f.w.Deliver(f.Event("order.created", json.RawMessage(fmt.Sprintf(`{"id": {"odd": true}, "checkout_id": %s}`, held.ID))))
	f.w.Pass(6 * time.Hour)
	f.wantSteps(other, 1)
	f.wantSteps(held)
	f.wantMessages(held, "1 sms pending")

	letters := world.Decode[struct {
		DeadLetters []struct{ ID string } `json:"dead_letters"`
	}](f.w, f.w.Must(http.MethodGet, f.Path("/dead-letters"), "")).DeadLetters
	if len(letters) != 1 {
		t.Fatalf("%d dead letters, want 1", len(letters))
	}
	f.w.Must(http.MethodDelete, f.Path("/dead-letters/"+letters[0].ID), "")
	f.w.Pass(2 * time.Hour)
	f.wantSteps(held, 1)
}

func TestPermitLocksThePersonBeforeTheCart(t *testing.T) {
	f := setUp(t, oneStep(""), worldtest.FullPool)
	cart := f.abandon()
	var person string
	if err := f.w.Pool.QueryRow(t.Context(), `SELECT max(identifier) FROM cart_people`).Scan(&person); err != nil {
		t.Fatal(err)
	}
	release := f.hold(fmt.Sprintf(`SELECT pg_advisory_xact_lock(%d)`, db.LockKey(string(f.StoreID()), person)))
	f.w.Clock.Skip(time.Hour)
	f.w.Await("the permit to wait, or to go ahead", func() bool {
		const waitingSQL = `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`
		return f.SMS.Count() > 0 || f.count(waitingSQL) > 0
	})
	if f.SMS.Count() > 0 {
		t.Fatal("a permit was issued while another writer held the person")
	}
	f.hold(`SELECT FROM carts, outbox FOR UPDATE NOWAIT`)() // fails if the permit took either first
	release()
	f.wantSteps(cart, 1)
}

// Field case: cancellation overtakes scheduling.
func TestPurchaseWhileAWorkerIsQueuing(t *testing.T) {
	f := setUp(t, oneStep(`"backfill": "24h"`), worldtest.FullPool)
	release := f.hold(`LOCK outbox IN SHARE MODE`)
	cart := f.Abandon(fakesalla.Cart{Shopper: f.Consenting("Sara"), UpdatedAt: f.w.Clock.Now().Add(-2 * time.Hour)})
	f.awaitBlocked()
	f.w.Deliver(f.CartPurchased(cart))
	release()
	f.wantState(cart, "converted purchased")
	f.w.Restart()
	f.wantSilence(cart)
	if calls := len(f.SMS.Attempts()); calls != 0 {
		t.Errorf("%d calls to the provider", calls)
	}
}

// Field case: switching off leaves the queue running.
func TestPauseHoldsRemindersAndKeepsCollecting(t *testing.T) {
	f := setUp(t, oneStep(""))
	carts := f.abandonMany(100)
	f.w.Skip(58 * time.Minute)
	f.Patch(`{"paused": true}`)
	f.w.Pass(time.Hour)
	announced, quiet := carts[0], carts[1]
	f.w.Deliver(f.CartPurchased(announced))
	f.wantState(announced, "converted purchased")
	f.wantState(f.abandon(), "scheduled")
	if sent, reads := f.SMS.Count(), len(f.Reads(quiet.ID)); sent != 0 || reads != 1 {
		t.Fatalf("during the pause: %d sent, and %d reads of a cart; want 0 and 1", sent, reads)
	}

	quiet.Status = "purchased"
	f.PutCart(quiet)
	f.Patch(`{"paused": false}`)
	f.wantState(quiet, "converted purchased")
	if sent := f.SMS.Count(); sent != 98 {
		t.Errorf("%d sent after the pause, want 98", sent)
	}
}

// Field case: the store cannot be reached at send time.
func TestFailedReadNeverSends(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		kind  fakesalla.CallKind
		fault fakesalla.Fault
	}{
		"cart 503":   {fakesalla.CartDetails, fakesalla.Fault{Status: http.StatusServiceUnavailable}},
		"cart 403":   {fakesalla.CartDetails, fakesalla.Fault{Status: http.StatusForbidden}},
		"cart 429":   {fakesalla.CartDetails, fakesalla.Fault{Status: http.StatusTooManyRequests, RetryAfter: 10 * time.Minute}},
		"orders 500": {fakesalla.OrderList, fakesalla.Fault{}},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, oneStep(`"max_cart_age": "6h"`))
			expiring := f.abandon()
			f.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
				if call.Kind == c.kind {
					return &c.fault
				}
				return nil
			})
			f.w.Pass(5 * time.Hour)
			waiting := f.abandon()
			f.w.Pass(2 * time.Hour)
			f.wantState(expiring, "expired too_old")
			f.wantSteps(waiting)
			if reads := len(f.Reads(expiring.ID)); reads > 35 {
				t.Errorf("%d reads in five hours: it does not back off", reads)
			}

			f.OnCall(nil)
			f.w.Pass(2 * time.Hour)
			f.wantSteps(waiting, 1)
			f.wantSteps(expiring)
		})
	}
}

func TestOldReadEarnsNoPermit(t *testing.T) {
	const callTimeout = 2 * time.Second
	f := setUp(t, oneStep(""), func(c *app.Config) { c.CallTimeout = callTimeout }, worldtest.FullPool)
	cart := f.abandon()
	release := f.hold(`LOCK arms`)
	f.w.Clock.Skip(time.Hour)
	f.awaitBlocked()
	cart.Status = "purchased"
	f.PutCart(cart)
	time.Sleep(callTimeout) // the read's age is real time
	release()
	f.wantSilence(cart)
	f.wantState(cart, "converted purchased")
}

func TestGateLooksBackAsFarAsTheCurrentPolicy(t *testing.T) {
	f := setUp(t, oneStep(""))
	cart := f.abandon()
	f.PutOrder(fakesalla.Order{Shopper: cart.Shopper, PlacedAt: f.w.Clock.Now().Add(-10 * day)})
	f.Publish(oneStep(`"recent_order": "720h"`))
	f.w.Settle()
	f.w.Restart() // so that it has forgotten the policy
	f.wantSilence(cart)
	f.wantState(cart, "suppressed recent_order")
}

// Field case: two jobs start together.
func TestEightWorkersMakeOneCall(t *testing.T) {
	f := setUp(t, oneStep(""), func(c *app.Config) { c.DatabaseURL += "&pool_max_conns=4" })
	cart := f.abandon()
	for range 7 {
		f.w.AddProcess()
	}
	f.w.Skip(time.Hour)
	f.wantSteps(cart, 1)
	if calls := len(f.SMS.Attempts()); calls != 1 {
		t.Errorf("%d calls to the provider, want 1", calls)
	}
}

// The first worker stalls in its read until its claim has passed to a second.
func TestTwoWorkersOnOneCart(t *testing.T) {
	f := setUp(t, oneStep(""), worldtest.FullPool)
	cart := f.abandon()
	var reads atomic.Int64
	arrived, proceed := [2]chan struct{}{make(chan struct{}), make(chan struct{})}, [2]chan struct{}{make(chan struct{}), make(chan struct{})}
	f.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
		if call.Kind == fakesalla.OrderList {
			if n := reads.Add(1) - 1; n < 2 {
				close(arrived[n])
				select {
				case <-proceed[n]:
				case <-t.Context().Done():
				}
			}
		}
		return nil
	})
	f.w.Clock.Skip(time.Hour)
	f.awaitClosed("the first worker", arrived[0])
	f.count(`WITH expired AS (UPDATE outbox SET lease_until = now() RETURNING 1) SELECT count(*) FROM expired`)
	f.awaitClosed("the second worker", arrived[1])

	release := f.hold(`LOCK arms`)
	close(proceed[0])
	f.awaitBlocked()
	release()
	f.hold(`SELECT FROM carts FOR UPDATE`)() // returns once the first worker's permit has ended
	if f.count(`SELECT count(*) FROM outbox WHERE status = 'pending'`) != 1 {
		t.Fatal("a worker that had lost its claim was given a permit")
	}
	close(proceed[1])
	f.wantSteps(cart, 1)
}

// No design can stop this one. It is counted instead.
func TestPurchaseAfterThePermitIsCountedAsStale(t *testing.T) {
	f := setUp(t, twoSteps(""))
	cart := f.abandon()
	await, answer := f.pauseSMS(cart, fakeproviders.Accept)
	f.w.Clock.Skip(time.Hour)
	await()
	f.w.Deliver(f.CartPurchased(cart))
	f.awaitState(cart, "converted")
	answer()
	f.w.Pass(2 * day)
	f.wantMessages(cart, "1 sms sent")
	if !f.View(cart).Messages[0].Stale {
		t.Error("the message is not marked as stale")
	}
}
