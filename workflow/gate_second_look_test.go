package workflow_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// lookGrowsOld is longer than a look for stops is trusted. A look's age is real time.
const lookGrowsOld = 300 * time.Millisecond

// patientCalls keeps a stalled permit from running out of time on a loaded machine.
func patientCalls(c *app.Config) {
	c.CallTimeout, c.Lease = time.Minute, 4*time.Minute
	worldtest.FullPool(c) // the stalled work holds connections
}

func (f fixture) exec(statement string) {
	f.t.Helper()
	if _, err := f.w.Pool.Exec(f.t.Context(), statement); err != nil {
		f.t.Fatal(err)
	}
}

// stallPermit skips ahead to a permit, and holds its write, after its look for stops, until it is released.
func (f fixture) stallPermit(skip time.Duration) (release func()) {
	f.t.Helper()
	f.exec(`
		CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1, 1); RETURN NULL; END';
		CREATE TRIGGER stall AFTER INSERT ON cart_history FOR EACH ROW
			WHEN (NEW.changes::jsonb @? 'strict $[*] ? (@[1] == "sending" || @[2] == "replayed")') EXECUTE FUNCTION stall()`)
	unlock := f.hold(`SELECT pg_advisory_xact_lock(1, 1)`)
	f.w.Clock.Skip(skip)
	f.w.Await("the permit to stall", func() bool {
		return f.count(`SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND (classid, objid) = (1, 1) AND NOT granted
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`) > 0
	})
	return func() {
		time.Sleep(lookGrowsOld)
		unlock()
	}
}

