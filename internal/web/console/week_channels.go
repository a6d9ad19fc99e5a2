package console

import (
	"maps"
	"slices"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// weeks holds each channel's quiet hours. The editor shows a grid for each.
type weeks map[shop.Channel]week

func weekFieldOf(channel shop.Channel) string { return weekField + "." + string(channel) }

func weeksOf(windows []policy.QuietWindow) weeks {
	all := weeks{}
	for _, channel := range shop.Channels() {
		all[channel] = weekOf(windows, channel)
	}
	return all
}

func (f policyForm) weeks() weeks {
	all := weeks{}
	for _, channel := range shop.Channels() {
		all[channel] = weekWith(f.Values[weekFieldOf(channel)])
	}
	return all
}

// gridWindows returns the windows that the form's grids stand for. Many lists of windows make the same picture, so
// untouched grids give back the list that they were drawn from, and the review shows no change that nobody made.
func (f policyForm) gridWindows() []policy.QuietWindow {
	drawn, now := f.base().QuietHours, f.weeks()
	if maps.Equal(weeksOf(drawn), now) {
		return sliceutil.WithoutFunc(drawn, func(w policy.QuietWindow) bool { return !fitsGrid(w) })
	}
	return now.windows()
}

// windows turns the weeks into quiet windows. Channels that have the same window share it.
func (all weeks) windows() (windows []policy.QuietWindow) {
	for _, channel := range shop.Channels() {
		for _, own := range all[channel].windows() {
			i := slices.IndexFunc(windows, func(w policy.QuietWindow) bool {
				return w.From == own.From && w.To == own.To && slices.Equal(w.Days, own.Days)
			})
			if i < 0 {
				i, windows = len(windows), append(windows, own)
			}
			windows[i].Channels = append(windows[i].Channels, channel)
		}
	}
	for i := range windows {
		if len(windows[i].Channels) == len(shop.Channels()) {
			windows[i].Channels = nil
		}
	}
	return windows
}

type channelGrid struct {
	Channel shop.Channel
	Field   string
	Days    []gridDay
}

func (all weeks) grids() []channelGrid {
	return sliceutil.Map(shop.Channels(), func(channel shop.Channel) channelGrid {
		return channelGrid{Channel: channel, Field: weekFieldOf(channel), Days: all[channel].grid()}
	})
}
