package guess_test

import (
	"cmp"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const confirmed, contradicted, notSeen = "confirmed", "contradicted", "not seen yet"

// output is what one run of the doctor printed, and how it ended.
type output struct {
	text string
	err  error
}

func doctor(t *testing.T, config app.Config, s *world.Store, watch time.Duration) output {
	var out strings.Builder
	config.PublicURL = cmp.Or(config.PublicURL, s.World.URL())
	err := app.DoctorStore(t.Context(), config, app.StoreCheck{Store: s.StoreID(), Watch: watch, Out: &out})
	return output{out.String(), err}
}

var findingPattern = regexp.MustCompile(`(?m)^(confirmed|contradicted|not seen yet) +(\w+): .*\n((?: +.*\n)+)`)

// with returns the names of the guesses that got a verdict.
func (o output) with(verdict string) (names []string) {
	for _, match := range findingPattern.FindAllStringSubmatch(o.text, -1) {
		if match[1] == verdict {
			names = append(names, match[2])
		}
	}
	return names
}

// about returns what is said under a guess, on one line.
func (o output) about(name string) string {
	for _, match := range findingPattern.FindAllStringSubmatch(o.text, -1) {
		if match[2] == name {
			return strings.Join(strings.Fields(match[3]), " ")
		}
	}
	return ""
}

func (o output) want(t *testing.T, name, verdict, phrase string) {
	t.Helper()
	if !slices.Contains(o.with(verdict), name) || !strings.Contains(o.about(name), phrase) {
		t.Errorf("want %s to be %s, with %q, in:\n%s", name, verdict, phrase, o.text)
	}
}

// wantContradicted checks exactly which guesses were contradicted, and the result that follows.
func (o output) wantContradicted(t *testing.T, names ...string) {
	t.Helper()
	assert.Equal(t, "contradicted", strings.Join(o.with(contradicted), " "), strings.Join(names, " "))
	if n, _ := errors.AsType[app.ContradictedError](o.err); int(n) != len(names) || n == 0 && o.err != nil {
		t.Errorf("the result is %v, with %d contradicted", o.err, len(names))
	}
}

// demoStore is a store in which a test does what the doctor asks of a host.
type demoStore struct {
	*world.Store
	carts  []fakesalla.Cart
	orders []fakesalla.Order
}

func openDemoStore(w *world.World, quirks fakesalla.Quirks) *demoStore {
	s := &demoStore{Store: w.OpenStore("متجر الورد")}
	s.SetQuirks(quirks)
	s.Install()
	s.Patch(`{"storefront_consent": true}`)
	return s
}

func (s *demoStore) fill(shoppers int) {
	s.carts = nil
	for range shoppers {
		s.carts = append(s.carts, s.PutCart(fakesalla.Cart{Shopper: s.NewShopper("Sara Alqahtani")}))
	}
}

func (s *demoStore) agree() {
	for _, cart := range s.carts {
		s.Agree(cart)
	}
}

func (s *demoStore) abandon() {
	for _, cart := range s.carts {
		s.Fire(s.CartAbandoned(cart))
	}
}

func (s *demoStore) buy(cart fakesalla.Cart) {
	order := s.Buy(cart)
	s.orders = append(s.orders, order)
	s.Fire(s.OrderCreated(order), s.CartPurchased(cart))
}

func (s *demoStore) visit() {
	s.World.Fetch("GET", s.World.URL()+"/?token="+s.DashboardToken(fakesalla.Installer), "", "")
}

// trade has shoppers agree, leave their carts, add to one, buy them all and leave others. Each store takes each step in
// turn, since they share a clock. It ends once the stores have been reviewed.
func trade(w *world.World, shoppers map[*demoStore]int) {
	step := func(after time.Duration, do func(*demoStore)) {
		w.Skip(after)
		for s := range shoppers {
			do(s)
		}
	}
	step(time.Minute, func(s *demoStore) { s.visit(); s.fill(shoppers[s]); s.agree() })
	step(45*time.Minute, (*demoStore).abandon)
	step(15*time.Minute, func(s *demoStore) {
		s.carts[0] = s.Refill(s.carts[0], "7000000002")
		s.Fire(s.CartUpdated(s.carts[0]))
		s.buy(s.carts[len(s.carts)-1])
	})
	step(15*time.Minute, func(s *demoStore) {
		for _, cart := range s.carts[:len(s.carts)-1] {
			s.buy(cart)
		}
	})
	step(15*time.Minute, func(s *demoStore) {
		for i, cart := range s.carts {
			s.carts[i] = s.NextCart(cart, shop.ProductID("7000000003"))
		}
		s.abandon()
	})
	awaitDeliveries(w)
	w.Skip(time.Hour + time.Minute)
}

// awaitDeliveries waits until Awda has saved what it noted of the webhooks so far. It saves them in order, so one more shows that.
func awaitDeliveries(w *world.World) {
	last := w.OpenStore("Last")
	last.SetScopes("carts.read", "orders.read")
	last.Install()
	w.Deliver(last.OrderCreated(last.PutOrder(fakesalla.Order{})))
	w.Await("the deliveries to be saved", func() bool {
		return worldtest.Rows(w, "hook_deliveries WHERE store_id = '"+string(last.StoreID())+"'") > 0
	})
}
