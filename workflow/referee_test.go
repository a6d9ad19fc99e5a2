package workflow_test

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/shop"
)

// referee stands at the store and the providers, injects their faults, and checks
// P2 to P4 on every call. It knows nothing of Awda's tables.
type referee struct {
	t      *testing.T
	mu     sync.Mutex
	chance *rand.Rand
	by     map[string]*subject // cart id, customer id, phone or email

	paused, quiet    bool
	faults, ambushes int
}

// subject is the one cart of one shopper.
type subject struct {
	cart  fakesalla.Cart   // as the store's API shows it
	order *fakesalla.Order // if the cart stands for an unpaid one

	// Stops that Awda has acknowledged.
	bought, ordered, optedOut bool
	statusChangedAt           time.Time

	disturbed      bool // by a stop or a provider's fault, so it need not be reminded
	duringLastRead func()

	// Since the last call to a provider:
	readActive bool     // the cart was read as active
	answers    []answer // and then its shopper's orders were read

	lastStep int // that may have reached the shopper
}

// answer is how things stood when the store gave the gate's last answer. The
// permit begins after that.
type answer struct {
	at              time.Time
	stopped, paused bool
	statusChangedAt time.Time
}

func newReferee(t *testing.T, seed uint64) *referee {
	return &referee{t: t, chance: rand.New(rand.NewPCG(seed, 1)), by: map[string]*subject{}}
}

func (r *referee) locked(fn func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fn()
}

func (r *referee) mark(flag *bool) func() { return func() { r.locked(func() { *flag = true }) } }

func (r *referee) watch(cart fakesalla.Cart) *subject {
	c := &subject{cart: cart}
	r.locked(func() {
		for _, key := range []string{string(cart.ID), string(cart.Shopper.ID), cart.Shopper.Phone, cart.Shopper.Email} {
			r.by[key] = c
		}
	})
	return c
}

func (r *referee) truth(c *subject) (cart fakesalla.Cart) {
	r.locked(func() { cart = c.cart })
	return cart
}

func (r *referee) strikes(percent int) bool {
	strikes := !r.quiet && r.chance.IntN(100) < percent
	if strikes {
		r.faults++
	}
	return strikes
}

func (r *referee) atTheStore(call fakesalla.Call) *fakesalla.Fault {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.by[string(call.Cart)+string(call.Customer)]
	if call.Kind == fakesalla.OrderDetails {
		c = r.by[string(call.Order.CartID())]
	}
	if c == nil || call.Kind == fakesalla.CustomerDetails {
		return nil
	}
	if r.strikes(10) {
		faults := []fakesalla.Fault{{Status: http.StatusServiceUnavailable}, {Status: http.StatusTooManyRequests, RetryAfter: time.Minute}}
		return &faults[r.chance.IntN(len(faults))]
	}
	if call.Kind == fakesalla.CartDetails || call.Kind == fakesalla.OrderDetails {
		c.readActive = c.readActive || call.Said == shop.CartActive || call.Unpaid
		return nil
	}
	if ambush := c.duringLastRead; ambush != nil {
		c.duringLastRead = nil
		r.mu.Unlock()
		ambush()
		r.mu.Lock()
	}
	c.answers = append(c.answers, answer{
		at: time.Now(), stopped: c.bought || c.optedOut || c.ordered, paused: r.paused, statusChangedAt: c.statusChangedAt,
	})
	return nil
}

// forgetAnswers drops those from before a time at which no claim was open.
func (r *referee) forgetAnswers(idleAt time.Time) {
	r.locked(func() {
		for _, c := range r.by {
			c.answers = slices.DeleteFunc(c.answers, func(a answer) bool { return a.at.Before(idleAt) })
		}
	})
}

func (r *referee) atTheCarrier(attempt fakeproviders.Attempt) fakeproviders.Behaviour {
	r.mu.Lock()
	defer r.mu.Unlock()
	c, step := r.by[string(attempt.To)], stepOf(attempt)
	// From outside it cannot be told which answer the permit rests on, so any will do.
	allows := func(a answer) bool {
		return !a.stopped && (!a.paused || !r.paused) && c.cart.UpdatedAt.After(a.statusChangedAt)
	}
	switch {
	case step <= c.lastStep:
		r.t.Errorf("P2: cart %s got step %d after step %d", c.cart.ID, step, c.lastStep)
	case len(c.answers) == 0 || !c.readActive:
		r.t.Errorf("P4: cart %s got step %d without a fresh read that said active", c.cart.ID, step)
	case !slices.ContainsFunc(c.answers, allows):
		r.t.Errorf("P3: cart %s got step %d after %+v", c.cart.ID, step, c.answers)
	}
	c.readActive, c.answers = false, nil

	var behaviour fakeproviders.Behaviour
	if r.strikes(30) {
		c.disturbed = true
		faults := []fakeproviders.Behaviour{busy, badNumber, lost, {Reply: fakeproviders.AcceptAndDrop}, {Reply: fakeproviders.ServerError}}
		behaviour = faults[r.chance.IntN(len(faults))]
	}
	// Only a refusal is proof of failure. After anything else the step is spent.
	if behaviour.Reply != fakeproviders.Busy && behaviour.Reply != fakeproviders.BadRecipient {
		c.lastStep = step
	}
	return behaviour
}
