package lift

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

const stores = 1000

// market is shoppers of whom a quarter come back with another cart, and whose orders
// have a median of 200 and a long tail.
type market struct {
	random *rand.Rand
	values distuv.LogNormal
}

func newMarket(seed uint64) market {
	source := rand.NewPCG(seed, 7)
	return market{rand.New(source), distuv.LogNormal{Mu: math.Log(200), Sigma: 1, Src: source}}
}

// shopper returns one person's carts and what came of them. A person's carts are
// alike: a fifth of people are three times as keen as the average, and the rest half.
func (m market) shopper(rate float64) (carts int, orders, spent float64) {
	keenness := 0.5
	if m.random.IntN(5) == 0 {
		keenness = 3
	}
	for again := true; again; again = m.random.IntN(4) == 0 {
		if carts++; m.random.Float64() < rate*keenness {
			orders, spent = orders+1, spent+m.values.Rand()
		}
	}
	return carts, orders, spent
}

const cartsPerShopper = 4.0 / 3

// spell is a time in which one size of holdout is in force.
type spell struct {
	carts, holdout    int
	unaided, reminded float64 // orders for each cart
}

// run returns the spell's samples, and the extra orders that its reminders truly cause.
func (m market) run(s spell) (orders, revenue Stratum, extra float64) {
	for left := s.carts; left > 0; {
		rate, counted, spending := s.reminded, &orders.Treated, &revenue.Treated
		if m.random.IntN(100) < s.holdout {
			rate, counted, spending = s.unaided, &orders.Control, &revenue.Control
		}
		carts, bought, spent := m.shopper(rate)
		counted.Add(bought)
		spending.Add(spent)
		left -= carts
	}
	return orders, revenue, float64(orders.Treated.People) * cartsPerShopper * (s.reminded - s.unaided)
}

func covers(e Estimate, ok bool, truth float64) int {
	if ok && e.Low <= truth && truth <= e.High {
		return 1
	}
	return 0
}

func TestIntervalsCoverTheTrueLift(t *testing.T) {
	for name, spells := range map[string][]spell{
		"1,000 carts":                       {{1000, 10, 0.05, 0.08}},
		"10,000 carts":                      {{10_000, 10, 0.05, 0.08}},
		"1,000 carts, no effect":            {{1000, 10, 0.05, 0.05}},
		"a holdout that shrinks for a sale": {{2000, 30, 0.03, 0.05}, {2000, 5, 0.12, 0.14}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMarket(1)
			var ordersCovered, revenueCovered int
			for range stores {
				var (
					orders, revenue []Stratum
					truth           float64
				)
				for _, s := range spells {
					o, r, extra := m.run(s)
					orders, revenue, truth = append(orders, o), append(revenue, r), truth+extra
				}
				extra, ok := Extra(orders...)
				ordersCovered += covers(extra, ok, truth)
				extra, ok = Extra(revenue...)
				revenueCovered += covers(extra, ok, truth*m.values.Mean())
			}
			for figure, covered := range map[string]int{"orders": ordersCovered, "revenue": revenueCovered} {
				t.Logf("%s: covered in %d of %d stores", figure, covered, stores)
				if covered < 930 || covered > 990 {
					t.Errorf("%s: want 93%% to 99%%", figure)
				}
			}
		})
	}
}

// firstCall looks at a test every day, and returns the first winner that it sees, or -1.
func (m market) firstCall(carts, days int, rates []float64) int {
	groups := make([]Sample, len(rates))
	for day, seen := 1, 0; day <= days; day++ {
		for seen < carts*day/days {
			i := m.random.IntN(len(rates))
			left, orders, _ := m.shopper(rates[i])
			groups[i].Add(orders)
			seen += left
		}
		if winner, found := Winner(groups); found {
			return winner
		}
	}
	return -1
}

func TestDailyLooksSeldomCallAWinnerBetweenEquals(t *testing.T) {
	if testing.Short() {
		t.Skip("it simulates many experiments")
	}
	for _, test := range []struct{ carts, days, variants int }{{1000, 30, 2}, {10_000, 30, 2}, {10_000, 180, 2}, {10_000, 30, 4}} {
		t.Run(fmt.Sprintf("%+v", test), func(t *testing.T) {
			m, called := newMarket(2), 0
			for range stores {
				if m.firstCall(test.carts, test.days, []float64{0.05, 0.05, 0.05, 0.05}[:test.variants]) >= 0 {
					called++
				}
			}
			t.Logf("a winner in %d of %d tests", called, stores)
			if called > 70 {
				t.Error("want at most 7%")
			}
		})
	}
}

func TestDailyLooksFindTheBetterVariant(t *testing.T) {
	m, right := newMarket(3), 0
	for range stores {
		if m.firstCall(10_000, 30, []float64{0.05, 0.10}) == 1 {
			right++
		}
	}
	t.Logf("the right winner in %d of %d tests", right, stores)
	if right < 800 {
		t.Error("want at least 80%")
	}
}
