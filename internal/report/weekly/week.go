package weekly

import (
	"time"

	"github.com/awda/awda/internal/report"
)

const (
	sendingHour = 9
	// An email that is later than this, as after a long outage or when a mail server is first set, is not sent.
	worthSendingFor = 48 * time.Hour
)

// week runs from Sunday to Saturday, as the Saudi week does.
type week struct{ first time.Time } // at midnight in UTC

// latestDue returns the last week whose email has fallen due.
func latestDue(now time.Time, zone *time.Location) week {
	local := now.In(zone)
	w := week{time.Date(local.Year(), local.Month(), local.Day()-int(local.Weekday())-7, 0, 0, 0, 0, time.UTC)}
	if w.due(zone).After(now) {
		w.first = w.first.AddDate(0, 0, -7)
	}
	return w
}

func (w week) next() week { return week{w.first.AddDate(0, 0, 7)} }

// due returns the morning after the week's last day.
func (w week) due(zone *time.Location) time.Time {
	year, month, day := w.next().first.Date()
	return time.Date(year, month, day, sendingHour, 0, 0, 0, zone)
}

func (w week) query() report.Query {
	return report.Query{From: w.first.Format(time.DateOnly), To: w.first.AddDate(0, 0, 6).Format(time.DateOnly)}
}
