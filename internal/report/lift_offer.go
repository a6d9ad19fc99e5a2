package report

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/report/lift"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

const (
	// SmallestHoldout is the percentage that is offered to a store whose volume is large, or not known.
	SmallestHoldout = 10

	fairWait    = 60 // days; the smallest holdout that gives a verdict within it is offered
	longestWait = 365
	paceSpan    = 28 * day

	// With fewer buyers among the people whose window has closed, the rate of orders is taken from everyone.
	leastClosedBuyers = 10
)

var holdoutSizes = []int{SmallestHoldout, 20, 30, policy.LargestUsefulHoldout}

// HoldoutOffer is the holdout that a store's volume needs.
type HoldoutOffer struct {
	HoldoutWait
	TooSlow bool `json:"too_slow,omitempty" doc:"Even this size would take over a year."`

	PeoplePerDay     float64       `json:"people_per_day" doc:"Who would be drawn, at the recent pace and the present rollout."`
	OrdersPerHundred float64       `json:"orders_per_hundred" doc:"Of the store's recent shoppers."`
	Rough            bool          `json:"rough,omitempty" doc:"Under ten of them have bought, so that rate is partly a guess."`
	Sizes            []HoldoutWait `json:"sizes" nullable:"false" doc:"None until a shopper has qualified for a reminder."`
}

// HoldoutWait is how long a holdout of one size would take, from now, to give a verdict four times in five.
type HoldoutWait struct {
	Percent int `json:"percent"`
	People  int `json:"people,omitempty" doc:"Who are still to be drawn, in both groups."`
	Days    int `json:"days,omitempty" doc:"Until their windows have closed."`
}

// OfferHoldout returns the offer for a store that has no holdout. It is quick, and does not wait for a turn at long work.
func (r *Reports) OfferHoldout(ctx context.Context, store shop.Store, inForce *policy.Document) (HoldoutOffer, error) {
	outlook, err := readOutlook(ctx, r.config.Pool, store, r.config.Now(), testWindow(inForce))
	if err != nil {
		return HoldoutOffer{}, err
	}
	return outlook.offer(), nil
}

// outlook is what a forecast goes by.
type outlook struct {
	history  lift.History
	forecast lift.Forecast
	perDay   float64
	window   time.Duration
}

// recentShoppersSQL counts the people whose carts lately qualified for a reminder, also in shadow mode. It
// counts them all, and then those whose window $5 has closed.
const recentShoppersSQL = `
	SELECT count(*), count(*) FILTER (WHERE bought), count(*) FILTER (WHERE reminded),
		count(*) FILTER (WHERE closed), count(*) FILTER (WHERE closed AND bought), count(*) FILTER (WHERE closed AND reminded), min(first)
	FROM (
		SELECT min(heard_at) AS first, min(heard_at) + $5::interval <= $3 AS closed, bool_or(arm = 'reminded') AS reminded,
			bool_or(state = 'converted' AND coalesce(bought_at, changed_at) < heard_at + $5::interval) AS bought
		FROM (` + heardSQL + `) c WHERE arm IS NOT NULL GROUP BY identifiers) people`

func readOutlook(ctx context.Context, q db.Querier, store shop.Store, now time.Time, window time.Duration) (outlook, error) {
	var (
		all, closed struct{ people, buyers, reminded int }
		first       time.Time
	)
	err := q.QueryRow(ctx, recentShoppersSQL, store.ID, now.Add(-paceSpan), now, sliceutil.Strings(workflow.States()), window).
		Scan(&all.people, &all.buyers, &all.reminded, &closed.people, &closed.buyers, &closed.reminded, db.ScanTime(&first))
	if err != nil {
		return outlook{}, fmt.Errorf("count recent shoppers: %w", err)
	}
	if closed.buyers < leastClosedBuyers {
		closed = all
	}
	o := outlook{history: lift.History{Orders: lift.SampleOf(closed.buyers, closed.people), Treated: closed.reminded}, window: window}
	o.forecast, o.perDay = lift.NewForecast(o.history, nil, nil), perDay(all.people, first, now)*float64(store.RolloutPercent)/100
	return o, nil
}

func perDay(people int, since, now time.Time) float64 {
	return float64(people) / max(1, now.Sub(since).Hours()/24)
}

// continueWith takes account of the people whom a holdout has gathered. Once it has run for a while, its own pace counts,
// because a shopper who comes back does not enter it again.
func (o *outlook) continueWith(people *cohort, now time.Time) {
	counted, pending := sliceutil.Map(stratify(people.closed), arms.orders), sliceutil.Map(stratify(people.open), arms.orders)
	o.forecast = lift.NewForecast(o.history, counted, pending)
	if from := now.Add(-paceSpan); people.first.Before(from) && o.perDay > 0 {
		entered := 0
		for _, drawn := range []map[shop.Identifier]*participant{people.closed, people.open} {
			for _, p := range drawn {
				entered += oneIf(p.at.After(from))
			}
		}
		o.perDay = perDay(entered, from, now)
	}
}

// days returns zero if the size compares nobody, or if there is no pace to go by.
func (o *outlook) days(percent int) int {
	if percent%100 == 0 || o.perDay == 0 {
		return 0
	}
	return int(math.Ceil(float64(o.forecast.People(float64(percent)/100))/o.perDay + o.window.Hours()/24))
}

func (o *outlook) offer() HoldoutOffer {
	rate, rough := o.forecast.Rate()
	offer := HoldoutOffer{
		HoldoutWait: HoldoutWait{Percent: SmallestHoldout}, Sizes: []HoldoutWait{},
		PeoplePerDay: rounded(o.perDay), OrdersPerHundred: rounded(100 * rate), Rough: rough,
	}
	if o.perDay == 0 {
		return offer
	}
	for _, percent := range holdoutSizes {
		wait := HoldoutWait{Percent: percent, People: o.forecast.People(float64(percent) / 100), Days: o.days(percent)}
		if offer.Sizes = append(offer.Sizes, wait); offer.Days == 0 || offer.Days > fairWait {
			offer.HoldoutWait = wait
		}
	}
	offer.TooSlow = offer.Days > longestWait
	return offer
}
