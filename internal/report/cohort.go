package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/report/lift"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// versionRange is a run of policy versions, with both ends included.
type versionRange struct{ first, last int }

var anyVersion = versionRange{last: math.MaxInt32}

// cohort is the people who were drawn into arms in some period. Each is followed
// for one window from their first draw, whether or not anything was sent to them.
type cohort struct {
	window     time.Duration
	closed     map[shop.Identifier]*participant
	open       map[shop.Identifier]*participant // their window has not ended, so they do not count yet
	first      time.Time                        // of the draws
	last       time.Time
	currencies map[string]bool
}

// participant is one person, and what happened in their window.
type participant struct {
	at      time.Time
	arm     policy.Arm
	holdout int // the percentage then in force
	variant string

	orders      int
	spent, cost Amounts
}

const cohortSQL = `
	SELECT person, at, arm, holdout_percent, variant FROM entries
	WHERE store_id = $1 AND at >= $2 AND at < $3 AND policy_version BETWEEN $4 AND $5 AND kind(cart_id) = 'cart'
	ORDER BY at`

func (v *storeView) cohort(from, until time.Time, versions versionRange, window time.Duration) (*cohort, error) {
	var (
		person shop.Identifier
		s      participant
	)
	c := newCohort(window, v.now)
	args := []any{from, until, versions.first, versions.last}
	err := v.each(cohortSQL, args, []any{&person, db.ScanTime(&s.at), &s.arm, &s.holdout, &s.variant}, func() error {
		c.draw(person, s, v.now)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read draws: %w", err)
	}
	return c, nil
}

func newCohort(window time.Duration, now time.Time) *cohort {
	return &cohort{
		window: window, first: now, currencies: map[string]bool{},
		closed: map[shop.Identifier]*participant{}, open: map[shop.Identifier]*participant{},
	}
}

// draw adds a person, unless they were drawn before. Draws must come oldest first.
func (c *cohort) draw(person shop.Identifier, s participant, now time.Time) {
	if c.closed[person] != nil || c.open[person] != nil {
		return
	}
	s.at = s.at.Truncate(time.Second) // as a store's own times are
	if s.at.Add(c.window).After(now) {
		c.open[person] = &s
	} else {
		c.closed[person] = &s
	}
	if s.at.Before(c.first) {
		c.first = s.at
	}
	c.last = s.at
}

// participantAt returns a person if their window includes the time, and otherwise nil.
func (c *cohort) participantAt(person shop.Identifier, at time.Time) *participant {
	if s := cmp.Or(c.closed[person], c.open[person]); s != nil && !at.Before(s.at) && at.Sub(s.at) < c.window {
		return s
	}
	return nil
}

func (c *cohort) addPurchase(p purchase) {
	if s := c.participantAt(p.person, p.order.PlacedAt); s != nil && p.standing.Earns() && !p.inPaymentLift {
		s.orders++
		s.spent.add(p.total)
		c.currencies[p.total.Currency] = true
	}
}

func (c *cohort) addReminder(m reminder) {
	if s := c.participantAt(m.person, m.at); s != nil && m.billed() {
		s.cost.add(m.cost)
		c.currencies[m.cost.Currency] = true
	}
}

func (c *cohort) currencyCodes() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.currencies)), func(code string) bool { return code == "" })
}

// group is the people of one arm or variant.
type group []*participant

func (g group) orders() (sample lift.Sample) {
	for _, s := range g {
		sample.Add(float64(s.orders))
	}
	return sample
}

func (g group) spending(currency string) (sample lift.Sample) {
	for _, s := range g {
		sample.Add(s.spent.in(currency))
	}
	return sample
}

// meanCost returns the mean cost of a person's messages.
func (g group) meanCost(currency string) float64 {
	var sample lift.Sample
	for _, s := range g {
		sample.Add(s.cost.in(currency))
	}
	return sample.Mean()
}

// GroupFigures is some people of one arm or variant, and what they did in their windows.
type GroupFigures struct {
	People           int     `json:"people"`
	Orders           int     `json:"orders"`
	OrdersPerHundred float64 `json:"orders_per_hundred"`
	NetRevenue       Amounts `json:"net_revenue" nullable:"false" doc:"Their orders, less their messages' costs."`
}

func (g group) figures() GroupFigures {
	var spent, cost Amounts
	f := GroupFigures{People: len(g)}
	for _, s := range g {
		f.Orders += s.orders
		for _, amount := range s.spent {
			spent.add(amount)
		}
		for _, amount := range s.cost {
			cost.add(amount)
		}
	}
	f.OrdersPerHundred, f.NetRevenue = ratio(100*f.Orders, f.People), spent.less(cost)
	return f
}

// Interval is an estimate with its 95% interval.
type Interval struct {
	Estimate float64 `json:"estimate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}

func intervalOf(e lift.Estimate) Interval {
	return Interval{rounded(e.Value), rounded(e.Low), rounded(e.High)}
}

// MoneyInterval is an Interval of decimal amounts.
type MoneyInterval struct {
	Currency string `json:"currency"`
	Estimate string `json:"estimate"`
	Low      string `json:"low"`
	High     string `json:"high"`
}

func moneyIntervalOf(e lift.Estimate, currency string) MoneyInterval {
	text := func(amount float64) string { return Amount{decimal.NewFromFloat(amount), currency}.Money().Amount }
	return MoneyInterval{currency, text(e.Value), text(e.Low), text(e.High)}
}
