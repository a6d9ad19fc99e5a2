package guess

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

var noon = time.Date(2027, time.January, 4, 9, 0, 0, 0, time.UTC)

func wantJudgement(t *testing.T, what string, got judgement, verdict Verdict, alarm bool) {
	t.Helper()
	if got.verdict != verdict || got.alarm.IsZero() == alarm {
		t.Errorf("%s: got %+v, want %q and an alarm: %t", what, got, verdict, alarm)
	}
}

// cartsLeft returns the events of carts that were filled at intervals from noon, and called abandoned an hour later.
func cartsLeft(n int, apart time.Duration) (events []event) {
	for i := range n {
		at := noon.Add(time.Duration(i) * apart)
		id := fmt.Sprint(i)
		cart := shop.Cart{ID: shop.CartID(id), Person: shop.Person{Customer: shop.CustomerID(id)}, CreatedAt: at, UpdatedAt: at}
		events = append(events, event{salla.Sighting{Event: shop.CartSeen{Cart: cart}, CartAge: new(time.Hour)}, at.Add(time.Hour)})
	}
	return events
}

func TestStorefrontIDs(t *testing.T) {
	t.Parallel()
	strangers := func(n int, from, apart time.Duration) (posts []Post) {
		for i := range n {
			posts = append(posts, Post{Cart: "x", Customer: "x", At: noon.Add(from + time.Duration(i)*apart)})
		}
		return posts
	}
	const apart = 7 * time.Minute
	var never time.Time
	oneCart := []Post{{"0", "x", noon}, {"0", "y", noon}, {"0", "z", noon}}
	halves := []Post{{"0", "x", noon}, {"1", "x", noon}, {"2", "x", noon}}
	for name, c := range map[string]struct {
		carts     []event
		posts     []Post
		lastMatch time.Time
		verdict   Verdict
		alarm     bool
	}{
		"a quiet store":                {verdict: NotSeen},
		"posts without carts":          {posts: strangers(500, 0, time.Second), verdict: NotSeen},
		"a yes just after each cart":   {cartsLeft(6, apart), strangers(6, 20*time.Second, apart), never, Contradicted, true},
		"too few of those for alarm":   {cartsLeft(3, apart), strangers(3, 20*time.Second, apart), never, Contradicted, false},
		"too few to tell":              {cartsLeft(2, apart), strangers(2, 20*time.Second, apart), never, NotSeen, false},
		"a forger's steady trickle":    {cartsLeft(100, time.Minute), strangers(300, -time.Hour, 45*time.Second), never, NotSeen, false},
		"a forger's burst":             {cartsLeft(8, time.Second), strangers(200, 0, time.Millisecond), never, NotSeen, false},
		"one post among many carts":    {cartsLeft(8, time.Second), strangers(1, 0, 0), never, NotSeen, false},
		"forgeries after a match":      {cartsLeft(6, apart), halves, noon.Add(-24 * time.Hour), Confirmed, false},
		"a fault long after a match":   {cartsLeft(6, apart), halves, noon.Add(-30 * 24 * time.Hour), Contradicted, true},
		"one shopper's many posts":     {cartsLeft(6, apart), oneCart, never, Contradicted, false},
		"a yes for an earlier cart":    {cartsLeft(1, 0), []Post{{"bought", "0", noon.Add(-time.Hour)}}, never, NotSeen, false},
		"a match that is not read yet": {cartsLeft(1, 0), []Post{{"0", "0", noon}}, never, Confirmed, false},
	} {
		e := &evidence{
			now: noon.Add(5 * time.Hour), store: shop.Store{StorefrontConsent: true}, trade: newTrade(c.carts),
			posts: c.posts, lastMatch: c.lastMatch,
			identify: func(customer shop.CustomerID) shop.Identifier { return shop.Identifier(customer) },
		}
		wantJudgement(t, name, judgeStorefrontIDs(e), c.verdict, c.alarm)
		e.store.StorefrontConsent = false
		wantJudgement(t, name+", with the question off", judgeStorefrontIDs(e), c.verdict, false)
	}
}

func TestLateDeliveriesAreNoShift(t *testing.T) {
	t.Parallel()
	const m, h = time.Minute, time.Hour
	for name, c := range map[string]struct {
		delays  []time.Duration // of events that come six minutes apart
		verdict Verdict
		alarm   bool
	}{
		"only retries":      {[]time.Duration{5 * m, 10 * m, 15 * m}, NotSeen, false},
		"one an hour late":  {[]time.Duration{0, 0, h}, Confirmed, false},
		"a backlog":         {[]time.Duration{0, 0, 50 * m, 55 * m, h, 65 * m, 70 * m}, NotSeen, false},
		"an uneven backlog": {[]time.Duration{h, h, 40 * m, h}, Contradicted, false},
		"the only event":    {[]time.Duration{3 * h}, Contradicted, false},
		"a lasting shift":   {[]time.Duration{0, 3 * h, 3 * h, 3 * h}, Contradicted, true},
		"one that ended":    {[]time.Duration{3 * h, 3 * h, 3 * h, 0}, Contradicted, false},
	} {
		var events []event
		for i, delay := range c.delays {
			at := noon.Add(time.Duration(i) * 6 * m)
			events = append(events, event{salla.Sighting{Stamp: at.Add(-delay)}, at})
		}
		wantJudgement(t, name, judgeStoreEventTimes(&evidence{trade: newTrade(events)}), c.verdict, c.alarm)
	}
}

