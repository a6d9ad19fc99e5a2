package reconcile_test

import (
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

func TestCartWhoseEventWasLostIsRemindedOnce(t *testing.T) {
	f := setUp(t, remindAfter("1h"))
	cart := f.abandonUnheard()
	f.sweeps(2)
	assert.Equal(f.t, "state", f.state(cart), "scheduled")

	f.w.Pass(time.Hour)
	f.w.Deliver(f.At(cart.UpdatedAt).CartAbandoned(cart))
	f.sweeps(2)
	wantAll(f, "findings", findings(f, cart.ID), "missing_locally observed observed")
	assert.Equal(f.t, "reminders", f.reminders(cart), 1)
}

func TestLostUpdatePutsTheReminderOff(t *testing.T) {
	f := setUp(t, remindAfter("1h"))
	cart := f.abandon()
	f.w.Skip(30 * time.Minute)
	cart.UpdatedAt, cart.Total = f.w.Clock.Now(), "400.00"
	f.PutCart(cart)
	f.sweeps(2)
	wantAll(f, "findings", findings(f, cart.ID), "changed_remotely read scheduled")

	f.w.Pass(30 * time.Minute)
	assert.Equal(f.t, "reads by the old time", len(f.Reads(cart.ID)), 2)
	assert.Equal(f.t, "reminders by the old time", f.reminders(cart), 0)
	f.w.Pass(15 * time.Minute)
	assert.Equal(f.t, "reminders", f.reminders(cart), 1)
}

func TestLostUpdateReopensAStoppedCart(t *testing.T) {
	f := setUp(t, remindAfter("1h"))
	cart := f.abandon()
	f.w.Deliver(f.CartStatusChanged(cart, shop.CartActive))
	f.sweeps(1)
	assert.Equal(f.t, "state while it is merely listed", f.state(cart), "suppressed status_changed")

	cart.UpdatedAt = f.w.Clock.Now()
	f.PutCart(cart)
	f.sweeps(1)
	assert.Equal(f.t, "state", f.state(cart), "scheduled")
}

func TestScheduledCartIsReadAgainAfterADay(t *testing.T) {
	f := setUp(t, remindAfter("72h"))
	cart := f.abandon()
	f.w.Skip(23 * time.Hour)
	f.Sweep()
	wantAll(f, "findings within the day", findings(f, cart.ID))

	f.w.Skip(time.Hour)
	f.sweeps(2)
	wantAll(f, "findings", findings(f, cart.ID), "stale_verification read scheduled")
	assert.Equal(f.t, "reads", len(f.Reads(cart.ID)), 2)
}

func TestCartAbsentFromAPassIsJudgedByItsDetails(t *testing.T) {
	f := setUp(t, remindAfter("1h"))
	listed, bought, gone, hidden := f.abandon(), f.abandon(), f.abandon(), f.abandon()
	bought.Status, hidden.Unlisted = shop.CartPurchased, true
	f.PutCart(bought)
	f.PutCart(hidden)
	f.RemoveCart(gone.ID)
	f.sweeps(1)

	wantAll(f, "listed", findings(f, listed.ID))
	wantAll(f, "bought", findings(f, bought.ID), "missing_remotely read converted")
	wantAll(f, "gone", findings(f, gone.ID), "missing_remotely read expired")
	wantAll(f, "hidden", findings(f, hidden.ID), "missing_remotely read scheduled")
	f.w.Pass(time.Hour)
	assert.Equal(f.t, "reminders", []int{f.reminders(listed), f.reminders(bought), f.reminders(gone), f.reminders(hidden)}, []int{1, 0, 0, 1})
}

func TestCartThatComesBackFromA404KeepsItsUsedStep(t *testing.T) {
	f := setUp(t, remindAfter("1h", "24h"))
	cart := f.abandon()
	f.w.Pass(time.Hour)
	f.RemoveCart(cart.ID)
	f.sweeps(1)
	assert.Equal(f.t, "state while it is gone", f.state(cart), "expired not_found")

	f.PutCart(cart)
	f.sweeps(1)
	assert.Equal(f.t, "reminders on its return", f.reminders(cart), 1)
	f.w.Pass(day)
	assert.Equal(f.t, "reminders", f.reminders(cart), 2)
}

func TestLastingContradictionGoesToReview(t *testing.T) {
	for name, contradict := range map[string]func(fixture, fakesalla.Cart){
		"active but never listed": func(f fixture, cart fakesalla.Cart) {
			cart.Unlisted = true
			f.PutCart(cart)
		},
		"listed but not found": func(f fixture, cart fakesalla.Cart) {
			cart.Gone, cart.UpdatedAt = true, f.w.Clock.Now().Add(time.Second)
			f.PutCart(cart)
		},
		"listed with another total": func(f fixture, cart fakesalla.Cart) {
			cart.ListedTotal = "10.00"
			f.PutCart(cart)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, remindAfter("3h"))
			_, cart := f.abandon(), f.abandon()
			contradict(f, cart)
			f.sweeps(4)
			assert.Equal(f.t, "in review within the grace period", f.View(cart).State == "review_required", false)

			f.sweeps(5)
			assert.Equal(f.t, "state", f.state(cart), "review_required conflicting_evidence")
			assert.Equal(f.t, "a later sweep's reads", f.cost(f.Sweep)[fakesalla.CartDetails], 0)
			f.w.Pass(day)
			assert.Equal(f.t, "reminders", f.reminders(cart), 0)
		})
	}
}

