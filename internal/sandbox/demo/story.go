package demo

import (
	"fmt"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
)

const day = 24 * time.Hour

// Sandbox names: "the trial store" and "trial shopper".
const storeName, shopperName = "متجر التجربة", "متسوق تجريبي"

var riyadh = time.FixedZone("Riyadh", 3*60*60)

// sendingHourOn returns 13:00 in Riyadh, when the default policy may send all year.
func sendingHourOn(t time.Time) time.Time {
	year, month, date := t.In(riyadh).Date()
	return time.Date(year, month, date, 13, 0, 0, 0, riyadh)
}

// story is what the scenes share: one store, and the tally of their outcomes.
type story struct {
	world *world.World
	store *world.Store
	out   terminal
	start time.Time

	shoppers, outcomes, wrong int
	suggestions               []suggestion
}

// suggestion is a command or a URL that the demo suggests trying once the story is over.
type suggestion struct{ title, how string }

func newStory(w *world.World, out terminal, start time.Time) *story {
	return &story{world: w, store: w.OpenStore(storeName), out: out, start: start}
}

// play plays every scene. Each begins at 13:00 on a day of its own, so that none runs into quiet hours.
func (s *story) play() {
	s.suggestCall("Every cart, with its state and reason", s.store.Path("/carts"))
	for i, scene := range scenes {
		if i > 0 {
			now := s.world.Clock.Now()
			s.world.Pass(sendingHourOn(now.Add(day)).Sub(now))
		}
		s.out.heading(1+int(s.world.Clock.Now().Sub(s.start).Round(day)/day), scene.title)
		scene.play(s)
	}
	s.suggest("The API's description, which needs no token", "curl "+s.world.URL()+"/api/v1/openapi.json")
	s.out.printResult(s.outcomes, s.result())
}

func (s *story) result() error {
	if s.wrong > 0 {
		return fmt.Errorf("%d of %d outcomes went wrong", s.wrong, s.outcomes)
	}
	return nil
}

func (s *story) timeOfDay() string { return s.world.Clock.Now().In(riyadh).Format("15:04") }

// say prints what someone does. Outcomes are printed by expect.
func (s *story) say(text string) { s.out.action(s.timeOfDay(), text) }

// expect shows an outcome as it was read, and marks it right or wrong.
func (s *story) expect(what, got, want string) {
	s.outcomes++
	if got != want {
		s.wrong++
		s.out.wrong(what, got, want)
		return
	}
	s.out.right(what, got)
}

// pass lets whole hours or days go by.
func (s *story) pass(d time.Duration) {
	s.world.Pass(d)
	span := count(int(d/time.Hour), "hour")
	if d%day == 0 {
		span = count(int(d/day), "day")
	}
	s.out.skip(s.timeOfDay(), span)
}

// shopper returns a new shopper, and what the story calls them.
func (s *story) shopper() (fakesalla.Shopper, string) {
	s.shoppers++
	return s.store.NewShopper(shopperName), fmt.Sprintf("Sandbox shopper %d", s.shoppers)
}

// leaveCart has a new shopper agree to reminders and abandon a cart.
func (s *story) leaveCart() fakesalla.Cart {
	shopper, name := s.shopper()
	s.store.Grant(shopper)
	cart := s.store.Abandon(fakesalla.Cart{Shopper: shopper})
	s.say(fmt.Sprintf("%s agrees to reminders, and leaves a cart of %s %s.", name, cart.Total, cart.Currency))
	return cart
}

func (s *story) suggest(title, how string) {
	s.suggestions = append(s.suggestions, suggestion{title, how})
}

// suggestCall suggests a GET of a path under /api/v1.
func (s *story) suggestCall(title, path string) {
	s.suggest(title, `curl -H "$AUTH" `+s.world.URL()+"/api/v1"+path)
}

func count(n int, unit string) string {
	if n != 1 {
		unit += "s"
	}
	return fmt.Sprintf("%d %s", n, unit)
}
