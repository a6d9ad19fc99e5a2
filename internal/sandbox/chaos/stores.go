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

	pausing sync.Mutex // held for the whole of a pause, so that no other ends it early

	mu      sync.Mutex
	byName  map[string]*cart // by cart id, customer id and phone
	stopped time.Time        // when its pause was acknowledged; zero unless it is paused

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
	for i := range c.Stores {
		s := &store{Store: c.world.OpenStore(fmt.Sprint("Store ", i)), run: c, steps: 1 + i%5/4, byName: map[string]*cart{}}
		s.disruptions = map[shop.WaitCause][]span{}
		s.account = []*fakeproviders.Account{s.SMS, s.WhatsApp}[i%2]
		s.Install()
		s.Connect(s.account)
		s.Publish(s.policy(0))
		s.Patch(`{"mode": "live"}`)
		s.callback = s.CallbackURL(s.account.Channel)
		c.stores = append(c.stores, s)
	}
	random, shoppers := rand.New(rand.NewPCG(c.Seed, 1)), map[*store][]fakesalla.Shopper{}
	var s *store
	for i := range c.Carts {
		if s == nil || random.IntN(meanStreak) == 0 {
			s = c.stores[random.IntN(len(c.stores))]
		}
		k := &cart{store: s, Cart: fakesalla.Cart{Shopper: s.NewShopper("Sara")}, fault: drawFault(random), sent: make([]int, s.steps)}
		k.Shopper.Email, k.delay = "", time.Duration(random.IntN(5000))*time.Millisecond
		if i%orderEvery == 0 {
			k.becomeOrder()
		}
		c.carts, shoppers[s] = append(c.carts, k), append(shoppers[s], k.Shopper)
	}
	for _, s := range c.stores {
		if s.account == s.WhatsApp {
			s.GrantWhatsApp(shoppers[s]...)
		} else {
			s.Grant(shoppers[s]...)
		}
	}
	c.world.Settle()
	for _, s := range c.stores {
		s.OnCall(s.onSallaCall)
		s.account.OnAttempt(s.onSend)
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

// onSallaCall runs just before Salla answers a call. The list of a customer's orders is the
// gate's last read, and nothing else asks for it, so no permit can begin before that answer.
func (s *store) onSallaCall(call fakesalla.Call) *fakesalla.Fault {
	k := s.find(string(call.Cart) + string(call.Customer))
	if call.Kind == fakesalla.OrderDetails {
		k = s.find(string(call.Order.CartID()))
	}
	switch {
	case k == nil:
	case call.Kind == fakesalla.CartDetails, call.Kind == fakesalla.OrderDetails:
		if fault := k.beforeRead(); fault != nil {
			return fault
		}
		k.locked(func() { k.lastRead = time.Now() })
	case call.Kind == fakesalla.OrderList:
		if k.fault == stoppedAfterRead {
			k.stopBeforeAnswer()
		}
		if k.fault == stalled || k.fault == stoppedInStall || k.fault == pausedInStall {
			k.stallPermit()
		}
		k.locked(func() { k.gateReads = append(k.gateReads, time.Now()) })
	}
	return nil
}

var stepPattern = regexp.MustCompile(`\[step (\d)\]`)

// onSend records a send as it arrives, checks it against the cart's stops, and decides the provider's answer.
func (s *store) onSend(attempt fakeproviders.Attempt) fakeproviders.Behaviour {
	k := s.find(string(attempt.To))
	behaviour := k.providerBehaviour()
	s.mu.Lock()
	paused := s.stopped
	s.mu.Unlock()
	k.locked(func() {
		read := time.Now() // a send with no read at all is after any stop
		if len(k.gateReads) > 0 {
			read = k.gateReads[len(k.gateReads)-1]
		}
		for _, stop := range []time.Time{k.stoppedAt, paused} {
			k.sentAfterStop = k.sentAfterStop || !stop.IsZero() && stop.Before(read)
		}
		k.sentAfterStop = k.sentAfterStop || k.mustNotSend
		k.stoppedLate = k.stoppedLate || k.stoppedAt.After(read)
		k.sentAt = append(k.sentAt, time.Now())
		if behaviour.Reply != fakeproviders.Busy && behaviour.Reply != fakeproviders.LoseAndDrop {
			k.sent[stepPattern.FindStringSubmatch(attempt.Text)[1][0]-'1']++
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
