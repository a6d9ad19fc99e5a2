package policy

import (
	"slices"
	"time"

	"github.com/hablullah/go-hijri"

	"github.com/awda/awda/shop"
)

// QuietWindow is a part of the day in which nothing is sent. It crosses
// midnight if To is earlier than From, and is the whole day if both are zero.
// Each of the other fields narrows it.
type QuietWindow struct {
	From   TimeOfDay `json:"from" required:"false" dependentRequired:"to" doc:"Included. Omit from and to for the whole day."`
	To     TimeOfDay `json:"to" required:"false" dependentRequired:"from" doc:"Excluded."`
	During Season    `json:"during,omitzero" enum:"ramadan" doc:"All year if omitted."`

	Days []Weekday `json:"days,omitzero" enum:"sun,mon,tue,wed,thu,fri,sat" doc:"The weekdays on which it begins; all if omitted."`

	Dates    DateRange      `json:"dates,omitzero" doc:"The dates on which the window begins; all if omitted."`
	Channels []shop.Channel `json:"channels,omitzero" enum:"whatsapp,sms,email" doc:"The channels that keep quiet; all if omitted."`
}

// Season limits a quiet window to some days. The zero value means every day.
type Season string

// Ramadan is the month of that name in the Umm al-Qura calendar.
const Ramadan Season = "ramadan"

// FirstOpening returns the first moment from t on at which one of some channels is outside quiet hours, or the limit if
// none is before then.
func (d *Document) FirstOpening(channels []shop.Channel, zone *time.Location, t, limit time.Time) time.Time {
	for _, channel := range channels {
		if opening := afterQuietHours(d.QuietHours, channel, zone, t, limit); opening.Before(limit) {
			limit = opening
		}
	}
	return limit
}

// afterQuietHours returns the first moment from t on that no window covers for a
// channel. It gives up on reaching the limit, so it ends whatever the windows are.
func afterQuietHours(windows []QuietWindow, channel shop.Channel, zone *time.Location, t, limit time.Time) time.Time {
	for moved := true; moved && t.Before(limit); {
		moved = false
		for _, window := range windows {
			if local := t.In(zone); window.silences(channel) && window.covers(local) {
				t, moved = t.Add(window.remaining(local)), true
			}
		}
	}
	return t
}

func (w QuietWindow) silences(channel shop.Channel) bool {
	return len(w.Channels) == 0 || slices.Contains(w.Channels, channel)
}

func (w QuietWindow) spans(clock TimeOfDay) bool {
	if w.From < w.To {
		return w.From <= clock && clock < w.To
	}
	return w.From <= clock || clock < w.To
}

// covers reports whether the window includes a moment. A window that crosses midnight belongs to the day on which it
// began. For Ramadan it errs towards silence: such a window applies on the month's first morning, and also on the
// morning after its last day.
func (w QuietWindow) covers(local time.Time) bool {
	clock := timeOfDay(local)
	if !w.spans(clock) {
		return false
	}
	today := calendarDay(local)
	began := today
	if clock < w.From {
		began = today.AddDate(0, 0, -1)
	}
	return w.beginsOn(began) && (w.During != Ramadan || inRamadan(today) || clock < w.From && inRamadan(began))
}

func (w QuietWindow) beginsOn(day time.Time) bool {
	return (len(w.Days) == 0 || slices.Contains(w.Days, weekdays[day.Weekday()])) &&
		(w.Dates == DateRange{} || w.Dates.includes(day))
}

// remaining returns how much longer a window that covers a moment is certain to last. That is until its end, or until
// the clocks change, after which the caller must check again.
func (w QuietWindow) remaining(local time.Time) time.Duration {
	minutes := w.To - timeOfDay(local)
	if minutes <= 0 {
		minutes += minutesPerDay
	}
	intoMinute := time.Duration(local.Second())*time.Second + time.Duration(local.Nanosecond())
	left := time.Duration(minutes)*time.Minute - intoMinute
	if _, change := local.ZoneBounds(); change.After(local) {
		return min(left, change.Sub(local))
	}
	return left
}

// inRamadan counts a day beyond the calendar's table (1937 to 2077) as Ramadan:
// keeping quiet is the smaller fault.
func inRamadan(day time.Time) bool {
	const ninthMonth = 9
	date, err := hijri.CreateUmmAlQuraDate(day)
	return err != nil || date.Month == ninthMonth
}