func TestACartsAgeAloneConfirmsNoZone(t *testing.T) {
	t.Parallel()
	for shift, verdict := range map[time.Duration]Verdict{0: Confirmed, -3 * time.Hour: NotSeen, 3 * time.Hour: Contradicted} {
		events := cartsLeft(1, 0)
		events[0].receivedAt = events[0].receivedAt.Add(-shift)
		events[0].CartAge = new(events[0].receivedAt.Sub(noon)) // as if Salla worked it out from the shifted time
		wantJudgement(t, shift.String(), judgeCartTimes(&evidence{trade: newTrade(events)}), verdict, false)
	}
}

func TestDetailsMustAgreeOnTheLastActivityToo(t *testing.T) {
	t.Parallel()
	const h = time.Hour
	order := shop.Order{ID: "1", PlacedAt: noon}
	events := append(cartsLeft(1, 0), event{salla.Sighting{Event: shop.OrderSeen{Order: order}}, noon})
	for later, verdict := range map[time.Duration]Verdict{
		0: Confirmed, 3 * h: Contradicted, -3 * h: Contradicted, 20 * time.Minute: NotSeen, h + 40*time.Second: NotSeen,
	} {
		e := &evidence{trade: newTrade(events)}
		e.cart.value = shop.Cart{ID: "0", CreatedAt: noon, UpdatedAt: noon.Add(later)}
		e.listed.value = []shop.Order{order}
		wantJudgement(t, later.String(), judgeAPITimes(e), verdict, false)
	}
}

func TestOneDoubtfulCaseContradictsNothing(t *testing.T) {
	t.Parallel()
	buyer, boughtAt := shop.Person{Customer: "0"}, noon.Add(2*time.Hour)
	bought := append(cartsLeft(1, 0), event{salla.Sighting{Event: shop.CartStatusChanged{Cart: "0", Status: shop.CartPurchased}}, boughtAt})

	anotherOrder := event{salla.Sighting{Event: shop.OrderSeen{Order: shop.Order{ID: "1", Person: buyer}}}, boughtAt}
	e := &evidence{trade: newTrade(append(slices.Clip(bought), anotherOrder))}
	wantJudgement(t, "the buyer's other order", judgeOrderNamesCart(e), NotSeen, false)

	activeAt := map[shop.CartID]time.Time{"0": boughtAt.Add(time.Hour)}
	wantJudgement(t, "a bought cart that stays active", judgePurchaseInCart(&evidence{trade: newTrade(bought), activeAt: activeAt}),
		Contradicted, false)
	refill := shop.Cart{ID: "0", Person: buyer, UpdatedAt: boughtAt.Add(time.Minute)}
	bought = append(bought, event{salla.Sighting{Event: shop.CartSeen{Cart: refill}}, refill.UpdatedAt})
	e = &evidence{trade: newTrade(bought), activeAt: activeAt}
	wantJudgement(t, "one that was filled again", judgePurchaseInCart(e), NotSeen, false)

	e = &evidence{store: shop.Store{ID: "salla-1", InstalledAt: noon}}
	e.visits = []visit{{"salla-9", noon.Add(-time.Hour)}}
	wantJudgement(t, "a stray token before the install", judgeDashboardToken(e), NotSeen, false)
	e.visits = []visit{{"salla-1", noon}, {"salla-9", boughtAt}}
	wantJudgement(t, "a stray token after the store's own", judgeDashboardToken(e), Confirmed, false)

	e.replies = []quota.Reply{{Limit: 360, Remaining: 100}, {Limit: 360, Remaining: 100}}
	wantJudgement(t, "a count that never moves", judgeQuota(e), NotSeen, false)
}

func TestHooks(t *testing.T) {
	t.Parallel()
	ago := func(first, last time.Duration) period { return period{noon.Add(-first), noon.Add(-last)} }
	const s, m, h = time.Second, time.Minute, time.Hour
	for name, c := range map[string]struct {
		deliveries   map[hook]period
		signed, kept Verdict
		alarm        bool
	}{
		"only the portal's":         {map[hook]period{otherHook: ago(h, m)}, NotSeen, NotSeen, false},
		"the portal's may follow":   {map[hook]period{ownHook: ago(s, s)}, Confirmed, NotSeen, false},
		"the portal's came before":  {map[hook]period{otherHook: ago(h, 10*m), ownHook: ago(5*m, s)}, Confirmed, Contradicted, false},
		"the portal's stopped":      {map[hook]period{otherHook: ago(9*h, 5*h), ownHook: ago(9*h, h)}, Confirmed, Contradicted, false},
		"a refused one is retried":  {map[hook]period{otherHook: ago(h, h), ownHookRefused: ago(h, 45*m)}, Contradicted, Confirmed, false},
		"nothing else brings it":    {map[hook]period{ownHookRefused: ago(h, s)}, Contradicted, Contradicted, true},
		"refused, and mended since": {map[hook]period{ownHookRefused: ago(h, h), ownHook: ago(9*h, m)}, Confirmed, Contradicted, false},
	} {
		e := &evidence{now: noon, deliveries: map[route]period{}}
		for hook, p := range c.deliveries {
			e.deliveries[route{event: "order.created", hook: hook}] = p
		}
		wantJudgement(t, name, judgeHooksSigned(e), c.signed, c.alarm)
		wantJudgement(t, name, judgePortalHooksKept(e), c.kept, false)
	}
}

func TestTheManualListsEveryGuessAndAlert(t *testing.T) {
	t.Parallel()
	page := string(assert.Must(os.ReadFile("../../../docs/operations/first-store.md")))
	runbook := string(assert.Must(os.ReadFile("../../../docs/operations/runbook.md")))
	for _, g := range guesses {
		if !strings.Contains(page, "`"+g.Name+"`") || g.alert != "" && !strings.Contains(runbook, "| `"+string(g.alert)+"` |") {
			t.Errorf("%s, or its alert, is not in the manual", g.Name)
		}
	}
}
