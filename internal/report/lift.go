package report

import (
	"math"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/report/lift"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// Verdict is what a comparison shows so far.
type Verdict string

// The verdicts.
const (
	NotEnoughData Verdict = "not_enough_data" // too few people or orders for an interval
	Unclear       Verdict = "unclear"         // the interval includes no difference
	Gain          Verdict = "gain"
	Loss          Verdict = "loss"
	Won           Verdict = "won" // of an A/B test
)

// Lift compares the people who were drawn to be reminded with those who were held out. Its own figures are those of a
// period, which anyone may choose and choose again, so its verdict and its forecast are those of the running lift.
type Lift struct {
	Verdict          Verdict `json:"verdict" enum:"not_enough_data,unclear,gain,loss" doc:"That of running, whatever the period."`
	DaysNeeded       int     `json:"days_needed,omitempty" doc:"That of running."`
	HoldoutPercent   int     `json:"holdout_percent" doc:"In force now."`
	SuggestedHoldout int     `json:"suggested_holdout_percent,omitempty" doc:"That of offer, given while there is no holdout."`
	Comparison

	Running *RunningLift `json:"running,omitempty" doc:"Left out if the store has never had a holdout."`
	Offer   HoldoutOffer `json:"offer,omitzero"`
}

// Comparison is what the reminded people bought beside those who were held out.
type Comparison struct {
	Reminded        GroupFigures    `json:"reminded"`
	Holdout         GroupFigures    `json:"holdout"`
	StillOpen       int             `json:"still_open" doc:"People left out since their window has not closed."`
	Uncompared      int             `json:"uncompared" doc:"People left out since their size of holdout had nobody on the other side."`
	ExtraOrders     Interval        `json:"extra_orders" doc:"Of the reminded, in all. Zero without enough data."`
	ExtraNetRevenue []MoneyInterval `json:"extra_net_revenue" nullable:"false" doc:"For each currency with enough orders."`
}

// Estimated reports whether there were enough people and orders for an estimate.
func (c Comparison) Estimated() bool { return c.ExtraOrders != Interval{} }

// An estimator is lift.Extra or lift.Running.
type estimator func(...lift.Stratum) (lift.Estimate, bool)

// arms is the people who were drawn under one size of holdout.
type arms struct{ reminded, holdout group }

func (a arms) orders() lift.Stratum {
	return lift.Stratum{Treated: a.reminded.orders(), Control: a.holdout.orders()}
}

// periodLift returns a period's figures. Reports.Summary adds the rest.
func (c *cohort) periodLift() Lift {
	return Lift{Verdict: NotEnoughData, Comparison: c.compare(lift.Extra)}
}

func (c *cohort) compare(estimate estimator) Comparison {
	result := Comparison{StillOpen: len(c.open), ExtraNetRevenue: []MoneyInterval{}}
	var all arms
	strata := stratify(c.closed)
	for _, s := range strata {
		all.reminded, all.holdout = append(all.reminded, s.reminded...), append(all.holdout, s.holdout...)
	}
	result.Reminded, result.Holdout = all.reminded.figures(), all.holdout.figures()
	result.Uncompared = len(c.closed) - result.Reminded.People - result.Holdout.People
	if extra, ok := estimate(sliceutil.Map(strata, arms.orders)...); ok {
		result.ExtraOrders = intervalOf(extra)
	}
	for _, currency := range c.currencyCodes() {
		if extra, ok := extraNetRevenue(estimate, strata, currency); ok {
			result.ExtraNetRevenue = append(result.ExtraNetRevenue, moneyIntervalOf(extra, currency))
		}
	}
	return result
}

// stratify leaves out the sizes of holdout that have people on one side only.
func stratify(people map[shop.Identifier]*participant) []arms {
	bySize := make([]arms, 101)
	for _, s := range people {
		if stratum := &bySize[s.holdout]; s.arm == policy.Holdout {
			stratum.holdout = append(stratum.holdout, s)
		} else {
			stratum.reminded = append(stratum.reminded, s)
		}
	}
	return slices.DeleteFunc(bySize, func(s arms) bool { return len(s.reminded) == 0 || len(s.holdout) == 0 })
}

// extraNetRevenue treats the cost of messages as exact, since it varies far less than orders do.
func extraNetRevenue(estimate estimator, strata []arms, currency string) (lift.Estimate, bool) {
	var cost float64
	extra, ok := estimate(sliceutil.Map(strata, func(s arms) lift.Stratum {
		cost += float64(len(s.reminded)) * (s.reminded.meanCost(currency) - s.holdout.meanCost(currency))
		return lift.Stratum{Treated: s.reminded.spending(currency), Control: s.holdout.spending(currency)}
	})...)
	return extra.Minus(cost), ok
}

// daysToGather returns how long it takes to draw more people, at the pace until a
// time, and to see their windows close. It is zero if there is no pace to go by.
func (c *cohort) daysToGather(people int, until time.Time) int {
	drawn := len(c.closed) + len(c.open)
	if drawn == 0 {
		return 0
	}
	perDay := float64(drawn) / max(1, until.Sub(c.first).Hours()/24)
	return int(math.Ceil(float64(max(people, 0))/perDay + c.window.Hours()/24))
}
