package lift

import (
	"fmt"
	"slices"
	"testing"
)

// day adds one day's people to a stratum. The rates are orders for each person.
func (m market) day(s *Stratum, people, holdout int, unaided, reminded float64) {
	for range people {
		rate, group := reminded, &s.Treated
		if m.random.IntN(100) < holdout {
			rate, group = unaided, &s.Control
		}
		_, orders, _ := m.shopper(rate / cartsPerShopper)
		group.Add(orders)
	}
}

func decided(strata ...Stratum) bool {
	extra, ok := Running(strata...)
	return ok && (extra.Low > 0 || extra.High < 0)
}

func TestNinetyDailyLooksAtNoEffectSeldomGiveAVerdict(t *testing.T) {
	const days = 90
	for _, test := range []struct {
		perDay   int
		rates    [2]float64 // in the first 45 days, and after them
		holdouts [2]int
	}{
		{20, [2]float64{0.05, 0.05}, [2]int{10, 10}},
		{150, [2]float64{0.05, 0.05}, [2]int{10, 10}},
		{150, [2]float64{0.006, 0.006}, [2]int{10, 10}},
		{60, [2]float64{0.05, 0.05}, [2]int{50, 50}},
		{60, [2]float64{0.03, 0.12}, [2]int{30, 5}},
	} {
		t.Run(fmt.Sprintf("%+v", test), func(t *testing.T) {
			m, verdicts := newMarket(5), 0
			for range stores {
				bySize := map[int]int{test.holdouts[1]: 1, test.holdouts[0]: 0}
				var strata [2]Stratum
				for day := range days {
					half := 2 * day / days
					m.day(&strata[bySize[test.holdouts[half]]], test.perDay, test.holdouts[half], test.rates[half], test.rates[half])
					if decided(strata[:]...) {
						verdicts++
						break
					}
				}
			}
			t.Logf("a verdict in %d of %d stores", verdicts, stores)
			if verdicts > stores/20 {
				t.Error("want at most 5%")
			}
		})
	}
}

// The people that are really needed are those by whom four stores in five have their verdict.
func TestTheForecastIsWithinAFactorOfTwo(t *testing.T) {
	if testing.Short() {
		t.Skip("it simulates many experiments")
	}
	for _, test := range []struct {
		unaided, reminded float64
		holdout, perDay   int
	}{{0.006, 0.011, 10, 1000}, {0.006, 0.011, 50, 400}, {0.05, 0.08, 10, 200}, {0.05, 0.08, 50, 80}} {
		t.Run(fmt.Sprintf("%+v", test), func(t *testing.T) {
			const historyDays, laterDay = 10, 14
			m, share := newMarket(6), float64(test.holdout)/100
			var waits []int
			forecasts := map[string][]int{}
			for i := range stores {
				// Half of the stores come from shadow mode, and half have been reminding everyone.
				var before, counted Stratum
				m.day(&before, historyDays*test.perDay, 100*(i%2), test.unaided, test.reminded)
				history := History{Orders: before.Treated.plus(before.Control), Treated: before.Treated.People}
				forecasts["before it starts"] = append(forecasts["before it starts"], NewForecast(history, nil, nil).People(share))
				people := 0
				for day := 1; !decided(counted); day++ {
					m.day(&counted, test.perDay, test.holdout, test.unaided, test.reminded)
					if people += test.perDay; day == laterDay {
						more := NewForecast(history, []Stratum{counted}, nil).People(share)
						forecasts["after two weeks"] = append(forecasts["after two weeks"], people+more)
					}
				}
				waits = append(waits, people)
			}
			needed := quantile(waits, 0.8)
			for when, said := range forecasts {
				near := len(slices.DeleteFunc(slices.Clone(said), func(n int) bool { return n < needed/2 || n > 2*needed }))
				t.Logf("%s: %d needed, %d said at the median, and %d of %d within a factor of two",
					when, needed, quantile(said, 0.5), near, len(said))
				if near < len(said)*9/10 {
					t.Errorf("%s: want nine in ten", when)
				}
			}
		})
	}
}

func quantile(values []int, share float64) int {
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)))]
}

func TestForecastCountsWhatHasBeenGathered(t *testing.T) {
	history := History{Orders: SampleOf(50, 1000)}
	fresh := NewForecast(history, nil, nil)
	if tenth, half := fresh.People(0.1), fresh.People(0.5); tenth < 2*half || tenth > 4*half {
		t.Errorf("a tenth needs %d people, and a half %d", tenth, half)
	}
	if got := NewForecast(history, nil, []Stratum{{SampleOf(0, 500), SampleOf(0, 500)}}).People(0.5); got != fresh.People(0.5)-1000 {
		t.Errorf("with 1,000 people pending, it needs %d of %d", got, fresh.People(0.5))
	}
	noEffect := NewForecast(history, []Stratum{{SampleOf(2000, 40_000), SampleOf(2000, 40_000)}}, nil)
	if fresh.Exhausted() || !noEffect.Exhausted() || noEffect.People(0.5) != 0 {
		t.Errorf("got %+v and %+v", fresh, noEffect)
	}
	for _, orders := range []Sample{{}, SampleOf(0, 100_000), SampleOf(5000, 5000)} {
		if got := NewForecast(History{Orders: orders}, nil, nil).People(0.1); got < leastPeople || got > 1e9 {
			t.Errorf("%+v needs %d people", orders, got)
		}
	}
}
