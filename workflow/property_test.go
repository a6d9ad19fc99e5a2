package workflow_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

var seeds = flag.Uint64("seeds", 4, "run TestPromisesHold from seeds 1 to `n`")

// TestPromisesHold drives two processes with random events, repeats, reorderings,
// faults and policy changes, mostly without waiting for them. A referee at the
// store and the providers judges each call. A seed replays the choices, though not
// the interleaving.
func TestPromisesHold(t *testing.T) {
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed+1), func(t *testing.T) {
			s := newStorm(setUp(t, stormPolicies[0], worldtest.FullPool), seed+1)
			for range 250 {
				s.act()
			}
			s.calm()
			s.judgeTheEnd()
		})
	}
}

var stormPolicies = []string{
	worldtest.Policy(worldtest.UnpaidSteps("1h", "3h", "6h"), "1h", "3h", "6h"),
	worldtest.Policy(worldtest.UnpaidSteps("30m", "1h", "3h", "8h"), "30m", "1h", "3h", "8h"),
	worldtest.Policy(worldtest.UnpaidSteps("2h", "5h")+`, "min_gap": "1h"`, "2h", "5h"),
	worldtest.Policy(worldtest.UnpaidSteps("1h")+`, "settle": "15m"`, "1h"),
}

type storm struct {
	fixture
	*referee
	choices *rand.Rand // the driver's own
	carts   []*subject
	post    []letter // webhooks that Salla has yet to deliver, or will deliver again
}

// letter is a webhook, and what its acknowledgement means.
type letter struct {
	fakesalla.Webhook
	acknowledged func()
}

func newStorm(f fixture, seed uint64) *storm {
	s := &storm{fixture: f, referee: newReferee(f.t, seed), choices: rand.New(rand.NewPCG(seed, 0))}
	f.w.AddProcess()
	f.OnCall(s.atTheStore)
	f.SMS.OnAttempt(s.atTheCarrier)
	f.Email.OnAttempt(s.atTheCarrier)
	s.abandonOne()
	return s
}

func (s *storm) act() {
	c := s.carts[len(s.carts)-1-s.choices.IntN(min(len(s.carts), 15))]
	switch n := s.choices.IntN(100); {
	case n < 12:
		s.abandonOne()
	case n < 18:
		s.leaveOneUnpaid()
	case n < 24:
		s.touchOne(c)
	case n < 32 && c.order != nil:
		s.stopOrder(c)
	case n < 32:
		s.stop(c)
	case n < 38:
		s.ambush(c)
	case n < 70:
		s.deliverOne()
	case n < 73:
		s.Publish(stormPolicies[s.choices.IntN(len(stormPolicies))])
	case n < 76:
		s.pauseAWhile()
	case n < 77:
		s.w.Restart()
		s.w.AddProcess()
	case n < 88:
		s.w.Clock.Skip(time.Duration(s.choices.IntN(40)) * time.Minute)
	default:
		s.w.Skip(time.Duration(s.choices.IntN(40)) * time.Minute)
		idleSince := time.Now()
		s.w.Settle()
		s.forgetAnswers(idleSince)
	}
}

func (s *storm) abandonOne() {
	c := s.watch(s.PutCart(fakesalla.Cart{Shopper: s.Consenting("Sara")}))
	s.carts = append(s.carts, c)
	s.post = append(s.post, letter{s.CartAbandoned(c.cart), func() {}})
}

func (s *storm) leaveOneUnpaid() {
	order := s.PutOrder(fakesalla.Order{Shopper: s.Consenting("Sara"), TimeToPay: 7 * day}.Unpaid())
	c := s.watch(world.AsCart(order))
	s.carts, c.order = append(s.carts, c), &order
	s.post = append(s.post, letter{s.OrderCreated(order), func() {}})
}

// stopOrder has the shopper of an unpaid order do something that must end their reminders.
func (s *storm) stopOrder(c *subject) {
	order := *c.order
	s.locked(func() { c.disturbed = true })
	switch s.choices.IntN(6) {
	case 0:
		s.post = append(s.post, letter{s.OrderStatusUpdated(order.Paid()), s.mark(&c.bought)})
	case 1:
		s.post = append(s.post, letter{s.OrderStatusUpdated(order.Cancelled()), s.mark(&c.ordered)})
	case 2:
		s.post = append(s.post, letter{s.OrderCreated(s.order(order.Shopper)), s.mark(&c.ordered)})
	case 3:
		s.Revoke(order.Shopper)
		s.mark(&c.optedOut)()
	case 4: // no event tells of this or the next, and only the order's own details show it
		order.Receipt = true
		s.PutOrder(order)
	default:
		order.ListLags = true
		s.PutOrder(order.Paid())
	}
}

func (s *storm) touchOne(c *subject) {
	if c.order != nil {
		s.post = append(s.post, letter{s.OrderStatusUpdated(*c.order), func() {}})
		return
	}
	s.locked(func() {
		c.cart.UpdatedAt = s.w.Clock.Now()
		c.cart = s.PutCart(c.cart)
		s.post = append(s.post, letter{s.CartUpdated(c.cart), func() {}})
	})
}

