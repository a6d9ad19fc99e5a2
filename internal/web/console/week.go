package console

import (
	"slices"
	"strconv"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

const (
	weekField    = "quiet"
	hoursPerDay  = 24
	hoursPerWeek = 7 * hoursPerDay
	hour         = policy.TimeOfDay(60)
)

var weekdays = []policy.Weekday{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

// week says which hours are quiet in an ordinary week, from Sunday's first.
type week [hoursPerWeek]bool

// fitsGrid reports whether a grid can show a quiet window: it has whole hours, and holds all year.
func fitsGrid(w policy.QuietWindow) bool {
	return w.From%hour == 0 && w.To%hour == 0 && w.During == "" && w.Dates == (policy.DateRange{})
}

// weekOf marks on a week the windows that fit a grid and keep a channel quiet.
func weekOf(windows []policy.QuietWindow, channel shop.Channel) (w week) {
	for _, window := range windows {
		if !fitsGrid(window) || len(window.Channels) > 0 && !slices.Contains(window.Channels, channel) {
			continue
		}
		from, to := int(window.From/hour), int(window.To/hour)
		if to <= from {
			to += hoursPerDay
		}
		for day, name := range weekdays {
			for h := from; h < to && (len(window.Days) == 0 || slices.Contains(window.Days, name)); h++ {
				w[(day*hoursPerDay+h)%hoursPerWeek] = true
			}
		}
	}
	return w
}

func weekWith(hours []string) (w week) {
	for _, text := range hours {
		if h := parseID(text); 0 <= h && h < hoursPerWeek {
			w[h] = true
		}
	}
	return w
}

func (w week) hours() (hours []string) {
	for h, quiet := range w {
		if quiet {
			hours = append(hours, strconv.Itoa(h))
		}
	}
	return hours
}

// windows turns the week into quiet windows, one for each run of quiet hours. Days that have the same run share a
// window. A run of a day or more is cut at midnight.
func (w week) windows() (windows []policy.QuietWindow) {
	first := max(0, slices.Index(w[:], false))
	for start := first; start < first+hoursPerWeek; {
		length := 0
		for start+length < first+hoursPerWeek && w[(start+length)%hoursPerWeek] {
			length++
		}
		if length >= hoursPerDay {
			length = hoursPerDay - start%hoursPerDay
		}
		if length > 0 {
			windows = withRun(windows, start%hoursPerWeek, length)
		}
		start += max(1, length)
	}
	for i := range windows {
		slices.SortFunc(windows[i].Days, func(a, b policy.Weekday) int { return slices.Index(weekdays, a) - slices.Index(weekdays, b) })
		if len(windows[i].Days) == len(weekdays) {
			windows[i].Days = nil
		}
	}
	return windows
}

func withRun(windows []policy.QuietWindow, start, length int) []policy.QuietWindow {
	from, to := policy.TimeOfDay(start%hoursPerDay)*hour, policy.TimeOfDay((start+length)%hoursPerDay)*hour
	i := slices.IndexFunc(windows, func(w policy.QuietWindow) bool { return w.From == from && w.To == to })
	if i < 0 {
		i, windows = len(windows), append(windows, policy.QuietWindow{From: from, To: to})
	}
	windows[i].Days = append(windows[i].Days, weekdays[start/hoursPerDay])
	return windows
}

// gridDay is a row of the grid.
type gridDay struct {
	Name  policy.Weekday
	Hours []gridHour
}

type gridHour struct {
	Index int
	Start policy.TimeOfDay
	Quiet bool
}

func (w week) grid() (days []gridDay) {
	for day, name := range weekdays {
		days = append(days, gridDay{Name: name})
		for h := range hoursPerDay {
			index := day*hoursPerDay + h
			days[day].Hours = append(days[day].Hours, gridHour{Index: index, Start: policy.TimeOfDay(h) * hour, Quiet: w[index]})
		}
	}
	return days
}
