package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/shop"
)

// store is one store, with the hooks that watch its calls to Salla and to its provider.
type store struct {
	*world.Store
	run      *chaosRun
	account  *fakeproviders.Account
	callback string // its URL
	steps    int
	carts    []*cart
	short    bool // of quota, until the faults end

	pausing sync.Mutex // held for the whole of a pause, so that no other ends it early

	mu         sync.Mutex
	byName     map[string]*cart // by cart id, customer id and phone
	orderLists []time.Time      // when each list of all its orders was asked for
	stopped    time.Time        // when its pause was acknowledged; zero unless it is paused

	disruptions map[shop.WaitCause][]span
}

// meanStreak is how many carts of one store are left in a row, on average.
const meanStreak = 20

const (
	pauseFor = 3 * time.Second

	firstStepAfter, betweenSteps = 3 * time.Second, 7 * time.Second
)

// openStores opens the stores and draws their carts. Every other store uses WhatsApp, and every fifth has a second step.
func (c *chaosRun) openStores() {
	for i, live := range c.world.LiveStores("Store", c.Stores, "") {
		s := &store{Store: live, run: c, account: live.SMS, steps: 1 + i%5/4, short: isShort(i), byName: map[string]*cart{}}
		s.disruptions = map[shop.WaitCause][]span{}
		if i%2 == 1 {
			s.account = s.WhatsApp
			s.Connect(s.account)
			s.callback = s.CallbackURL(s.account.Channel)
		}
		s.Publish(s.policy(0))
		c.stores = append(c.stores, s)
	}
	c.drawCarts()
	for _, s := range c.stores {
		shoppers := sliceutil.Map(s.carts, func(k *cart) fakesalla.Shopper { return k.Shopper })
		if s.account == s.WhatsApp {
			s.GrantWhatsApp(shoppers...)
		} else {
			s.Grant(shoppers...)
		}
	}
	c.world.Settle()
	for _, s := range c.stores {
		s.OnCall(s.onSallaCall)
		s.account.OnAttempt(s.onSend)
		if s.short {
			s.cutQuota()
		}
	}
}

func (c *chaosRun) drawCarts() {
	random := rand.New(rand.NewPCG(c.Seed, 1))
	short := sliceutil.WithoutFunc(c.stores, func(s *store) bool { return !s.short })
	var s *store
	for i := range c.Carts {
		if s == nil || random.IntN(meanStreak) == 0 {
			among := c.stores
			if len(short) > 0 && random.IntN(saleEvery) == 0 {
				among = short
			}
			s = among[random.IntN(len(among))]
		}
		k := &cart{store: s, Cart: fakesalla.Cart{Shopper: s.NewShopper("Sara")}, fault: drawFault(random), sent: make([]int, s.steps)}
		k.Shopper.Email, k.delay = "", time.Duration(random.IntN(5000))*time.Millisecond
		if s.short && k.fault == sallaThrottles {
			k.fault = noFault // with its quota nearly spent, the store would rest for a whole minute, and share no reads meanwhile
		}
		switch {
		case i%orderEvery == 0:
			k.becomeOrder()
		case s.short && k.fault == noFault && random.IntN(silentBuyerEvery) == 0:
			k.fault = orderedInSilence
		}
		c.carts, s.carts = append(c.carts, k), append(s.carts, k)
	}
}

// policy returns a policy document. Its revisions differ only in their wording, so that the steps stay the same.
func (s *store) policy(revision int) string {
	var steps []string
	for step := range s.steps {
		text := fmt.Sprintf(`[step %d] edition %d`, step+1, revision)
		steps = append(steps, fmt.Sprintf(`{"after": "%s", "messages": [
			{"channel": "whatsapp", "template": {"ar": "cart_reminder"}, "parameters": [%q], "link_button": true},
			{"channel": "sms", "text": {"en": "%s {{cart_link}} {{unsubscribe_link}}"}}]}`,
			firstStepAfter+time.Duration(step)*betweenSteps, text, text))
	}
	list := "[" + strings.Join(steps, ",") + "]"
	return `{"settle": "0s", "min_cart_age": "0s", "min_gap": "0s", "backfill": "1h", "quiet_hours": [],
		"steps": ` + list + `, "unpaid_steps": ` + strings.ReplaceAll(list, "cart_link", "payment_link") + `}`
}

