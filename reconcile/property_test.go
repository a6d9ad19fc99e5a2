package reconcile_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

// fate is what a shopper does with a cart after leaving it.
type fate int

const (
	stays fate = iota
	edits
	buys
	ordersAnother // the cart stays active, and no order names it
	empties
	fates
)

// shopping is one cart's story, and the truth that Awda is held to.
type shopping struct {
	cart      fakesalla.Cart
	fate      fate
	round     int  // in which its fate comes
	known     bool // to Awda, just before that
	reminders int  // sent by then
}

// lossyStore drops three in ten of its events.
type lossyStore struct {
	fixture
	random *rand.Rand
}

func (s lossyStore) announce(webhooks ...fakesalla.Webhook) {
	s.w.Deliver(slices.DeleteFunc(webhooks, func(fakesalla.Webhook) bool { return s.random.IntN(10) < 3 })...)
}

func (s lossyStore) play(story *shopping) {
	cart := story.cart
	story.known, story.reminders = s.View(cart).State != "", s.reminders(cart)
	switch story.fate {
	case edits:
		cart.UpdatedAt, cart.Total = s.w.Clock.Now(), "99.00"
		s.announce(s.CartUpdated(s.PutCart(cart)))
	case buys:
		cart.Status = shop.CartPurchased
		order := s.PutOrder(fakesalla.Order{Shopper: cart.Shopper, Cart: cart.ID})
		s.announce(s.CartPurchased(s.PutCart(cart)), s.OrderCreated(order))
	case ordersAnother:
		s.announce(s.OrderCreated(s.PutOrder(fakesalla.Order{Shopper: cart.Shopper})))
	case empties:
		s.RemoveCart(cart.ID)
	default:
	}
}

// shiftPages reorders the list after each page that is read, until stop.
func (s lossyStore) shiftPages() (stop func()) {
	var turn sync.Mutex
	random := rand.New(rand.NewPCG(s.random.Uint64(), 0))
	s.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
		if call.Kind == fakesalla.CartList {
			turn.Lock()
			defer turn.Unlock()
			s.Shuffle(random)
		}
		return nil
	})
	return func() { s.OnCall(nil) }
}

func (s lossyStore) judge(story shopping) {
	state, reminders := s.View(story.cart).State, story.reminders
	states := []string{"converted"}
	switch story.fate {
	case stays, edits:
		states, reminders = []string{"dispatched", "delivered"}, 1
	case empties:
		states = []string{"expired"}
	default:
	}
	if !story.known && (story.fate == buys || story.fate == empties) {
		states = append(states, "") // it left the list before Awda could learn of it
	}
	if got := s.reminders(story.cart); !slices.Contains(states, state) || got != reminders || got > 1 {
		s.t.Errorf("%+v is %q with %d reminders, want one of %q with %d", story, state, got, states, reminders)
	}
}

func TestCartsEndAsTheStoreSaysDespiteLostEventsAndShiftingPages(t *testing.T) {
	const seeds, carts, rounds = 1, 180, 4
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := lossyStore{setUp(t, worldtest.Policy(`"settle": "5m"`, "1h")), rand.New(rand.NewPCG(seed, 0))}
			s.withoutEnrichment()
			s.w.AddProcess()
			var stories []shopping
			for _, cart := range s.abandonManyUnheard(carts) {
				stories = append(stories, shopping{cart: cart, fate: fate(s.random.IntN(int(fates))), round: s.random.IntN(rounds)})
				s.announce(s.CartAbandoned(cart))
			}

			// Reminders fall due between a round's purchases and its sweep, so only the gate can stop them.
			stopShifting := s.shiftPages()
			for round := range rounds {
				s.w.Skip(time.Minute)
				for i := range stories {
					if stories[i].round == round {
						s.play(&stories[i])
					}
				}
				s.w.Skip(21 * time.Minute)
				if s.Sweep(); round == 1 {
					stopShifting() // three passes in a row without a cart would rightly send it to review
					s.Sweep()
					stopShifting = s.shiftPages()
				}
			}
			stopShifting()
			for range 2 {
				s.Sweep()
				s.w.Skip(5 * time.Minute)
				s.w.Skip(time.Hour)
			}

			for _, story := range stories {
				s.judge(story)
			}
			wantAll(s.fixture, "kinds of finding", ask[[]string](s.fixture, `SELECT array_agg(DISTINCT kind) FROM findings`),
				"changed_remotely", "missing_locally", "missing_order", "missing_remotely")
		})
	}
}
