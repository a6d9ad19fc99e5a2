package workflow_test

import (
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestShadowDecidesEverythingAndSendsNothing(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	f := fixture{Store: w.OpenStore("Oud House"), t: t, w: w}
	f.Install()
	f.Connect(f.SMS)
	f.Publish(twoSteps(`"frequency_cap": {"messages": 2, "per": "168h"}`))
	cart, bought := f.abandon(), f.abandon()
	bought.Status = "purchased"
	f.PutCart(bought)
	f.wantSilence(cart)
	f.wantState(cart, "suppressed shadow")
	f.wantMessages(cart, "1 sms withheld", "2 sms withheld")
	f.wantState(bought, "converted purchased") // it passed through the same gate
	f.wantMessages(bought)

	beforeLive := f.abandon()
	w.Skip(time.Minute)
	f.Patch(`{"mode": "live"}`)
	f.wantState(beforeLive, "suppressed before_go_live")
	f.abandonAs(cart.Shopper) // the withheld steps used up no real cap
	w.Pass(2 * time.Hour)
	f.wantSteps(cart, 1)
	f.wantState(cart, "suppressed shadow")
}

func TestArmIsStableForAPerson(t *testing.T) {
	t.Parallel()
	for arm, split := range map[string]func(fixture){
		"holdout": func(f fixture) { f.Publish(oneStep(`"holdout_percent": 50`)) },
		"shadow":  func(f fixture) { f.Patch(`{"rollout_percent": 50}`) },
	} {
		t.Run(arm, func(t *testing.T) {
			f := setUp(t, oneStep(""))
			split(f)
			const people = 40 // all in one arm once in 500 billion runs
			shoppers, guestCarts := make([]fakesalla.Shopper, people), make([]fakesalla.Cart, people)
			for i := range shoppers {
				shoppers[i] = f.Consenting("Sara")
				guestCarts[i] = f.Abandon(fakesalla.Cart{Shopper: fakesalla.Shopper{Phone: shoppers[i].Phone}})
			}
			f.w.Skip(2 * time.Hour)
			var leftOut []bool
			for i, shopper := range shoppers {
				if leftOut = append(leftOut, len(f.Received(shopper)) == 0); leftOut[i] {
					f.wantState(guestCarts[i], "suppressed "+arm)
				}
				f.Abandon(fakesalla.Cart{Shopper: shopper}) // now with a customer id
			}
			f.w.Skip(2 * time.Hour)
			for i, shopper := range shoppers {
				if got := len(f.Received(shopper)); leftOut[i] && got != 0 || !leftOut[i] && got != 2 {
					t.Errorf("shopper %d changed arm: left out at first is %t, and they got %d", i, leftOut[i], got)
				}
			}
			if sent := f.SMS.Count(); sent == 0 || sent == 2*people {
				t.Errorf("%d reminders: everyone is in one arm", sent)
			}
		})
	}
}

func TestCartKeepsItsArmButObeysTheRollout(t *testing.T) {
	f := setUp(t, worldtest.Policy("", "1h", "24h", "48h"))
	cart := f.abandon()
	f.w.Pass(2 * time.Hour)
	f.Publish(worldtest.Policy(`"holdout_percent": 100`, "1h", "24h", "48h"))
	f.w.Pass(day)
	f.Patch(`{"rollout_percent": 0}`)
	f.w.Pass(day)
	f.wantMessages(cart, "1 sms sent", "2 sms sent", "3 sms withheld")
}

func TestHoldoutOutlastsASpellInShadow(t *testing.T) {
	f := setUp(t, oneStep(`"holdout_percent": 100`))
	cart := f.abandon()
	f.Publish(oneStep(""))
	for _, mode := range []string{"shadow", "live"} {
		f.Patch(`{"mode": "` + mode + `"}`)
		f.w.Settle()
	}
	f.wantSilence(cart)
	f.wantState(cart, "suppressed holdout")
}