func (s *store) find(name string) *cart {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byName[name]
}

// onSallaCall runs just before Salla answers a call.
func (s *store) onSallaCall(call fakesalla.Call) *fakesalla.Fault {
	k := s.find(string(call.Cart) + string(call.Customer))
	if call.Kind == fakesalla.OrderDetails {
		k = s.find(string(call.Order.CartID()))
	}
	switch {
	case call.Kind == fakesalla.OrderList && call.Customer == "":
		s.mu.Lock()
		defer s.mu.Unlock()
		s.orderLists = append(s.orderLists, call.At)
	case k == nil:
	case call.Kind == fakesalla.CartDetails, call.Kind == fakesalla.OrderDetails:
		if fault := k.beforeRead(); fault != nil {
			return fault
		}
		k.locked(func() { k.seen.reads = append(k.seen.reads, read{asked: call.At, answered: time.Now()}) })
	case call.Kind == fakesalla.OrderList:
		k.beforeLastRead()
		k.locked(func() { k.seen.orderLists = append(k.seen.orderLists, read{asked: call.At, answered: time.Now()}) })
	}
	return nil
}

var stepPattern = regexp.MustCompile(`\[step (\d)\]`)

// onSend records a send as it arrives, checks it against the cart's stops, and decides the provider's answer.
func (s *store) onSend(attempt fakeproviders.Attempt) fakeproviders.Behaviour {
	k, arrived := s.find(string(attempt.To)), time.Now()
	step := int(stepPattern.FindStringSubmatch(attempt.Text)[1][0] - '1')
	s.mu.Lock()
	paused, orderLists := s.stopped, s.orderLists
	s.mu.Unlock()
	var seen sightings
	k.locked(func() { seen = k.seen })
	behaviour := k.providerBehaviour()
	k.locked(func() {
		missed := seen.missedStop(paused) || k.mustNotSend
		if k.silent() {
			missed = missed || seen.missedPurchase(k.stoppedAt, k.dueAt(step), k.order != nil, orderLists)
		} else {
			missed = missed || seen.missedStop(k.stoppedAt)
		}
		k.sentAfterStop = k.sentAfterStop || missed
		k.stoppedLate = k.stoppedLate || !missed && !k.stoppedAt.IsZero()
		k.sentAt = append(k.sentAt, arrived)
		if behaviour.Reply != fakeproviders.Busy && behaviour.Reply != fakeproviders.LoseAndDrop {
			k.sent[step]++
		}
	})
	if k.fault == earlyReceipts && s.account.Channel == shop.WhatsApp {
		behaviour.During = func() {
			s.run.countFault("early and repeated receipts")
			ctx, cancel := context.WithTimeout(s.run.host.Context(), callTimeout)
			defer cancel()
			received := s.account.Received(attempt.To)
			for _, status := range []fakeproviders.Status{fakeproviders.Delivered, fakeproviders.Sent, fakeproviders.Delivered} {
				// A real provider would retry a lost receipt. No check depends on it, so errors are ignored.
				_, _ = s.account.Receipt(received[len(received)-1], status).Post(ctx, s.World.Client, s.callback)
			}
		}
	}
	return behaviour
}

func (s *store) pauseAWhile() {
	s.pausing.Lock()
	defer s.pausing.Unlock()
	s.run.countFault("pause")
	s.pause()
	time.Sleep(pauseFor)
	s.resume()
}

func (s *store) pause() {
	s.noteDisruption(shop.WaitPause, pauseFor)
	s.setStopped(s.run.call(http.MethodPatch, s.Path(""), `{"paused": true}`))
}

func (s *store) resume() {
	s.setStopped(time.Time{})
	s.run.call(http.MethodPatch, s.Path(""), `{"paused": false}`)
}

func (s *store) setStopped(at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = at
}
