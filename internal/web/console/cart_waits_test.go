package console_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// obstacle is one thing that holds reminders, with the way to cause and to end it at the stand-ins.
type obstacle struct {
	cause      shop.WaitCause
	name, says string // in a list of waits, and as the page's answer

	prepare    func(*world.Store)                 // before any cart is left
	begin, end func(*world.Store)                 // once the first cart has been read, and at last
	forCart    func(*world.Store, fakesalla.Cart) // for an obstacle that holds one cart
	onWhatsApp bool                               // the shoppers take nothing else
	retried    bool                               // Awda knows of it only by trying again and again, so time cannot pass in one jump
}

func patchStore(body string) func(*world.Store) { return func(s *world.Store) { s.Patch(body) } }

func call(method, path, body string) func(*world.Store) {
	return func(s *world.Store) { s.World.Must(method, strings.Replace(path, "STORE", s.Path(""), 1), body) }
}

func planEvent(name string) func(*world.Store) {
	return func(s *world.Store) { s.World.Deliver(s.Event(name, json.RawMessage(`{"item_type": "plan"}`))) }
}

func failReads(fault *fakesalla.Fault) func(*world.Store) {
	return func(s *world.Store) { s.OnCall(func(fakesalla.Call) *fakesalla.Fault { return fault }) }
}

func tripGuard(s *world.Store) {
	var shoppers []fakesalla.Shopper
	for range 10 {
		shoppers = append(shoppers, s.Abandon(fakesalla.Cart{Shopper: s.Consenting("سارة")}).Shopper)
	}
	s.World.Skip(time.Hour)
	s.Revoke(shoppers...)
	s.World.Await("the guard", func() bool {
		s.World.Clock.Skip(15 * time.Second)
		return slices.ContainsFunc(s.Alerts(), func(alert string) bool { return strings.HasPrefix(alert, "guard") })
	})
}

func discardDeadLetters(s *world.Store) {
	for _, letter := range get[struct {
		Letters []struct{ ID string } `json:"dead_letters"`
	}](s, "/dead-letters").Letters {
		s.World.Must(http.MethodDelete, s.Path("/dead-letters/"+letter.ID), "")
	}
}

func obstacles() []obstacle {
	return []obstacle{{
		cause: shop.WaitPause, name: "The store's pause", says: "Sending is paused for this store",
		begin: patchStore(`{"paused": true}`), end: patchStore(`{"paused": false}`),
	}, {
		cause: shop.WaitHostPause, name: "The host's pause", says: "The host has paused sending for every store",
		begin: call(http.MethodPatch, "/fleet", `{"paused": true}`), end: call(http.MethodPatch, "/fleet", `{"paused": false}`),
	}, {
		cause: shop.WaitGuard, name: "The guard's pause", says: "SMS: The guard has paused sending",
		prepare: tripGuard, end: call(http.MethodPost, "STORE/channels/sms/resume", ""),
	}, {
		cause: shop.WaitPlan, name: "A lapsed plan", says: "trial or subscription has ended, so sending is held",
		begin: planEvent("app.trial.expired"), end: planEvent("app.subscription.started"),
	}, {
		cause: shop.WaitChannel, name: "A failing account", says: "SMS: The channel is paused",
		begin: func(s *world.Store) { s.SMS.Revoke() }, end: func(s *world.Store) { s.SMS = s.World.Providers.OpenUnifonic(); s.Connect(s.SMS) },
	}, {
		cause: shop.WaitTemplate, name: "Meta's approval", says: "Meta has not approved the WhatsApp text", onWhatsApp: true,
		prepare: func(s *world.Store) { s.Connect(s.WhatsApp) }, end: func(s *world.Store) { s.CallBack(shop.WhatsApp, s.WhatsApp.ApproveAll()) },
	}, {
		cause: shop.WaitToken, name: "No access to the store", says: "Salla no longer lets Awda read this store",
		begin: func(s *world.Store) { s.RevokeTokens() }, end: func(s *world.Store) { s.World.Deliver(s.Authorized()) },
	}, {
		cause: shop.WaitQuota, name: "The store's quota at Salla", says: "The store is short of calls to Salla", retried: true,
		begin: failReads(&fakesalla.Fault{Status: http.StatusTooManyRequests, RetryAfter: time.Hour}), end: failReads(nil),
	}, {
		cause: shop.WaitRead, name: "Failed reads from the store", retried: true,
		says:  "orders could not be read from the store, and nothing is sent without both",
		begin: failReads(&fakesalla.Fault{Status: http.StatusBadGateway}), end: failReads(nil),
	}, {
		cause: shop.WaitDeadLetter, name: "A dead letter", says: "could not be applied. Replay or discard it", retried: true,
		end: discardDeadLetters,
		forCart: func(s *world.Store, cart fakesalla.Cart) {
			s.World.Deliver(s.Event("order.created", fmt.Appendf(nil, `{"id": {"odd": true}, "checkout_id": %s}`, cart.ID)))
		},
	}}
}

