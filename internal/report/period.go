package report

import (
	"cmp"
	"time"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

const (
	day = 24 * time.Hour

	defaultDays = 30
	mostDays    = 731
	firstYear   = 2000

	// DefaultWindow is how long after a reminder, or after a draw, an order counts.
	DefaultWindow  = 7 * day
	shortestWindow = time.Hour
	longestWindow  = 30 * day
)

// Query chooses a report's days. Each field is as it was typed, and may be empty.
type Query struct {
	From, To string // dates in the store's time zone, both included
	Window   string // a duration
}

// Period is the days that a report covers.
type Period struct {
	From     string          `json:"from" format:"date"`
	To       string          `json:"to" format:"date" doc:"Included."`
	Timezone string          `json:"timezone"`
	Window   policy.Duration `json:"window" doc:"How long after a reminder, or after a person's draw, an order counts."`

	start, end time.Time
}

// Period reads a query, or refuses it with shop.FieldErrors.
func (r *Reports) Period(store shop.Store, q Query) (Period, error) {
	zone, now := store.Zone, r.config.Now()
	var problems shop.FieldErrors
	date := func(field, text string) time.Time {
		t, err := time.Parse(time.DateOnly, text)
		if err != nil || t.Year() < firstYear {
			problems.Add(field, errNotAReportDate)
		}
		return t
	}
	last := date("to", cmp.Or(q.To, now.In(zone).Format(time.DateOnly)))
	first := last.AddDate(0, 0, 1-defaultDays)
	if q.From != "" {
		first = date("from", q.From)
	}
	switch {
	case problems != nil:
	case last.Before(first):
		problems.Add("from", errPeriodReversed)
	case last.Sub(first) >= mostDays*day:
		problems.Add("from", errPeriodTooLong(mostDays))
	}
	window, err := time.ParseDuration(cmp.Or(q.Window, DefaultWindow.String()))
	if err != nil || window < shortestWindow || window > longestWindow {
		problems.Add("window", errWindowRange)
	}
	if problems != nil {
		return Period{}, problems
	}
	return newPeriod(first, last, zone, window), nil
}

func newPeriod(first, last time.Time, zone *time.Location, window time.Duration) Period {
	return Period{
		From: first.Format(time.DateOnly), To: last.Format(time.DateOnly), Timezone: zone.String(), Window: policy.Duration(window),
		start: startOf(first, zone), end: startOf(last.AddDate(0, 0, 1), zone),
	}
}

// startOf returns a date's first moment in a zone, where a change of clocks may skip midnight.
func startOf(date time.Time, zone *time.Location) time.Time {
	start := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, zone)
	if start.Day() != date.Day() {
		_, start = start.ZoneBounds()
	}
	return start
}

func (p Period) contains(t time.Time) bool { return !t.Before(p.start) && t.Before(p.end) }

func (p Period) window() time.Duration { return time.Duration(p.Window) }

// horizon is how far the period's carts and people are followed.
func (p Period) horizon() time.Time { return p.end.Add(longestWindow) }

// dates lists the period's days.
func (p Period) dates() (dates []string) {
	date, _ := time.Parse(time.DateOnly, p.From) // it was formatted from a time
	for dates == nil || dates[len(dates)-1] != p.To {
		dates, date = append(dates, date.Format(time.DateOnly)), date.AddDate(0, 0, 1)
	}
	return dates
}
