package workflow_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

const (
	week = 7 * day
	// smallFlood is five look-alikes, and a thousand times the usual: about a week's carts.
	smallFlood = `"flood": {"carts": 5, "within": "10m", "times_usual": 1000}`
	// anyFive is five look-alikes, whatever a test has done before.
	anyFive = `"flood": {"carts": 5, "within": "10m", "times_usual": 1}`
)

type reviewView struct {
	AsOf   string `json:"as_of"`
	Floods []struct {
		ID      string
		Carts   int
		Example shop.CartID
	}
}

func (f fixture) review() reviewView {
	f.t.Helper()
	f.w.Settle()
	return world.Decode[reviewView](f.w, f.w.Must(http.MethodGet, f.Path("/review"), ""))
}

// wantDecided gives a decision for many carts, and checks how many it decided.
func (f fixture) wantDecided(body string, want int) {
	f.t.Helper()
	report := world.Decode[struct{ Decided int }](f.w, f.w.Must(http.MethodPost, f.Path("/carts/decisions"), body))
	assert.Equal(f.t, "carts decided by "+body, report.Decided, want)
}

func (f fixture) shoppers(n int, newShopper func(name string) fakesalla.Shopper) []fakesalla.Shopper {
	return sliceutil.Map(slices.Repeat([]string{"Sara"}, n), newShopper)
}

// leave has each shopper leave a cart with one product.
func (f fixture) leave(product shop.ProductID, shoppers []fakesalla.Shopper) []fakesalla.Cart {
	defer f.w.Settle()
	return sliceutil.Map(shoppers, func(shopper fakesalla.Shopper) fakesalla.Cart {
		return f.Abandon(fakesalla.Cart{Shopper: shopper, Products: []shop.ProductID{product}})
	})
}

const (
	dress shop.ProductID = "7000000001"
	scarf shop.ProductID = "7000000002"
)

func TestFloodOfLookAlikesIsHeldForReview(t *testing.T) {
	f := setUp(t, oneStep(""))
	f.w.Skip(week)
	f.abandonMany(20)
	f.w.Skip(day)
	f.wantSMSCount(20)

	guests := make([]fakesalla.Shopper, 400)
	for i := range guests {
		guests[i].Phone = f.NewShopper("").Phone
	}
	f.Grant(guests...)
	for _, guest := range guests {
		f.Abandon(fakesalla.Cart{Shopper: guest})
	}
	different := f.Abandon(fakesalla.Cart{Shopper: f.Consenting("Huda"), Products: []shop.ProductID{"7000000002"}})
	f.w.Skip(time.Hour)
	f.wantSMSCount(21)
	f.wantSteps(different, 1)
	f.wantAlerts("cart_flood")
	if held := f.count(`SELECT count(*) FROM carts WHERE state = 'review_required' AND reason = 'flood'`); held != 400 {
		t.Errorf("%d carts wait for review, want 400", held)
	}
	f.wantDecided(`{"action": "stop", "matching": {"reason": "flood"}}`, 400)
	f.wantAlerts()
	f.wantSMSCount(21)
}

func TestOperatorClearsAFlood(t *testing.T) {
	f := setUp(t, worldtest.Policy(smallFlood+", "+couponSteps(tenPercent, "1h")))
	f.w.Skip(week + time.Minute)
	carts := f.abandonMany(5)
	f.w.Pass(day)
	f.wantState(carts[0], "review_required flood")
	f.wantCouponRequests(0)

	f.wantDecision(carts[0], "resume", http.StatusOK)
	f.wantSteps(carts[0], 1)
	for _, cart := range carts[1:] {
		f.wantAlerts("cart_flood")
		f.wantDecision(cart, "stop", http.StatusOK)
	}
	f.wantAlerts()
	f.wantSMSCount(1)
}

func TestWhatIsNoFlood(t *testing.T) {
	t.Parallel()
	for name, arrive := range map[string]func(fixture) []fakesalla.Cart{
		"a store's first week": func(f fixture) []fakesalla.Cart { return f.abandonMany(5) },
		"too few, however often updated": func(f fixture) []fakesalla.Cart {
			f.w.Skip(week + time.Minute)
			carts := f.abandonMany(4)
			f.touch(f.touch(carts[0]))
			return carts
		},
		"usual for the store": func(f fixture) []fakesalla.Cart {
			f.w.Skip(6 * day)
			f.abandonMany(6)
			f.w.Skip(2 * day)
			return f.abandonMany(5)
		},
		"catching up after an outage": func(f fixture) (carts []fakesalla.Cart) {
			f.w.Skip(week + day)
			for i := range 5 {
				left := f.w.Clock.Now().Add(-time.Duration(i) * time.Hour)
				carts = append(carts, f.Abandon(fakesalla.Cart{Shopper: f.Consenting("Sara"), UpdatedAt: left}))
			}
			return carts
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, oneStep(smallFlood))
			carts := arrive(f)
			f.w.Skip(2 * time.Hour)
			for _, cart := range carts {
				f.wantSteps(cart, 1)
			}
		})
	}
}

func TestALaunchIsNoAttack(t *testing.T) {
	t.Parallel()
	f := storeIn(t, worldtest.New(t), "")
	// Guests, since looking up so many customers' languages would take most of the test's time.
	subscribers := f.shoppers(360, func(string) fakesalla.Shopper { return fakesalla.Shopper{Phone: f.NewShopper("").Phone} })
	f.Grant(subscribers...)
	f.w.Skip(week + day)
	f.leave(dress, subscribers)
	f.w.Skip(20 * time.Minute)
	assert.Equal(t, "carts that go on", f.count(`SELECT count(*) FROM carts WHERE state = 'scheduled'`), 360)
	f.wantAlerts()
}

