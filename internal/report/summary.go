package report

import (
	"context"
	"time"

	"github.com/awda/awda/shop"
)

// Summary is a store's figures over some days, with its lift, and the figures of the days before.
type Summary struct {
	Figures
	Kept       bool         `json:"kept,omitempty" doc:"It is a month's totals as kept before its carts went, at the prices of that time."`
	Lift       Lift         `json:"lift"`
	UnpaidLift *RunningLift `json:"unpaid_lift,omitempty" doc:"Of reminders to pay. Left out until an unpaid order has been drawn."`
	Previous   *Figures     `json:"previous,omitempty" doc:"The period before. Omitted if it ended before the install, or is no longer kept."`
}

// Summary returns a store's summary. It refuses a bad query with shop.FieldErrors.
func (r *Reports) Summary(ctx context.Context, store shop.Store, query Query) (summary Summary, err error) {
	period, err := r.Period(store, query)
	if err != nil {
		return Summary{}, err
	}
	err = r.read(ctx, store, func(v *storeView) (err error) {
		if v.hasRowsOf(period) {
			summary, err = v.summary(period)
		} else {
			summary, err = v.keptSummary(period)
		}
		if err != nil {
			return err
		}
		if summary.UnpaidLift, err = v.unpaidLift(); err != nil {
			return err
		}
		return v.completeLift(&summary.Lift)
	})
	return summary, err
}

func (v *storeView) summary(p Period) (s Summary, err error) {
	people, err := v.cohort(p.start, p.end, anyVersion, p.window())
	if err != nil {
		return s, err
	}
	if s.Figures, s.Previous, err = v.withPrevious(p, people); err != nil {
		return s, err
	}
	s.Lift = people.periodLift()
	return s, nil
}

// Figures returns a summary's figures without its lift. Those of the period before are nil where a summary omits them.
func (r *Reports) Figures(ctx context.Context, store shop.Store, query Query) (figures Figures, previous *Figures, err error) {
	period, err := r.Period(store, query)
	if err != nil {
		return Figures{}, nil, err
	}
	err = r.read(ctx, store, func(v *storeView) (err error) {
		if !v.hasRowsOf(period) {
			return shop.Refuse("from", errCartsNotKept(v.reportedFrom))
		}
		figures, previous, err = v.withPrevious(period)
		return err
	})
	return figures, previous, err
}

// counter is anything that is added up from messages and purchases. It ignores those that are not its own.
type counter interface {
	addReminder(reminder)
	addPurchase(purchase)
}

// withPrevious counts a period and the one before it, and feeds some other counters on the way. The two periods follow
// their carts over much the same days, so they share one read of the messages and purchases.
func (v *storeView) withPrevious(p Period, others ...counter) (figures Figures, previous *Figures, err error) {
	current, err := v.startFigures(p)
	if err != nil {
		return figures, nil, err
	}
	var earlier *figuresBuilder
	counters, from := append([]counter{current}, others...), p.start
	switch before := p.previous(v.store.Zone); {
	case !before.end.After(v.store.InstalledAt):
	case v.hasRowsOf(before):
		earlier, err = v.startFigures(before)
		counters, from = append(counters, earlier), before.start
	default:
		previous, err = v.keptFigures(before)
	}
	if err == nil {
		err = v.feed(counters, from, p)
	}
	if err == nil && earlier != nil {
		previous, err = &earlier.Figures, earlier.finish(v)
	}
	if err == nil {
		err = current.finish(v)
	}
	return current.Figures, previous, err
}

// feed gives some counters the messages and purchases from a time until a period's horizon.
func (v *storeView) feed(counters []counter, from time.Time, p Period) error {
	err := v.reminders(from, p.horizon(), func(m reminder) error {
		for _, c := range counters {
			c.addReminder(m)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return v.purchases(from, p.horizon(), p.window(), func(bought purchase) {
		for _, c := range counters {
			c.addPurchase(bought.under(p.Attribution))
		}
	})
}
