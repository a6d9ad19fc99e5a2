// Package lift says how much more one random group of people bought than another,
// and how sure that is. It reads nothing and keeps nothing.
//
// Most people buy nothing and a few buy a lot, so a small group's own variance
// says little: a holdout that happens to lack large orders looks both poor and
// certain. Each group therefore gets Wilson's score interval, on outcomes counted
// in units of a typical purchase taken from both groups, and Newcombe's method
// joins the two.
package lift

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	alpha = 0.05
	power = 0.8

	// With fewer people in a group, or fewer buyers in all, no interval is given.
	leastPeople = 20
	leastBuyers = 10
)

// Sample is the outcomes of a group of people, such as their orders or what they spent.
type Sample struct {
	People, Buyers int
	Sum, squares   float64
}

// Add adds one person's outcome, which is never negative.
func (s *Sample) Add(outcome float64) {
	s.People++
	if outcome > 0 {
		s.Buyers, s.Sum, s.squares = s.Buyers+1, s.Sum+outcome, s.squares+outcome*outcome
	}
}

// SampleOf returns the sample of some people, of whom the buyers made one order each.
func SampleOf(buyers, people int) Sample {
	return Sample{People: people, Buyers: buyers, Sum: float64(buyers), squares: float64(buyers)}
}

// Mean is the outcome for each person, and zero for nobody.
func (s Sample) Mean() float64 { return s.Sum / float64(max(s.People, 1)) }

func (s Sample) plus(other Sample) Sample {
	return Sample{s.People + other.People, s.Buyers + other.Buyers, s.Sum + other.Sum, s.squares + other.squares}
}

// Estimate is a figure with its 95% interval.
type Estimate struct{ Value, Low, High float64 }

// Times scales the estimate by a factor that is not negative.
func (e Estimate) Times(factor float64) Estimate {
	return Estimate{e.Value * factor, e.Low * factor, e.High * factor}
}

// Minus takes a known amount off the estimate.
func (e Estimate) Minus(amount float64) Estimate {
	return Estimate{e.Value - amount, e.Low - amount, e.High - amount}
}

// Stratum is the people who were drawn under one size of holdout. Comparing only
// within strata keeps a change of size, made in a good or a bad week, out of the result.
type Stratum struct{ Treated, Control Sample }

// Comparable reports whether the stratum has people on both sides.
func (s Stratum) Comparable() bool { return s.Treated.People > 0 && s.Control.People > 0 }

// Extra estimates how much more the treated bought, in all, than they would have
// untreated. It reports false if the data are too few to say. Its interval is good for one look; see [Running].
func Extra(strata ...Stratum) (Estimate, bool) {
	c := compare(strata)
	if !c.enough() {
		return Estimate{}, false
	}
	return c.difference(distuv.UnitNormal.Quantile(1 - alpha/2)).Times(float64(c.treated.People)), true
}

// comparison is several strata added together. Each stratum's control group is weighted by the size of its treated group.
type comparison struct {
	treated, control Sample
	controlMean      float64
	controlSize      float64 // of an unweighted group that would be as precise
}

func compare(strata []Stratum) (c comparison) {
	var expected, mass, spread float64
	for _, s := range strata {
		if !s.Comparable() {
			continue
		}
		c.treated, c.control = c.treated.plus(s.Treated), c.control.plus(s.Control)
		people, rate := float64(s.Treated.People), s.Treated.plus(s.Control).Mean()
		expected += people * s.Control.Mean()
		mass += people * rate
		spread += people * people * rate / float64(s.Control.People)
	}
	if spread > 0 {
		people := float64(c.treated.People)
		c.controlMean, c.controlSize = expected/people, people*mass/spread
	}
	return c
}

func (c comparison) enough() bool {
	return min(c.treated.People, c.control.People) >= leastPeople && c.treated.Buyers+c.control.Buyers >= leastBuyers
}

// unit is the typical purchase, weighted by size: outcomes that were all either
// this or nothing would vary as much as the real ones.
func (c comparison) unit() float64 {
	all := c.treated.plus(c.control)
	return max(all.squares/all.Sum, c.treated.Mean(), c.controlMean)
}

// difference is for each person, with an interval of z standard errors.
func (c comparison) difference(z float64) Estimate {
	unit := c.unit()
	a, b := wilson(c.treated.Mean()/unit, float64(c.treated.People), z), wilson(c.controlMean/unit, c.controlSize, z)
	gap := a.Value - b.Value
	return Estimate{
		Value: gap,
		Low:   gap - math.Hypot(a.Value-a.Low, b.High-b.Value),
		High:  gap + math.Hypot(a.High-a.Value, b.Value-b.Low),
	}.Times(unit)
}

func wilson(rate, size, z float64) Estimate {
	k := z * z / size
	centre, reach := (rate+k/2)/(1+k), math.Sqrt(k*rate*(1-rate)+k*k/4)/(1+k)
	return Estimate{rate, centre - reach, centre + reach}
}
