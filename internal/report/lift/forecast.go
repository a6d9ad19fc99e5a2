package lift

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// Until the data say otherwise, reminders are taken to raise orders by usualRise of the unaided rate, give or take
	// riseSpread of it. A share suits stores that sell to one shopper in two hundred as well as to one in twenty.
	usualRise  = 0.75
	riseSpread = 0.25

	// leastRise is the smallest difference that a forecast waits for, as a share of the rate of orders.
	leastRise = 0.25

	// A rate is estimated as if one more buyer had been seen among this many more people, so that it is never zero.
	priorPeople = 20
)

// History is the orders of a store's recent shoppers, in a holdout or not.
type History struct {
	Orders  Sample
	Treated int // how many of its people were drawn to be reminded
}

// Forecast says how many more people [Running] needs to give a verdict four times in five.
type Forecast struct {
	rate, unaided, gap, unit float64 // in orders for each person
	counted, pending         float64 // each a weight
	buyers                   int     // from whom the rate was taken
}

// NewForecast forecasts from the people who have been counted, and from the store's history while that has more buyers.
// The pending people have been drawn, but their orders are not known yet.
func NewForecast(history History, counted, pending []Stratum) Forecast {
	c := compare(counted)
	if all := c.treated.plus(c.control); all.Buyers >= history.Orders.Buyers && all.People > 0 {
		history = History{Orders: all, Treated: c.treated.People}
	}
	rate, unit := history.Orders.rate()
	treatedShare := float64(history.Treated) / float64(max(history.Orders.People, 1))
	f := Forecast{rate: rate, unaided: rate / (1 + usualRise*treatedShare), unit: unit, counted: weight(counted), pending: weight(pending)}
	f.gap, f.buyers = usualRise*f.unaided, history.Orders.Buyers
	if c.enough() {
		// What has been seen and what is usual each count by their precision. An early difference is mostly noise.
		spread := riseSpread * f.unaided
		seen, usual := f.counted/variance(rate, unit), 1/(spread*spread)
		f.gap = (seen*(c.treated.Mean()-c.controlMean) + usual*f.gap) / (seen + usual)
		f.unaided = max(rate-f.gap*treatedShare, rate/4)
	}
	f.gap = math.Copysign(max(math.Abs(f.gap), leastRise*rate), f.gap)
	return f
}

// Rate returns the orders for each person that the forecast goes by, and whether too few buyers make that a rough figure.
func (f Forecast) Rate() (rate float64, rough bool) { return f.rate, f.buyers < leastBuyers }

// needed is the weight that a verdict takes. The two groups' orders vary as those of their mixture do.
func (f Forecast) needed(controlShare float64) float64 {
	rate := max(f.unaided+f.gap*(1-controlShare), f.unaided/4)
	return weightNeeded(variance(rate, f.unit), f.gap, 2)
}

// People returns how many more people must be drawn, with this share of them in the control.
func (f Forecast) People(controlShare float64) int {
	return int(math.Ceil(max(f.needed(controlShare)-f.counted-f.pending, 0) / (controlShare * (1 - controlShare))))
}

// Exhausted reports whether enough people have been counted to show any difference worth waiting for.
func (f Forecast) Exhausted() bool { return f.counted >= f.needed(0) }

// weight measures how much some strata can tell: the variance of their difference is a person's, divided by it.
func weight(strata []Stratum) (sum float64) {
	for _, s := range strata {
		if s.Comparable() {
			sum += float64(s.Treated.People) * float64(s.Control.People) / float64(s.Treated.People+s.Control.People)
		}
	}
	return sum
}

// weightNeeded is the weight at which a true difference has crossed the boundary four times in five.
func weightNeeded(variance, gap float64, groups int) float64 {
	const usualBuyers = 500 // the boundary hardly moves around there
	z := boundary(usualBuyers, groups) + distuv.UnitNormal.Quantile(power)
	return max(z*z*variance/(gap*gap), leastPeople)
}

// rate returns the outcome for each person, and the typical purchase.
func (s Sample) rate() (rate, unit float64) {
	return (s.Sum + 1) / float64(s.People+priorPeople), (s.squares + 1) / (s.Sum + 1)
}

// variance is that of one person's outcome. The floor is for a store in which nearly everyone buys.
func variance(rate, unit float64) float64 { return rate * max(unit-rate, unit/10) }

// PeopleNeededToWin returns about how many people would tell the two groups that lead a test apart four times in five,
// given the share of all people that each group gets. It assumes the difference seen so far, and half of the rate of
// orders while the data are too few.
func PeopleNeededToWin(groups []Sample, shares []float64) int {
	ranks := make([]int, len(groups))
	for i := range ranks {
		ranks[i] = i
	}
	slices.SortStableFunc(ranks, func(a, b int) int { return cmp.Compare(groups[b].Mean(), groups[a].Mean()) })
	first, second := ranks[0], ranks[1]
	rate, unit := groups[first].plus(groups[second]).rate()
	gap := rate / 2
	if compare([]Stratum{{groups[first], groups[second]}}).enough() {
		gap = max(groups[first].Mean()-groups[second].Mean(), leastRise*rate)
	}
	return int(weightNeeded(variance(rate, unit), gap, len(groups)) * (1/shares[first] + 1/shares[second]))
}
