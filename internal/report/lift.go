package report

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/report/lift"
	"github.com/awda/awda/policy"
)

// SuggestedHoldout is the percentage offered to a store that has no holdout.
const SuggestedHoldout = 10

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

// Lift compares the people who were drawn to be reminded with those who were held out.
type Lift struct {
	Verdict          Verdict         `json:"verdict" enum:"not_enough_data,unclear,gain,loss"`
	HoldoutPercent   int             `json:"holdout_percent" doc:"In force now."`
	SuggestedHoldout int             `json:"suggested_holdout_percent,omitempty" doc:"Given while there is no holdout, which lift needs."`
	Reminded         GroupFigures    `json:"reminded"`
	Holdout          GroupFigures    `json:"holdout"`
	StillOpen        int             `json:"still_open" doc:"People left out since their window has not closed."`
	Uncompared       int             `json:"uncompared" doc:"People left out since their size of holdout had nobody on the other side."`
	ExtraOrders      Interval        `json:"extra_orders" doc:"Of the reminded, in all. Zero without enough data."`
	ExtraNetRevenue  []MoneyInterval `json:"extra_net_revenue" nullable:"false" doc:"For each currency with enough orders."`

	DaysNeeded int `json:"days_needed,omitempty" doc:"About how long until the data can tell, at this pace and from the same first day."`
}

// arms is the people who were drawn under one size of holdout.
type arms struct{ reminded, holdout group }

func (c *cohort) lift(v *storeView, p Period) Lift {
	l := Lift{Verdict: NotEnoughData, StillOpen: len(c.open), ExtraNetRevenue: []MoneyInterval{}}
	l.setHoldout(v)
	var all arms
	strata := c.strata()
	for _, s := range strata {
		all.reminded, all.holdout = append(all.reminded, s.reminded...), append(all.holdout, s.holdout...)
	}
	l.Reminded, l.Holdout = all.reminded.figures(), all.holdout.figures()
	l.Uncompared = len(c.closed) - l.Reminded.People - l.Holdout.People

	orders := sliceutil.Map(strata, func(s arms) lift.Stratum {
		return lift.Stratum{Treated: s.reminded.orders(), Control: s.holdout.orders()}
	})
	if extra, ok := lift.Extra(orders...); ok {
		l.ExtraOrders, l.Verdict = intervalOf(extra), verdictOn(extra)
	}
	for _, currency := range c.currencyCodes() {
		if extra, ok := extraNetRevenue(strata, currency); ok {
			l.ExtraNetRevenue = append(l.ExtraNetRevenue, moneyIntervalOf(extra, currency))
		}
	}
	if undecided := l.Verdict == NotEnoughData || l.Verdict == Unclear; undecided && l.HoldoutPercent%100 != 0 {
		counting := slices.DeleteFunc(slices.Collect(maps.Values(c.open)), func(s *participant) bool { return s.holdout == 0 })
		lacking := lift.PeopleNeeded(float64(l.HoldoutPercent)/100, orders...) - l.Reminded.People - l.Holdout.People - len(counting)
		l.DaysNeeded = c.daysToGather(lacking, slices.MinFunc([]time.Time{v.now, p.end}, time.Time.Compare))
	}
	return l
}

func (l *Lift) setHoldout(v *storeView) {
	if l.HoldoutPercent, l.SuggestedHoldout = v.versions[0].Document.HoldoutPercent, 0; l.HoldoutPercent == 0 {
		l.SuggestedHoldout = SuggestedHoldout
	}
}

// strata leaves out the sizes of holdout that have people on one side only.
func (c *cohort) strata() []arms {
	bySize := make([]arms, 101)
	for _, s := range c.closed {
		if stratum := &bySize[s.holdout]; s.arm == policy.Holdout {
			stratum.holdout = append(stratum.holdout, s)
		} else {
			stratum.reminded = append(stratum.reminded, s)
		}
	}
	return slices.DeleteFunc(bySize, func(s arms) bool { return len(s.reminded) == 0 || len(s.holdout) == 0 })
}

// extraNetRevenue treats the cost of messages as exact, since it varies far less than orders do.
func extraNetRevenue(strata []arms, currency string) (lift.Estimate, bool) {
	var cost float64
	extra, ok := lift.Extra(sliceutil.Map(strata, func(s arms) lift.Stratum {
		cost += float64(len(s.reminded)) * (s.reminded.meanCost(currency) - s.holdout.meanCost(currency))
		return lift.Stratum{Treated: s.reminded.spending(currency), Control: s.holdout.spending(currency)}
	})...)
	return extra.Minus(cost), ok
}

func verdictOn(e lift.Estimate) Verdict {
	switch {
	case e.Low > 0:
		return Gain
	case e.High < 0:
		return Loss
	default:
		return Unclear
	}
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
