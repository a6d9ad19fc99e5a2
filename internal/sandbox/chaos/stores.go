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

// store is a shop with the referee that watches its API and its carrier.
type store struct {
	*world.Store
	campaign *campaign
	account  *fakeproviders.Account
	callback string // its URL
	steps    int

	pausing sync.Mutex // held for the whole of a pause, so that no other ends it early

	mu      sync.Mutex
	byName  map[string]*cart // by cart id, customer id and phone
	stopped time.Time        // when its pause was acknowledged; zero unless it is paused
}

// meanRun is how many carts of one store are left in a row, on average.
const meanRun = 20

const pauseFor = 3 * time.Second

// Every other store uses WhatsApp, and every fifth has a second step.
func (c *campaign) openStores() {
	for i := range c.Stores {
		s := &store{Store: c.world.OpenStore(fmt.Sprint("Store ", i)), campaign: c, steps: 1 + i%5/4, byName: map[string]*cart{}}
		s.account = []*fakeproviders.Account{s.SMS, s.WhatsApp}[i%2]
		s.Install()
		s.Connect(s.account)
		s.Publish(s.policy(0))
		s.Patch(`{"mode": "live"}`)
		s.callback = s.CallbackURL(s.account.Channel)
		c.stores = append(c.stores, s)
	}
	choices, shoppers := rand.New(rand.NewPCG(c.Seed, 1)), map[*store][]fakesalla.Shopper{}
	var s *store
	for range c.Carts {
		if s == nil || choices.IntN(meanRun) == 0 {
			s = c.stores[choices.IntN(len(c.stores))]
		}
		k := &cart{store: s, Cart: fakesalla.Cart{Shopper: s.NewShopper("Sara")}, fate: drawFate(choices), sent: make([]int, s.steps)}
		k.Shopper.Email, k.delay = "", time.Duration(choices.IntN(5000))*time.Millisecond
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
		s.OnCall(s.atTheShop)
		s.account.OnAttempt(s.atTheCarrier)
	}
}

// policy differs between editions only in its wording, so that its steps stay the same.
func (s *store) policy(edition int) string {
	var steps []string
	for step := range s.steps {
		text := fmt.Sprintf(`[step %d] edition %d`, step+1, edition)
		steps = append(steps, fmt.Sprintf(`{"after": "%ds", "messages": [
			{"channel": "whatsapp", "template": {"ar": "cart_reminder"}, "parameters": [%q], "link_button": true},
			{"channel": "sms", "text": {"en": "%s {{cart_link}} {{unsubscribe_link}}"}}]}`, 3+7*step, text, text))
	}
	return `{"settle": "0s", "min_cart_age": "0s", "min_gap": "0s", "backfill": "1h", "quiet_hours": [], "steps": [` + strings.Join(steps, ",") + `]}`
}

func (s *store) find(name string) *cart {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byName[name]
}

// atTheShop runs just before an answer. Only the gate asks for a customer's
// orders, and it asks last, so no permit can begin before that answer.
func (s *store) atTheShop(call fakesalla.Call) *fakesalla.Fault {
	k := s.find(string(call.Cart) + string(call.Customer))
	switch {
	case k == nil:
	case call.Kind == fakesalla.CartDetails:
		if fault := k.beforeRead(); fault != nil {
			return fault
		}
		k.note(func() { k.lastRead = time.Now() })
	case call.Kind == fakesalla.OrderList:
		if k.fate == stoppedAfterRead {
			k.stopBeforeAnswer()
		}
		if k.fate == stalled || k.fate == stoppedInStall || k.fate == pausedInStall {
			k.stallPermit()
		}
		k.note(func() { k.gateReads = append(k.gateReads, time.Now()) })
	}
	return nil
}

var stepPattern = regexp.MustCompile(`\[step (\d)\]`)

// atTheCarrier judges a send as it arrives, and decides the carrier's answer.
func (s *store) atTheCarrier(attempt fakeproviders.Attempt) fakeproviders.Behaviour {
	k := s.find(string(attempt.To))
	behaviour := k.atSend()
	s.mu.Lock()
	paused := s.stopped
	s.mu.Unlock()
	k.note(func() {
		read := time.Now() // a send with no read at all is after any stop
		if len(k.gateReads) > 0 {
			read = k.gateReads[len(k.gateReads)-1]
		}
		for _, stop := range []time.Time{k.stoppedAt, paused} {
			k.sentAfterStop = k.sentAfterStop || !stop.IsZero() && stop.Before(read)
		}
		k.sentAfterStop = k.sentAfterStop || k.barred
		k.stoppedLate = k.stoppedLate || k.stoppedAt.After(read)
		k.sentAt = append(k.sentAt, time.Now())
		if behaviour.Reply != fakeproviders.Busy && behaviour.Reply != fakeproviders.LoseAndDrop {
			k.sent[stepPattern.FindStringSubmatch(attempt.Text)[1][0]-'1']++
		}
	})
	if k.fate == earlyReceipts && s.account.Channel == shop.WhatsApp {
		behaviour.During = func() {
			s.campaign.strike("early and repeated receipts")
			ctx, cancel := context.WithTimeout(s.campaign.host.ctx, callTimeout)
			defer cancel()
			received := s.account.Received(attempt.To)
			for _, status := range []fakeproviders.Status{fakeproviders.Delivered, fakeproviders.Sent, fakeproviders.Delivered} {
				// A provider would try a lost one again. Nothing that is judged depends on it.
				_, _ = s.account.Receipt(received[len(received)-1], status).Post(ctx, s.World.Client, s.callback)
			}
		}
	}
	return behaviour
}

func (s *store) pauseAWhile() {
	s.pausing.Lock()
	defer s.pausing.Unlock()
	s.campaign.strike("pause")
	s.pause()
	time.Sleep(pauseFor)
	s.resume()
}

func (s *store) pause() {
	s.setStopped(s.campaign.call(http.MethodPatch, s.Path(""), `{"paused": true}`))
}

func (s *store) resume() {
	s.setStopped(time.Time{})
	s.campaign.call(http.MethodPatch, s.Path(""), `{"paused": false}`)
}

func (s *store) setStopped(at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = at
}
