package lift

import "math"

// tuning is the parameter of the mixture boundary. This value makes
// the intervals closest to ordinary ones at a few hundred buyers.
const tuning = 25

// Contrast estimates how much more each person of a bought than each of b, in a test
// of some number of groups. Its intervals hold together, for every pair and however
// often they are looked at: their width follows Robbins's normal mixture boundary.
func Contrast(a, b Sample, groups int) (Estimate, bool) {
	c := compare([]Stratum{{a, b}})
	if !c.enough() {
		return Estimate{}, false
	}
	return c.difference(boundary(a.Buyers+b.Buyers, groups)), true
}

// Running is [Extra] under the rule of [Contrast], so its interval holds however often it is looked at as people are added.
func Running(strata ...Stratum) (Estimate, bool) {
	c := compare(strata)
	if !c.enough() {
		return Estimate{}, false
	}
	return c.difference(boundary(c.treated.Buyers+c.control.Buyers, 2)).Times(float64(c.treated.People)), true
}

// boundary is how many standard errors a difference must reach.
func boundary(buyers, groups int) float64 {
	pairs, information := float64(groups*(groups-1)/2), float64(buyers)/tuning
	return math.Sqrt((1 + 1/information) * (math.Log1p(information) + 2*math.Log(pairs/alpha)))
}

// Winner returns the index of the group that is surely ahead of every other.
func Winner(groups []Sample) (best int, found bool) {
	for i, group := range groups {
		if group.Mean() > groups[best].Mean() {
			best = i
		}
	}
	for i, group := range groups {
		if i == best {
			continue
		}
		if lead, ok := Contrast(groups[best], group, len(groups)); !ok || lead.Low <= 0 {
			return 0, false
		}
	}
	return best, len(groups) > 1
}
