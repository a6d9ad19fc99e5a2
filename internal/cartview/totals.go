package cartview

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// StateTotal is how many carts are in one state for one reason.
type StateTotal struct {
	State  workflow.State
	Reason policy.Reason
	Carts  int
}

// Totals is what a store's carts amount to. Its cost does not grow with them.
type Totals struct {
	States    []StateTotal // now, the largest first
	Days      []DayTotal   // oldest first, without gaps
	Recovered []shop.Money // the value of those days' recovered carts, by currency
}

// DayTotal is one day in the store's time zone.
type DayTotal struct {
	Day       time.Time // at midnight in UTC
	Left      int       // carts first heard of
	Sent      int
	Withheld  int
	Recovered int // carts bought after a reminder, whether or not because of it
}

// Totals returns a store's totals for some days up to today.
func (v Views) Totals(ctx context.Context, store shop.Store, days int) (t Totals, err error) {
	today := v.Now().In(store.Zone).Format(time.DateOnly)
	err = db.Snapshot(ctx, v.Pool, func(tx pgx.Tx) error {
		if t.States, err = db.Collect(ctx, tx, pgx.RowToStructByPos[StateTotal], `
			SELECT state, reason, sum(carts) FROM state_totals WHERE store_id = $1
			GROUP BY state, reason HAVING sum(carts) > 0 ORDER BY 3 DESC, 1, 2`, store.ID); err != nil {
			return err
		}
		if t.Days, err = db.Collect(ctx, tx, pgx.RowToStructByPos[DayTotal], `
			SELECT $2::text::date - ago, t.* FROM generate_series($3::int - 1, 0, -1) ago, LATERAL (
				SELECT coalesce(sum(count) FILTER (WHERE event = $4), 0), coalesce(sum(count) FILTER (WHERE event = $5), 0),
					coalesce(sum(count) FILTER (WHERE event = $6), 0), coalesce(sum(count) FILTER (WHERE event = $7), 0)
				FROM day_totals WHERE store_id = $1 AND day = $2::text::date - ago) t
			ORDER BY 1`, store.ID, today, days, workflow.DayLeft, workflow.DaySent, workflow.DayWithheld, workflow.DayRecovered); err != nil {
			return err
		}
		t.Recovered, err = db.Collect(ctx, tx, pgx.RowToStructByPos[shop.Money], `
			SELECT sum(amount)::text, currency FROM day_totals
			WHERE store_id = $1 AND day > $2::text::date - $3::int AND event = $4 AND currency <> ''
			GROUP BY currency ORDER BY sum(count) DESC, currency`, store.ID, today, days, workflow.DayRecovered)
		return err
	})
	return t, err
}

// Sum adds the days up.
func (t Totals) Sum() (sum DayTotal) {
	for _, day := range t.Days {
		sum.Left += day.Left
		sum.Sent += day.Sent
		sum.Withheld += day.Withheld
		sum.Recovered += day.Recovered
	}
	return sum
}

// In counts the carts in any of some states.
func (t Totals) In(states ...workflow.State) (carts int) {
	for _, total := range t.States {
		if slices.Contains(states, total.State) {
			carts += total.Carts
		}
	}
	return carts
}
