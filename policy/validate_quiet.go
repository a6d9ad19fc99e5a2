package policy

import (
	"fmt"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// aYear, added to a Date, gives the same day of the next year.
const aYear Date = 10000

func (p *problems) checkQuietHours(at path, windows []QuietWindow, used []shop.Channel) {
	if !p.checkCount(at, len(windows), 0, maxQuietWindows) {
		return
	}
	before := len(p.found)
	for i, window := range windows {
		p.checkQuietWindow(at.index(i), window)
	}
	if !p.readable(at) || len(p.found) > before {
		return
	}
	for _, channel := range used {
		if coverOrdinaryWeek(windows, channel) {
			p.add(at, errNoTimeToSend(channel))
		}
	}
}

func (p *problems) checkQuietWindow(at path, w QuietWindow) {
	if w.From == w.To && w.From != 0 && p.readable(at.field("from")) {
		p.add(at.field("to"), errEmptyWindow)
	}
	if w.During != "" && w.During != Ramadan {
		p.add(at.field("during"), shop.ErrNotAChoice(fmt.Sprintf("%q, or omitted for all year", Ramadan)))
	}
	checkChoices(p, at.field("days"), w.Days, weekdays)
	checkChoices(p, at.field("channels"), w.Channels, shop.Channels())
	if dates := at.field("dates"); p.readable(dates) && (w.Dates.To < w.Dates.From || w.Dates.To >= w.Dates.From+aYear) {
		p.add(dates.field("to"), errDateRange)
	}
}

// checkChoices refuses an empty list, which could be read as none or as all.
func checkChoices[T ~string](p *problems, at path, chosen, choices []T) {
	if chosen == nil || !p.checkCount(at, len(chosen), 1, len(choices)) {
		return
	}
	for i, choice := range chosen {
		if !slices.Contains(choices, choice) {
			p.add(at.index(i), shop.ErrNotOneOf(fmt.Sprintf("%q", choices)))
		} else if slices.Contains(chosen[:i], choice) {
			p.add(at.index(i), errAlreadyListed)
		}
	}
}

// coverOrdinaryWeek reports whether the windows leave a channel no time at all in a week. It ignores the windows of
// Ramadan and of given dates, since those come to an end.
func coverOrdinaryWeek(windows []QuietWindow, channel shop.Channel) bool {
	weekly := sliceutil.WithoutFunc(windows, func(w QuietWindow) bool { return w.During != "" || w.Dates != DateRange{} })
	start := time.Unix(0, 0).UTC()
	end := start.AddDate(0, 0, len(weekdays))
	return !afterQuietHours(weekly, channel, time.UTC, start, end).Before(end)
}

// channels returns those that some step has a message for.
func (d *Document) channels() []shop.Channel {
	return slices.DeleteFunc(shop.Channels(), func(channel shop.Channel) bool {
		return !d.anyStep(func(step *Step) bool {
			return slices.ContainsFunc(step.Messages, func(m Message) bool { return m.Channel == channel })
		})
	})
}
