package report

import (
	"cmp"
	"fmt"
	"time"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/report/lift"
	"github.com/awda/awda/policy"
)

// RunningLift is the lift since the store's latest holdout began. It takes no range of days and no window, so that none
// can be picked to suit a verdict, and its intervals hold however often they are looked at.
type RunningLift struct {
	Since   time.Time       `json:"since" doc:"When the holdout began, or else the start of the first day whose carts are all kept."`
	EndedAt time.Time       `json:"ended_at,omitzero" doc:"When the holdout was set to zero."`
	Window  policy.Duration `json:"window"`
	Verdict Verdict         `json:"verdict" enum:"not_enough_data,unclear,gain,loss"`
	Comparison

	DaysNeeded int  `json:"days_needed,omitempty" doc:"About how long until a verdict, at the present size and pace."`
	Slight     bool `json:"slight,omitempty" doc:"There is no verdict, although a difference of a quarter would have shown by now."`
}

// Decided reports whether it has a verdict.
func (l RunningLift) Decided() bool { return l.Verdict == Gain || l.Verdict == Loss }

// completeLift adds to a period's figures what does not depend on the period.
func (v *storeView) completeLift(l *Lift) error {
	outlook, err := readOutlook(v.ctx, v.tx, v.store, v.now, testWindow(&v.versions[0].Document))
	if err != nil {
		return err
	}
	*l = Lift{Verdict: NotEnoughData, HoldoutPercent: v.versions[0].Document.HoldoutPercent, Comparison: l.Comparison}
	if run, found := latestHoldout(v.versions); found {
		if l.Running, err = v.runningLift(run, &outlook); err != nil {
			return err
		}
		l.Verdict, l.DaysNeeded = l.Running.Verdict, l.Running.DaysNeeded
	}
	switch {
	case l.HoldoutPercent == 0:
		l.Offer = outlook.offer()
		l.SuggestedHoldout = l.Offer.Percent
	case !l.Running.Decided() && !l.Running.Slight:
		l.Offer = outlook.offer()
	}
	return nil
}

// latestHoldout finds the newest unbroken run of versions that have a holdout, of whatever size.
func latestHoldout(versions []policy.Version) (run testRun, found bool) {
	for i := range versions {
		switch version := &versions[i]; {
		case version.Document.HoldoutPercent > 0:
			run.first, run.last, found = version, cmp.Or(run.last, version), true
		case found:
			return run, true
		default:
			run.ended = version.PublishedAt.UTC()
		}
	}
	return run, found
}

// runningLift also brings the outlook up to date with the people whom a holdout that still runs has gathered.
func (v *storeView) runningLift(run testRun, outlook *outlook) (*RunningLift, error) {
	l, from := v.beginRun(run)
	people, err := v.cohort(from, cmp.Or(run.ended, v.now).Add(day), run.versions(), time.Duration(l.Window))
	if err == nil && len(people.closed) > 0 {
		err = v.follow(people)
	}
	if err != nil {
		return nil, err
	}
	l.Comparison = people.compare(lift.Running)
	l.Verdict = verdictOn(l.Comparison)
	if run.ended.IsZero() && !l.Decided() {
		outlook.continueWith(people, v.now)
		if l.Slight = l.Verdict == Unclear && outlook.forecast.Exhausted(); !l.Slight {
			l.DaysNeeded = outlook.days(run.last.Document.HoldoutPercent)
		}
	}
	return l, nil
}

// beginRun returns a run's lift without its figures, and the time from which to look for its draws.
func (v *storeView) beginRun(run testRun) (l *RunningLift, from time.Time) {
	l = &RunningLift{Since: run.first.PublishedAt.UTC(), EndedAt: run.ended, Window: policy.Duration(testWindow(&run.last.Document))}
	from = l.Since.Add(-day) // people belong to the run by their version, and processes' clocks may differ
	if date, err := time.Parse(time.DateOnly, v.reportedFrom); err == nil && startOf(date, v.store.Zone).After(l.Since) {
		l.Since = startOf(date, v.store.Zone).UTC()
		from = l.Since
	}
	return l, from
}

func (run testRun) versions() versionRange { return versionRange{run.first.Number, run.last.Number} }

// billedSQL is all that a running lift needs of messages. It may cover many months, so it reads less than remindersSQL.
const billedSQL = `
	SELECT coalesce((SELECT person FROM entries WHERE store_id = $1 AND cart_id = m.cart_id), ''),
		permitted_at, status, channel, ` + partsSQL + `
	FROM outbox m WHERE store_id = $1 AND permitted_at >= $2 AND permitted_at < $3 AND status IN ('sent', 'delivered', 'unknown')
		AND kind(cart_id) = 'cart'`

// follow adds to each person the orders and the messages' costs of their window.
func (v *storeView) follow(people *cohort) error {
	until := people.last.Add(people.window)
	if err := v.purchases(people.first, until, people.window, people.addPurchase); err != nil {
		return err
	}
	var (
		m     reminder
		parts int
	)
	err := v.each(billedSQL, []any{people.first, until}, []any{&m.person, db.ScanTime(&m.at), &m.status, &m.channel, &parts}, func() error {
		m.cost = v.prices.cost(m.channel, parts)
		people.addReminder(m)
		return nil
	})
	if err != nil {
		return fmt.Errorf("read the costs of messages: %w", err)
	}
	return nil
}

func verdictOn(c Comparison) Verdict {
	switch {
	case !c.Estimated():
		return NotEnoughData
	case c.ExtraOrders.Low > 0:
		return Gain
	case c.ExtraOrders.High < 0:
		return Loss
	default:
		return Unclear
	}
}