// stop has the shopper do something that must end their reminders.
func (s *storm) stop(c *subject) {
	cart, now := s.truth(c), s.w.Clock.Now().Truncate(time.Second)
	s.locked(func() { c.disturbed = true })
	switch s.choices.IntN(5) {
	case 0:
		s.post = append(s.post, letter{s.CartPurchased(cart), s.mark(&c.bought)})
	case 1:
		s.post = append(s.post, letter{s.OrderCreated(s.order(cart.Shopper)), s.mark(&c.ordered)})
	case 2:
		s.post = append(s.post, letter{s.At(now).CartStatusChanged(cart, "active"), func() {
			s.locked(func() { c.statusChangedAt = slices.MaxFunc([]time.Time{c.statusChangedAt, now}, time.Time.Compare) })
		}})
	case 3:
		s.Revoke(cart.Shopper)
		s.mark(&c.optedOut)()
	default: // and its event is lost
		s.locked(func() {
			c.cart.Status = shop.CartPurchased
			s.PutCart(c.cart)
		})
	}
}

// ambush has the purchase acknowledged during the gate's last read of the cart.
func (s *storm) ambush(c *subject) {
	url := s.w.URL()
	var purchase fakesalla.Webhook
	if c.order != nil {
		purchase = s.OrderStatusUpdated(c.order.Paid())
	} else {
		purchase = s.CartPurchased(s.truth(c))
	}
	s.locked(func() {
		c.disturbed = true
		c.duringLastRead = func() {
			// It fails if that process has since been restarted, and then promises nothing.
			if status, _ := purchase.Post(s.fixture.t.Context(), s.w.Client, url+"/webhooks/salla"); status == http.StatusOK {
				s.mark(&c.bought)()
				s.locked(func() { s.ambushes++ })
			}
		}
	})
}

func (s *storm) deliverOne() {
	if len(s.post) == 0 {
		return
	}
	i, urls := s.choices.IntN(len(s.post)), s.w.URLs()
	status, err := s.post[i].Post(s.fixture.t.Context(), s.w.Client, urls[s.choices.IntN(len(urls))]+"/webhooks/salla")
	if status != http.StatusOK {
		s.fixture.t.Fatalf("a webhook got %d, %v", status, err)
	}
	s.post[i].acknowledged()
	if s.choices.IntN(4) > 0 {
		s.post = slices.Delete(s.post, i, i+1)
	}
}

func (s *storm) pauseAWhile() {
	s.w.Clock.Skip(20 * time.Minute)
	s.Patch(`{"paused": true}`)
	s.locked(func() { s.paused = true })
	s.w.Skip(time.Hour)
	s.locked(func() { s.paused = false })
	s.Patch(`{"paused": false}`)
}

// calm delivers what is left, ends the faults and lets every step fall due.
func (s *storm) calm() {
	s.locked(func() { s.quiet = true })
	for len(s.post) > 0 {
		s.deliverOne()
	}
	for range 4 {
		s.w.Skip(4 * time.Hour)
	}
}

func (s *storm) judgeTheEnd() {
	t := s.fixture.t
	for _, c := range s.carts {
		view := s.View(c.cart)
		went := path(view)
		if c.order != nil && (c.bought || c.ordered) {
			// An order that ended before Awda heard of it waiting is not listed, and a paid one may have been stopped before.
			if view.State != "" && view.State != "converted" && view.State != "suppressed" {
				t.Errorf("P1: order %s was paid or stopped, and went %v", c.order.ID, went)
			}
			continue
		}
		// P1: what was acknowledged took effect, and once.
		isFirst := func(c world.ChangeView) bool { return c.From == "" }
		if len(went) == 0 || !isFirst(view.History[0]) || slices.ContainsFunc(view.History[1:], isFirst) {
			t.Errorf("P1: cart %s went %v", c.cart.ID, went)
		}
		if c.bought && slices.Index(went, "converted") != len(went)-1 {
			t.Errorf("P1: cart %s was bought, and went %v", c.cart.ID, went)
		}
		if (c.ordered || c.optedOut) && view.State != "converted" && view.State != "suppressed" {
			t.Errorf("P1: cart %s was stopped, and went %v", c.cart.ID, went)
		}
		// Sending nothing would keep every promise, so that must fail too.
		if !c.disturbed && len(s.Received(c.cart.Shopper)) == 0 {
			t.Errorf("cart %s met no stop or fault and got no reminder; it went %v", c.cart.ID, went)
		}
	}
	if left := s.count(`SELECT count(*) FROM inbox_queue`); left > 0 {
		t.Errorf("P1: %d events were never applied", left)
	}
	sent := s.SMS.Count() + s.Email.Count()
	t.Logf("%d carts, %d reminders, %d faults, %d purchases during a gate's read", len(s.carts), sent, s.faults, s.ambushes)
	if sent == 0 || s.faults == 0 {
		t.Error("the run tested too little")
	}
}