func (o obstacle) leaveCart(s *world.Store) fakesalla.Cart {
	shopper := s.NewShopper("سارة")
	if shopper.Email = ""; o.onWhatsApp {
		s.GrantWhatsApp(shopper)
	} else {
		s.Grant(shopper)
	}
	cart := s.Abandon(fakesalla.Cart{Shopper: shopper})
	if o.forCart != nil {
		o.forCart(s, cart)
	}
	return cart
}

// passUntil lets time go by until an hour of the day in Riyadh.
func passUntil(w *world.World, hour int) {
	now := w.Clock.Now().In(shop.ZoneName("Asia/Riyadh").Location())
	w.Pass(time.Duration((hour-now.Hour()+24)%24) * time.Hour)
}

// Under the default policy, each obstacle holds one cart until it expires, and another for some hours.
func TestACartSaysWhatHoldsItAndWhatHeldIt(t *testing.T) {
	t.Parallel()
	hours := rand.New(rand.NewPCG(17, 1))
	for _, o := range obstacles() {
		leftAt := (16 + hours.IntN(20)) % 24 // at any hour, except just before the look at 15:00
		t.Run(fmt.Sprintf("%s at %d", o.cause, leftAt), func(t *testing.T) {
			t.Parallel()
			w := worldtest.New(t, func(c *app.Config) {
				c.GuardWindow, c.GuardMessages, c.GuardEvents, c.GuardOptOutPercent = 24*time.Hour, 10, 2, 4
			})
			s := w.LiveStore("دار الورد", "")
			key := s.Key("viewer")
			page := func(cart fakesalla.Cart) world.Reply {
				return w.SignIn(key, "en").Get(s.Page("/carts/" + string(cart.ID)))
			}
			if o.prepare != nil {
				o.prepare(s)
			}
			passUntil(w, leftAt)
			lost := o.leaveCart(s)
			if w.Pass(20 * time.Minute); o.begin != nil {
				o.begin(s)
			}
			w.Pass(2 * time.Hour)
			passUntil(w, 15)
			assert.Equal(t, "what the first cart waits for", s.View(lost).WaitingFor, o.cause)
			expectPage(t, page(lost), http.StatusOK, o.says)
			if o.cause == shop.WaitPause {
				expectPage(t, page(lost), http.StatusOK, "It is due, and has not gone out yet")
			}

			if o.retried {
				w.Pass(7 * 24 * time.Hour)
			} else {
				w.Skip(7 * 24 * time.Hour)
			}
			view := s.View(lost)
			assert.Equal(t, "once it is too old", []shop.WaitCause{view.WaitingFor, view.LostTo}, []shop.WaitCause{"", o.cause})
			expectPage(t, page(lost), http.StatusOK, "It grew too old while a reminder waited. What held it: "+o.name)
			if view.State == "expired" {
				heldBy := sliceutil.Map(view.Passed, func(p cartview.PassedStep) shop.WaitCause { return p.HeldBy })
				assert.Equal(t, "what held each step", heldBy, slices.Repeat([]shop.WaitCause{o.cause}, 3))
				expectPage(t, w.SignIn(key, "en").Get(s.Page("")), http.StatusOK, "Too old"+o.name+": 1")
			}

			passUntil(w, 10)
			late := o.leaveCart(s)
			passUntil(w, 15)
			assert.Equal(t, "what the second cart waits for", s.View(late).WaitingFor, o.cause)
			ended := w.Clock.Now()
			o.end(s)
			w.Pass(90 * time.Minute)
			assert.Equal(t, "messages", []int{len(s.Received(lost.Shopper)), len(s.Received(late.Shopper))}, []int{0, 1})
			view = s.View(late)
			assert.Equal(t, "what the second step waits for", view.WaitingFor, shop.WaitTime)
			if !slices.ContainsFunc(view.Waits, func(wait workflow.Wait) bool {
				return wait.For == o.cause && wait.Step == 1 && wait.From.Before(ended) && !wait.Until.Before(ended.Add(-time.Second))
			}) {
				t.Errorf("no wait for %s lasted until %s: %+v", o.cause, ended, view.Waits)
			}
			expectPage(t, page(late), http.StatusOK, "The provider accepted it", o.name, "Step 2 is planned for")
		})
	}
}

