package policy

import (
	"fmt"
	"time"

	"github.com/awda/awda/shop"
)

// Weekday is a day of the week, written "sun" to "sat".
type Weekday string

// weekdays is indexed by [time.Weekday].
var weekdays = []Weekday{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

// DateRange is a run of days in the store's time zone.
type DateRange struct {
	From Date `json:"from" format:"date" doc:"Included."`
	To   Date `json:"to" format:"date" doc:"Included."`
}

func (r DateRange) includes(day time.Time) bool {
	date := dateOf(day)
	return r.From <= date && date <= r.To
}

// Date is a Gregorian date: 20260320 is written "2026-03-20".
type Date int

func dateOf(t time.Time) Date {
	year, month, day := t.Date()
	return Date(year*10000 + int(month)*100 + day)
}

// midnight returns the start of the date in UTC.
func (d Date) midnight() time.Time {
	return time.Date(int(d/10000), time.Month(d/100%100), int(d%100), 0, 0, 0, 0, time.UTC)
}

func (d Date) String() string {
	return fmt.Sprintf("%04d-%02d-%02d", int(d/10000), int(d/100%100), int(d%100))
}

// MarshalText implements [encoding.TextMarshaler].
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Date) UnmarshalText(text []byte) error {
	parsed, err := time.Parse(time.DateOnly, string(text))
	if err != nil {
		return shop.ErrNotADate("2026-03-20")
	}
	*d = dateOf(parsed)
	return nil
}

// calendarDay returns a moment's local date as midnight in UTC. In a zone with daylight saving, a day may have no
// midnight.
func calendarDay(local time.Time) time.Time {
	year, month, day := local.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}
