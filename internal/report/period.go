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

// Attribution is the rule by which an order is credited to a reminder.
type Attribution string

// The rules.
const (
	AfterSend  Attribution = "send"  // to the last reminder that was sent before it
	AfterClick Attribution = "click" // to the last one whose link was followed before it
)

// Query chooses a report's days. Each field is as it was typed, and may be empty.
type Query struct {
	From, To    string // dates in the store's time zone, both included
	Window      string // a duration
	Attribution string
}

// Period is the days that a report covers.
type Period struct {
	From     string          `json:"from" format:"date"`
	To       string          `json:"to" format:"date" doc:"Included."`
	Timezone string          `json:"timezone"`
	Window   policy.Duration `json:"window" doc:"How long after a reminder, or after a person's draw, an order counts."`

	Attribution Attribution `json:"attribution" enum:"send,click" doc:"What an order must follow, to be credited to a reminder."`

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
	rule := cmp.Or(Attribution(q.Attribution), AfterSend)
	if rule != AfterSend && rule != AfterClick {
		problems.Add("attribution", shop.ErrNotAChoice("send or click"))
	}
	if problems != nil {
		return Period{}, problems
	}
	return newPeriod(first, last, zone, window, rule), nil
}

func newPeriod(first, last time.Time, zone *time.Location, window time.Duration, rule Attribution) Period {
	return Period{
		From: first.Format(time.DateOnly), To: last.Format(time.DateOnly), Timezone: zone.String(), Window: policy.Duration(window),
		Attribution: rule, start: startOf(first, zone), end: startOf(last.AddDate(0, 0, 1), zone),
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

// follows reports whether what happens to the period's carts at a time still counts.
func (p Period) follows(t time.Time) bool { return !t.Before(p.start) && t.Before(p.horizon()) }

// First returns the first day, at midnight in UTC.
func (p Period) First() time.Time { return parseDay(p.From) }

// Last returns the last day, at midnight in UTC.
func (p Period) Last() time.Time { return parseDay(p.To) }

// Date returns the day, at midnight in UTC.
func (d DayFigures) Date() time.Time { return parseDay(d.Day) }

func parseDay(text string) time.Time {
	date, _ := time.Parse(time.DateOnly, text) // it was formatted from a time
	return date
}

// previous returns the period to compare with: the month before a calendar month, and otherwise as many days just before.
func (p Period) previous(zone *time.Location) Period {
	first, last := p.First(), p.Last()
	from := first.Add(-last.Sub(first) - day)
	if first.Day() == 1 && last.Equal(Month{first}.Last()) {
		from = first.AddDate(0, -1, 0)
	}
	return newPeriod(from, first.AddDate(0, 0, -1), zone, p.window(), p.Attribution)
}

// dates lists the period's days.
func (p Period) dates() (dates []string) {
	for date, last := p.First(), p.Last(); !date.After(last); date = date.AddDate(0, 0, 1) {
		dates = append(dates, date.Format(time.DateOnly))
	}
	return dates
}