func TestACartSaysWhichRuleOfThePolicyHoldsIt(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("دار الورد", `{"frequency_cap": {"messages": 1, "per": "48h"}}`)
	passUntil(w, 21)
	cart := obstacle{}.leaveCart(s)
	viewer := s.Key("viewer")
	for _, moment := range []struct {
		after time.Duration
		cause shop.WaitCause
		says  string
	}{
		{time.Minute, shop.WaitTime, "not due yet. Awda will read the cart from the store"},
		{30 * time.Minute, shop.WaitTime, "not due yet. Step 1 is planned for 5 Jan"},
		{2 * time.Hour, shop.WaitQuietHours, "It waits for quiet hours to end"},
		{11 * time.Hour, shop.WaitTime, "Quiet hours from 4 Jan"},
		{12 * time.Hour, shop.WaitMinGap, "It waits out the gap"},
		{12 * time.Hour, shop.WaitFrequencyCap, "limit of messages for now. Step 2 is planned for 7 Jan"},
		{24 * time.Hour, shop.WaitTime, "The limit on messages to a shopper from 6 Jan"},
		{7 * 24 * time.Hour, "", "Its last activity is longer ago than the policy allows"},
	} {
		w.Pass(moment.after)
		assert.Equal(t, "what it waits for at "+w.Clock.Now().String(), s.View(cart).WaitingFor, moment.cause)
		expectPage(t, w.SignIn(viewer, "en").Get(s.Page("/carts/"+string(cart.ID))), http.StatusOK, moment.says)
	}
	assert.Equal(t, "messages", len(s.Received(cart.Shopper)), 3)
}

func TestAFailureHasASentenceWithItsCodeBeneath(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("دار الورد", "")
	shopper := s.Consenting("سارة")
	s.SMS.Script(shop.Address(shopper.Phone), fakeproviders.Behaviour{Reply: fakeproviders.BadRecipient})
	s.Patch(`{"paused": true}`)
	cart := s.Abandon(fakesalla.Cart{Shopper: shopper})
	w.Pass(30 * time.Minute)
	b := signIn(t, w, s.Key("operator"))
	b.Go(w.URL() + s.Page("/carts/"+string(cart.ID)))
	b.Sees("#why", "But nothing goes out while this lasts: The store's pause.")
	w.Pass(26 * time.Hour)
	b.Go(w.URL() + s.Page("/carts/"+string(cart.ID)))
	inBothLanguages(b, "cart-paused")

	s.Patch(`{"paused": false}`)
	w.Pass(time.Hour)
	b.Go(w.URL() + s.Page("/carts/"+string(cart.ID)))
	b.Sees("#why .passed", "so that step took its place. What held it: The store's pause.")
	b.Sees("#why .reminder", "It is known not to have arrived. This address cannot be reached on this channel.")
	b.Sees("#why .code", "unifonic 482")
	b.Sees("#why .hint", "tried")
	failed := s.View(cart).Messages[1]
	assert.Equal(t, "in the API", []string{failed.Status, failed.Outcome, failed.Reason}, []string{"failed", "unreachable", "unifonic 482"})
	inBothLanguages(b, "cart-failed")
}
