package report

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// Lift and the ages of reads cannot be added up across months, so a kept summary can be served only for exactly one month.

const reportedFromSQL = `SELECT coalesce(to_char(reported_from, 'YYYY-MM-DD'), '') FROM stores WHERE id = $1`

// Month is a calendar month, by its first day at midnight in UTC.
type Month struct{ First time.Time }

// Last returns its last day.
func (m Month) Last() time.Time { return m.First.AddDate(0, 1, -1) }

func (m Month) next() Month { return Month{m.First.AddDate(0, 1, 0)} }

// KeptMonths lists the months whose summaries outlast their rows, newest first.
func (r *Reports) KeptMonths(ctx context.Context, store shop.StoreID) ([]Month, error) {
	return db.Collect(ctx, r.config.Pool, pgx.RowToStructByPos[Month],
		`SELECT month FROM kept_months WHERE store_id = $1 ORDER BY month DESC`, store)
}

// KeepTotals must succeed before a store's carts and orders from before a time are
// deleted. It keeps the summary of each month that they bear on.
func (r *Reports) KeepTotals(ctx context.Context, store shop.Store, before time.Time) error {
	if before.Before(store.InstalledAt) {
		return nil
	}
	// A day's figures depend on carts from up to the longest window before
	// it. So the first day that stays complete is that long after the cutoff.
	firstWhole := dateOf(before.Add(longestWindow), store.Zone).AddDate(0, 0, 1)
	installed := dateOf(store.InstalledAt, store.Zone)
	month := Month{installed.AddDate(0, 0, 1-installed.Day())}
	kept, err := r.KeptMonths(ctx, store.ID)
	if err != nil {
		return err
	}
	if len(kept) > 0 {
		month = kept[0].next()
	}
	for ; month.First.Before(firstWhole); month = month.next() {
		if err := r.keepMonth(ctx, store, month); err != nil {
			return fmt.Errorf("keep a month's totals: %w", err)
		}
	}
	return r.config.Stores.AdvanceReportedFrom(ctx, store.ID, firstWhole)
}

func (r *Reports) keepMonth(ctx context.Context, store shop.Store, month Month) error {
	var summary Summary
	err := r.read(ctx, store, func(v *storeView) (err error) {
		summary, err = v.summary(newPeriod(month.First, month.Last(), store.Zone, DefaultWindow, AfterSend))
		return err
	})
	if err != nil {
		return err
	}
	summary.Previous = nil // that month is kept in its own row
	summary.Kept = true
	_, err = r.config.Pool.Exec(ctx, `INSERT INTO kept_months (store_id, month, summary) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		store.ID, month.First, summary)
	return err
}

func dateOf(t time.Time, zone *time.Location) time.Time {
	year, month, date := t.In(zone).Date()
	return time.Date(year, month, date, 0, 0, 0, 0, time.UTC)
}

func (v *storeView) hasRowsOf(p Period) bool { return p.From >= v.reportedFrom }

// keptSummary returns a month's kept summary, beside the month before. It refuses any other period, window or
// attribution, since their rows are partly gone.
func (v *storeView) keptSummary(p Period) (Summary, error) {
	summary, err := v.loadMonth(p)
	switch {
	case errors.Is(err, shop.ErrNotFound):
		return Summary{}, shop.Refuse("from", errMonthNotKept(v.reportedFrom))
	case err != nil:
		return Summary{}, err
	case summary.Window != p.Window:
		return Summary{}, shop.Refuse("window", errKeptMonthWindow)
	case summary.Attribution != p.Attribution:
		return Summary{}, shop.Refuse("attribution", errKeptMonthAttribution)
	}
	summary.Previous, err = v.keptFigures(p.previous(v.store.Zone))
	return summary, err
}

// keptFigures returns nil unless the period is a kept month, and was counted by the same rules.
func (v *storeView) keptFigures(p Period) (*Figures, error) {
	switch summary, err := v.loadMonth(p); {
	case err == nil && summary.Window == p.Window && summary.Attribution == p.Attribution:
		return &summary.Figures, nil
	case err == nil || errors.Is(err, shop.ErrNotFound):
		return nil, nil
	default:
		return nil, err
	}
}

func (v *storeView) loadMonth(p Period) (Summary, error) {
	// A month that an earlier version kept lacks these fields, and its totals.
	summary := Summary{Figures: Figures{Period: Period{Attribution: AfterSend}, ByProduct: []ProductFigures{}, ByCoupon: []CouponFigures{}}}
	kept, err := db.One(v.ctx, v.tx, pgx.RowTo[[]byte], `
		SELECT summary FROM kept_months WHERE store_id = $1 AND month = $2::text::date AND summary->>'to' = $3`, v.store.ID, p.From, p.To)
	if err == nil {
		err = json.Unmarshal(kept, &summary)
	}
	summary.addUp()
	return summary, err
}

// Purge deletes a store's kept figures and its prices.
func Purge(ctx context.Context, p db.Pruner) error {
	return p.DeleteAll(ctx, "kept_months", "prices", "recent_figures")
}