func TestKnownShoppersAreNeitherCountedNorHeld(t *testing.T) {
	f := setUp(t, oneStep(anyFive))
	subscribers, buyers, nonPayer := f.shoppers(3, f.Consenting), f.shoppers(3, f.NewShopper), f.NewShopper("Hind")
	for _, buyer := range buyers {
		f.w.Deliver(f.OrderCreated(f.PutOrder(fakesalla.Order{Shopper: buyer})))
	}
	unpaid := f.PutOrder(fakesalla.Order{Shopper: nonPayer, Status: "payment_pending", PendingPayment: true})
	f.w.Deliver(f.OrderCreated(unpaid))
	f.w.Skip(time.Minute)
	unpaid.Status, unpaid.PendingPayment = "canceled", false
	f.w.Deliver(f.OrderStatusUpdated(f.PutOrder(unpaid)))
	f.w.Skip(week + time.Minute)
	f.Grant(append(buyers, nonPayer)...)

	reminded := f.leave(dress, slices.Concat(subscribers[1:], buyers[1:], f.shoppers(4, f.Consenting)))
	held := f.leave(scarf, append(f.shoppers(5, f.Consenting), nonPayer))
	reminded = append(reminded, f.leave(scarf, []fakesalla.Shopper{subscribers[0], buyers[0]})...)
	f.w.Pass(2 * time.Hour)
	for _, cart := range reminded {
		f.wantSteps(cart, 1)
	}
	for _, cart := range held {
		f.wantState(cart, "review_required flood")
	}
}

func TestARobotCannotMakeItselfKnown(t *testing.T) {
	f := setUp(t, oneStep(anyFive))
	f.Patch(`{"storefront_consent": true}`)
	f.w.Skip(week + time.Minute)
	robots := f.shoppers(5, f.NewShopper)
	wantHeld := func(carts []fakesalla.Cart) {
		t.Helper()
		f.w.Pass(2 * time.Hour)
		for _, cart := range carts {
			f.wantState(cart, "review_required flood")
		}
	}
	first := f.leave(dress, robots)
	for _, cart := range first {
		f.Agree(cart)
	}
	wantHeld(first)

	// Their opt-ins are old by now, but they came with the flood.
	wantHeld(f.leave(scarf, robots))
	f.w.Skip(2 * day)
	wantHeld(f.leave(dress, robots))

	// These opt in as they fill their carts, and leave them an hour later.
	patient, created := f.shoppers(5, f.Consenting), f.w.Clock.Now()
	f.w.Skip(time.Hour)
	wantHeld(sliceutil.Map(patient, func(robot fakesalla.Shopper) fakesalla.Cart {
		return f.Abandon(fakesalla.Cart{Shopper: robot, CreatedAt: created, UpdatedAt: f.w.Clock.Now()})
	}))
	f.wantSMSCount(0)
}

func TestOneDecisionSettlesAWholeFlood(t *testing.T) {
	f := setUp(t, oneStep(anyFive+`, "settle": "15m"`))
	f.w.Skip(week + time.Minute)
	wave := func(product shop.ProductID, n int) []fakesalla.Cart {
		return f.leave(product, f.shoppers(n, f.Consenting))
	}
	launch, attack := wave(dress, 5), wave(scarf, 6)
	f.w.Pass(8 * time.Minute)
	// These are still unread when the decisions are made.
	lateLaunch, lateAttack := wave(dress, 1), wave(scarf, 2)
	f.w.Pass(8 * time.Minute)

	floods := f.review().Floods
	assert.Equal(t, "floods", len(floods), 2)
	for _, flood := range floods {
		action := map[int]string{len(launch): "resume", len(attack): "stop"}[flood.Carts]
		listed := world.Decode[struct{ Carts []world.CartView }](f.w, f.w.Must(http.MethodGet, f.Path("/carts?reason=flood&flood="+flood.ID), ""))
		assert.Equal(t, "the flood's carts", len(listed.Carts), flood.Carts)
		f.wantDecided(fmt.Sprintf(`{"action": %q, "matching": {"reason": "flood", "flood": %q}}`, action, flood.ID), flood.Carts)
	}
	f.w.Pass(2 * time.Hour)
	f.wantAlerts()
	for _, cart := range append(launch, lateLaunch...) {
		f.wantSteps(cart, 1)
	}
	for _, cart := range append(attack, lateAttack...) {
		f.wantState(cart, "suppressed stopped_by_operator")
		history := f.View(cart).History
		assert.Equal(t, "who stopped it", history[len(history)-1].Actor, "admin")
	}
	f.wantDecision(lateAttack[0], "resume", http.StatusOK)
	f.wantSteps(lateAttack[0], 1)

	// The release lasts a day, and the stop does not reach beyond its own time.
	goesOn, again := wave(dress, 5), wave(scarf, 5)
	f.w.Pass(day)
	f.wantSteps(goesOn[0], 1)
	f.wantState(again[0], "review_required flood")
	another := wave(dress, 5)
	f.w.Pass(time.Hour)
	f.wantState(another[0], "review_required flood")
}
