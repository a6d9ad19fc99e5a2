package policy

import (
	"time"

	"github.com/hablullah/go-hijri"
)

// QuietWindow is a part of the day in which nothing is sent. It crosses
// midnight if To is earlier than From.
type QuietWindow struct {
	From   TimeOfDay `json:"from" doc:"Included."`
	To     TimeOfDay `json:"to" doc:"Excluded."`
	During Season    `json:"during,omitzero" enum:"ramadan" doc:"Every day if omitted."`
}

// Season limits a quiet window to some days. The zero value means every day.
type Season string

// Ramadan is the month of that name in the Umm al-Qura calendar.
const Ramadan Season = "ramadan"

// afterQuietHours returns the first moment from t on that no window covers. It
// gives up on reaching the limit, so it ends whatever the windows are.
func afterQuietHours(windows []QuietWindow, zone *time.Location, t, limit time.Time) time.Time {
	for moved := true; moved && t.Before(limit); {
		moved = false
		for _, window := range windows {
			if local := t.In(zone); window.covers(local) {
				t, moved = t.Add(window.remaining(local)), true
			}
		}
	}
	return t
}

func (w QuietWindow) spans(clock TimeOfDay) bool {
	if w.From <= w.To {
		return w.From <= clock && clock < w.To
	}
	return w.From <= clock || clock < w.To
}

// covers reads a Ramadan window that crosses midnight the safe way: it holds on
// the first morning of the month, and also on the morning after its last day.
func (w QuietWindow) covers(local time.Time) bool {
	clock := timeOfDay(local)
	if !w.spans(clock) {
		return false
	}
	if w.During != Ramadan {
		return true
	}
	year, month, day := local.Date()
	beganYesterday := clock < w.From
	return inRamadan(year, month, day) || beganYesterday && inRamadan(year, month, day-1)
}

// remaining returns how long a window that covers a moment surely goes on: to
// its end, or to a change of the clocks, after which they must be read again.
func (w QuietWindow) remaining(local time.Time) time.Duration {
	minutes := (w.To - timeOfDay(local) + minutesPerDay) % minutesPerDay
	intoMinute := time.Duration(local.Second())*time.Second + time.Duration(local.Nanosecond())
	left := time.Duration(minutes)*time.Minute - intoMinute
	if _, change := local.ZoneBounds(); change.After(local) {
		return min(left, change.Sub(local))
	}
	return left
}

// inRamadan counts a day beyond the calendar's table (1937 to 2077) as Ramadan:
// keeping quiet is the smaller fault.
func inRamadan(year int, month time.Month, day int) bool {
	const ninthMonth = 9
	date, err := hijri.CreateUmmAlQuraDate(time.Date(year, month, day, 0, 0, 0, 0, time.UTC))
	return err != nil || date.Month == ninthMonth
}
