package workflow_test

import (
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/shop"
)

// doubtfulEmail returns a cart whose first email, by Resend, has just had no answer.
func (f fixture) doubtfulEmail(behaviours ...fakeproviders.Behaviour) fakesalla.Cart {
	f.t.Helper()
	f.use(f.w.Providers.OpenResend())
	cart := f.abandonByEmail()
	f.Email.Script(emailOf(cart), behaviours...)
	f.w.Skip(time.Hour)
	f.wantMessages(cart, "1 email unknown")
	return cart
}

// slowReplays leaves a test the time to act before the first replay.
func slowReplays(c *app.Config) { c.RetryBase = 5 * time.Minute }

func (f fixture) wantEmailCalls(want int) {
	f.t.Helper()
	if got := len(f.Email.Attempts()); got != want {
		f.t.Fatalf("%d calls to the provider, want %d", got, want)
	}
}

func TestReplayGivesOneMessageWhetherOrNotTheFirstArrived(t *testing.T) {
	t.Parallel()
	for name, first := range map[string]fakeproviders.Behaviour{"it arrived": acceptedUnheard, "it was lost": neverArrived} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, twoSteps(""), slowReplays)
			cart := f.doubtfulEmail(first)
			reads := len(f.Reads(cart.ID))
			f.w.Pass(2 * time.Hour)
			f.wantMessages(cart, "1 email sent")
			f.wantEmailCalls(2)
			if calls := f.Email.Attempts(); calls[0].Reference != calls[1].Reference || calls[0].HTML != calls[1].HTML {
				t.Error("the replay has another key or another body")
			}
			if got := len(f.Reads(cart.ID)) - reads; got != 1 {
				t.Errorf("%d reads of the store before the replay, want 1", got)
			}
			f.w.Pass(day)
			f.wantSteps(cart, 1, 2)
		})
	}
}

func TestReplayPassesTheGate(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(fixture, fakesalla.Cart){
		"purchase": func(f fixture, c fakesalla.Cart) { f.w.Deliver(f.CartPurchased(c)) },
		"purchase known only to the store": func(f fixture, c fakesalla.Cart) {
			c.Status = shop.CartPurchased
			f.PutCart(c)
		},
		"order known only to the store": func(f fixture, c fakesalla.Cart) { f.PutOrder(fakesalla.Order{Shopper: c.Shopper}) },
		"cart gone":                     func(f fixture, c fakesalla.Cart) { f.RemoveCart(c.ID) },
		"opt-out":                       func(f fixture, c fakesalla.Cart) { f.Revoke(c.Shopper) },
		"pause":                         func(f fixture, _ fakesalla.Cart) { f.Patch(`{"paused": true}`) },
		"shadow mode":                   func(f fixture, _ fakesalla.Cart) { f.Patch(`{"mode": "shadow"}`) },
		"another account":               func(f fixture, _ fakesalla.Cart) { f.Connect(f.w.Providers.OpenResend()) },
		"quiet hours": func(f fixture, _ fakesalla.Cart) {
			f.Publish(twoSteps(`"quiet_hours": [{"from": "11:00", "to": "15:00"}]`))
		},
		"failing store": func(f fixture, _ fakesalla.Cart) {
			f.OnCall(func(fakesalla.Call) *fakesalla.Fault { return &fakesalla.Fault{Body: "{}"} })
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, twoSteps(""), slowReplays)
			cart := f.doubtfulEmail(neverArrived)
			change(f, cart)
			f.w.Pass(30 * time.Minute)
			f.wantEmailCalls(1)
			f.wantMessages(cart, "1 email unknown")
		})
	}
}

func TestStopThatWaitsInTheInboxRefusesAReplay(t *testing.T) {
	f := setUp(t, twoSteps(""), slowReplays)
	cart := f.doubtfulEmail(neverArrived)
	releaseInbox := f.holdInbox()
	await, answer := f.pauseAt(fakesalla.OrderList)
	f.w.Clock.Skip(10 * time.Minute)
	await()
	f.w.Deliver(f.CartPurchased(cart))
	answer()
	f.w.Await("the gate to decide", func() bool { return f.count(`SELECT count(claim) FROM outbox`) == 0 })
	releaseInbox()
	f.wantSilence(cart)
	f.wantEmailCalls(1)
}

func TestRefusedReplayLeavesTheOutcomeUnknown(t *testing.T) {
	f := setUp(t, twoSteps(""), slowReplays)
	cart := f.doubtfulEmail(neverArrived, busy)
	f.w.Skip(10 * time.Minute)
	f.wantEmailCalls(2)
	f.wantMessages(cart, "1 email unknown")

	f.Email.Revoke()
	f.w.Pass(2 * time.Hour)
	f.wantMessages(cart, "1 email unknown")
	f.wantState(cart, "review_required unknown_outcome")
	calls := len(f.Email.Attempts())
	f.w.Skip(2 * time.Hour)
	f.wantEmailCalls(calls) // it is the operator's now
	if due := f.count(`SELECT count(due_at) FROM outbox`); due != 0 {
		t.Error("a replay is still planned, and would use a turn of the account's")
	}
}

// The provider has forgotten the key by then, so a replay would be a second message.
func TestNoReplayAfterTheKeysLifetime(t *testing.T) {
	f := setUp(t, oneStep(""), slowReplays, func(c *app.Config) { c.UnknownGrace = 3 * day })
	cart := f.doubtfulEmail(acceptedUnheard)
	f.w.Skip(23 * time.Hour)
	f.w.Pass(day)
	f.wantState(cart, "dispatched")
	f.wantEmailCalls(1)
}

func TestCallbackMakesAReplayNeedless(t *testing.T) {
	f := setUp(t, oneStep(""), slowReplays)
	cart := f.doubtfulEmail(acceptedUnheard)
	f.receipts(f.Email, f.lastTo(cart), fakeproviders.Delivered)
	f.w.Pass(2 * time.Hour)
	f.wantState(cart, "delivered")
	f.wantEmailCalls(1)
}