func TestContradictionThatEndsIsForgotten(t *testing.T) {
	f := setUp(t, remindAfter("3h"))
	_, cart := f.abandon(), f.abandon()
	for _, cart.Unlisted = range []bool{true, false, true} {
		f.PutCart(cart)
		f.sweeps(2)
	}
	f.w.Pass(3 * time.Hour)
	assert.Equal(f.t, "reminders", f.reminders(cart), 1)
}

func TestSweepsAfterAnOutageSendOnlyTheLatestOverdueStep(t *testing.T) {
	f := setUp(t, remindAfter("1h", "24h"))
	heard, unheard := f.abandon(), f.abandonUnheard()
	f.w.StopProcesses()
	f.w.Clock.Skip(30 * time.Hour)
	f.w.AddProcess()
	f.w.AddProcess()
	for range 3 {
		f.Sweep()
	}
	f.w.Pass(day)

	for _, cart := range []fakesalla.Cart{heard, unheard} {
		var texts []string
		for _, message := range f.Received(cart.Shopper) {
			texts = append(texts, message.Text[:len("[step n]")])
		}
		wantAll(f, "reminders", texts, "[step 2]")
	}
	skipped := f.View(heard).Messages[0]
	assert.Equal(f.t, "the first step", skipped.Status+" "+skipped.Reason, "cancelled overtaken")
}

func TestOldCartsFoundAtInstallationAreNeitherReadNorReminded(t *testing.T) {
	const carts = 5000
	f := setUp(t, remindAfter("1h", "24h"))
	var recent []fakesalla.Shopper
	for i := range carts {
		shopper, age := f.NewShopper("Sara"), time.Duration(1+i%700)*day
		if age < 7*day {
			recent = append(recent, shopper)
		}
		f.PutCart(fakesalla.Cart{Shopper: shopper, UpdatedAt: f.w.Clock.Now().Add(-age)})
	}
	f.Grant(recent...)

	calls := f.cost(func() {
		f.authorize(fakesalla.AllScopes()...)
		f.sweeps(3)
		assert.Equal(f.t, "carts", f.census(), map[string]int{"expired too_old": carts - len(recent), "suppressed before_go_live": len(recent)})
		f.Publish(remindAfter("1h", "24h", "72h"))
		f.sweeps(1)
		f.w.Pass(4 * day)
	})
	assert.Equal(f.t, "reads", calls[fakesalla.CartDetails], 0)
	assert.Equal(f.t, "messages", len(f.SMS.Attempts())+len(f.Email.Attempts()), 0)
}