// awaitWaiters waits until so many transactions wait for an advisory lock: the stall, or a person.
func (f fixture) awaitWaiters(count int) {
	f.t.Helper()
	f.w.Await("workers to wait for their locks", func() bool {
		return f.count(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`) >= count
	})
}

// stallLook must follow stallPermit. It holds the next look for stops, with its person locked, until it is released.
func (f fixture) stallLook(releasePermit func()) (release func()) {
	f.t.Helper()
	locked := make(chan func())
	go func() { locked <- f.hold(`LOCK inbox_queue`) }() // it is granted as the permit commits
	f.w.Await("the lock to be asked for", func() bool {
		return f.count(`SELECT count(*) FROM pg_locks WHERE relation = 'inbox_queue'::regclass AND mode = 'AccessExclusiveLock'
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`) > 0
	})
	releasePermit()
	return <-locked
}

// awaitSecondLook returns why the second look refused the cart's first message, or fails if it was sent.
func (f fixture) awaitSecondLook(cart fakesalla.Cart, account *fakeproviders.Account) (reason string) {
	f.t.Helper()
	f.w.Await("the second look to refuse", func() bool {
		if account.Count() > 0 {
			f.t.Fatal("the provider was called")
		}
		for _, change := range f.View(cart).Messages[0].History {
			if change.Trigger == "second_look" {
				reason = change.Reason
				return true
			}
		}
		return false
	})
	return reason
}

// ask makes a request that will wait for a lock. The function waits for it to succeed.
func (f fixture) ask(path, body string) (await func()) {
	status := make(chan int, 1)
	go func() { status <- f.w.Call(http.MethodPost, f.Path(path), body).Status }()
	return func() {
		f.t.Helper()
		if got := <-status; got >= http.StatusMultipleChoices {
			f.t.Fatalf("%s got %d", path, got)
		}
	}
}

func (f fixture) planExpired() fakesalla.Webhook {
	return f.Event("app.subscription.expired", json.RawMessage(`{"subscription_id": 1, "item_type": "plan"}`))
}

func TestStopDuringAStalledPermit(t *testing.T) {
	t.Parallel()
	for name, c := range stopEvents {
		t.Run(name+" waits in the inbox", func(t *testing.T) {
			f := setUp(t, oneStep(""), patientCalls)
			cart := f.abandon()
			releaseInbox, release := f.holdInbox(), f.stallPermit(time.Hour)
			f.w.Deliver(c.stop(f, cart))
			release()
			if got := f.awaitSecondLook(cart, f.SMS); got != "stop_waiting" {
				t.Errorf("the history says %q", got)
			}
			releaseInbox()
			f.wantState(cart, c.want)
			f.wantMessages(cart)
		})
		t.Run(name+" is applied", func(t *testing.T) {
			f := setUp(t, oneStep(""), patientCalls)
			cart := f.abandon()
			release := f.stallPermit(time.Hour)
			f.w.Deliver(c.stop(f, cart))
			f.awaitWaiters(2) // so the inbox gets the person before the second look does
			release()
			if got := f.awaitSecondLook(cart, f.SMS); !strings.HasSuffix(c.want, " "+got) {
				t.Errorf("the history says %q", got)
			}
			f.wantState(cart, c.want)
			f.wantMessages(cart)
		})
	}
}

func TestOptOutDuringAStalledPermit(t *testing.T) {
	f := setUp(t, oneStep(""), patientCalls)
	cart := f.abandon()
	releaseInbox, release := f.holdInbox(), f.stallPermit(time.Hour)
	f.Revoke(cart.Shopper)
	release()
	if got := f.awaitSecondLook(cart, f.SMS); got != "opted_out" {
		t.Errorf("the history says %q", got)
	}
	releaseInbox()
	f.wantState(cart, "suppressed opted_out")
	f.wantMessages(cart)
}

func TestOperatorsStopDuringAStalledPermit(t *testing.T) {
	f := setUp(t, oneStep(""), patientCalls)
	cart := f.abandon()
	release := f.stallPermit(time.Hour)
	stopped := f.ask("/carts/"+string(cart.ID)+"/decisions", `{"action": "stop"}`)
	f.awaitWaiters(2)
	release()
	stopped()
	if got := f.awaitSecondLook(cart, f.SMS); got != "stopped_by_operator" {
		t.Errorf("the history says %q", got)
	}
	f.wantMessages(cart)
	f.wantDecision(cart, "resume", http.StatusOK)
	f.w.Pass(time.Hour)
	f.wantSteps(cart, 1) // the step was not used up
}

// The erasure waits behind a second look that is itself slow, so only a third look can see it.
func TestErasureDuringASlowSecondLook(t *testing.T) {
	f := setUp(t, oneStep(""), patientCalls)
	cart := f.abandon()
	releasePermit := f.stallPermit(time.Hour)
	erased := f.ask("/shoppers/erase", fmt.Sprintf(`{"address": %q}`, cart.Shopper.Phone))
	f.awaitWaiters(2)
	release := f.stallLook(releasePermit)
	f.w.Await("one to hold the person while the other waits", func() bool {
		return f.count(`SELECT count(*) FROM pg_stat_activity waiter
			JOIN pg_stat_activity holder ON holder.pid = ANY(pg_blocking_pids(waiter.pid))
			WHERE waiter.datname = current_database() AND waiter.wait_event = 'advisory' AND holder.wait_event = 'relation'`) > 0
	})
	time.Sleep(lookGrowsOld)
	release()
	erased()
	f.w.Restart() // it waits for the calls in flight
	if calls := len(f.SMS.Attempts()); calls != 0 {
		t.Errorf("%d calls to the provider", calls)
	}
}

// Each cap allows one message, so the reminder would never go if the refused one had counted.
func TestPauseDuringAStalledPermitOnlyDelays(t *testing.T) {
	t.Parallel()
	fleet := func(f fixture, paused bool) {
		f.w.Must(http.MethodPatch, "/fleet", fmt.Sprintf(`{"paused": %t}`, paused))
	}
	for name, pause := range map[string]func(fixture, bool){
		"store": func(f fixture, paused bool) { f.Patch(fmt.Sprintf(`{"paused": %t}`, paused)) },
		"host":  fleet,
		"plan": func(f fixture, paused bool) {
			if !paused {
				f.w.Must(http.MethodDelete, f.Path("/holds/plan"), "")
				return
			}
			f.w.Deliver(f.planExpired())
			f.w.Await("the plan to lapse", func() bool { return f.count(`SELECT count(*) FROM stores WHERE plan_lapsed`) == 1 })
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, oneStep(`"frequency_cap": {"messages": 1}, "sequence_cap": {"sequences": 1}, "daily_cap": 1`), patientCalls)
			cart := f.abandon()
			release := f.stallPermit(time.Hour)
			pause(f, true)
			release()
			if got := f.awaitSecondLook(cart, f.SMS); got != "paused" {
				t.Errorf("the history says %q", got)
			}
			f.w.Pass(time.Hour)
			f.wantMessages(cart, "1 sms pending")
			pause(f, false)
			f.w.Pass(time.Minute)
			f.wantSteps(cart, 1)
			if got := messages(f.View(cart)); !slices.Equal(got, []string{"1 sms sent"}) || f.count(`SELECT sum(tries) FROM outbox`) != 0 {
				t.Errorf("the refusal used an attempt; the messages are %q", got)
			}
		})
	}
}

// The permit has already loaded the store when the pause commits, and its write is quick.
func TestPauseWhileThePermitLoadsItsFacts(t *testing.T) {
	f := setUp(t, oneStep(""), patientCalls)
	cart := f.abandon()
	releaseInbox, release := f.holdInbox(), f.hold(`LOCK arms`)
	f.w.Clock.Skip(time.Hour)
	f.awaitBlocked()
	f.Patch(`{"paused": true}`)
	release()
	releaseInbox()
	f.wantSilence(cart)
}

// Under the default policy no SMS goes from 20:00 to 09:00.
func TestQuietHoursThatBeginDuringAStalledPermit(t *testing.T) {
	f := setUp(t, "", patientCalls)
	cart := f.abandon()
	release := f.stallPermit(9*time.Hour + 50*time.Minute)
	f.w.Clock.Skip(15 * time.Minute)
	release()
	f.awaitSecondLook(cart, f.SMS)
	f.w.Pass(12 * time.Hour)
	f.wantMessages(cart, "1 sms pending")
	f.w.Pass(2 * time.Hour)
	f.wantMessages(cart, "1 sms sent")
}

func TestStalledPermitWithoutAStopSends(t *testing.T) {
	f := setUp(t, oneStep(""), patientCalls)
	cart := f.abandon()
	f.stallPermit(time.Hour)()
	f.wantSteps(cart, 1)
	f.wantMessages(cart, "1 sms sent")
}

func TestSecondLookThatFailsSendsNothingAndLosesNothing(t *testing.T) {
	f := setUp(t, oneStep(""), patientCalls)
	cart := f.abandon()
	release := f.stallLook(f.stallPermit(time.Hour))
	f.w.Await("the second look to be cut off", func() bool {
		return f.count(`SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
			WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%FROM stops(%'`) > 0
	})
	release()
	if got := f.awaitSecondLook(cart, f.SMS); got != "look_failed" {
		t.Errorf("the history says %q", got)
	}
	f.w.Pass(time.Minute)
	f.wantSteps(cart, 1)
}

func TestStopDuringAReplaysStalledPermitLeavesItUnknown(t *testing.T) {
	f := setUp(t, twoSteps(""), slowReplays, patientCalls)
	cart := f.doubtfulEmail(neverArrived)
	releaseInbox, release := f.holdInbox(), f.stallPermit(10*time.Minute)
	f.w.Deliver(f.CartPurchased(cart))
	release()
	if got := f.awaitSecondLook(cart, f.Email); got != "stop_waiting" {
		t.Errorf("the history says %q", got)
	}
	releaseInbox()
	f.wantSilence(cart)
	f.wantEmailCalls(1)
	f.wantMessages(cart, "1 email unknown")
}
