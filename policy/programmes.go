package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/awda/awda/shop"
)

// Programme names a ready sequence of steps to start from.
type Programme string

// The programmes.
const (
	GentleProgramme      Programme = "gentle"
	StandardProgramme    Programme = "standard"
	HighValueProgramme   Programme = "high_value"
	RamadanProgramme     Programme = "ramadan"
	WhiteFridayProgramme Programme = "white_friday"
	HourOrDayProgramme   Programme = "hour_or_day"
)

// Programmes lists them in the order in which they are offered.
func Programmes() []Programme {
	return []Programme{GentleProgramme, StandardProgramme, HighValueProgramme, RamadanProgramme, WhiteFridayProgramme, HourOrDayProgramme}
}

// Over returns a store's policy with the programme's steps in place of its own and of any A/B test. Its rules stay, except
// the limits that would keep a step from going as written. An unknown programme gives shop.ErrNotFound.
func (p Programme) Over(own *Document, currency string) (Document, error) {
	const hour = Duration(time.Hour)
	d := *own
	d.Variants = nil
	switch p {
	case GentleProgramme:
		d.Steps = []Step{{After: 24 * hour, Messages: firstReminder()}, {After: 72 * hour, Messages: lastReminder()}}
	case StandardProgramme:
		d.Steps = Default().Steps
	case HighValueProgramme:
		d.Steps = slices.Concat(
			[]Step{{After: 3 * hour, Messages: firstReminder()}},
			byValue(24*hour, cmp.Or(currency, shop.HomeCurrency)),
			[]Step{{After: 72 * hour, Messages: lastReminder()}})
		d.CouponPeriod = cmp.Or(d.CouponPeriod, Default().CouponPeriod)
	case RamadanProgramme:
		d.Steps = []Step{
			{After: 3 * hour, Messages: ramadanGreeting()},
			{After: 24 * hour, Messages: ramadanReminder()},
			{After: 72 * hour, Messages: ramadanFarewell()},
		}
		d.QuietHours = withQuietIftar(d.QuietHours)
	case WhiteFridayProgramme:
		d.Steps = []Step{
			{After: 2 * hour, Messages: whiteFridayOpening()},
			{After: 12 * hour, Messages: whiteFridayReminder()},
			{After: 36 * hour, Messages: whiteFridayLastCall()},
		}
	case HourOrDayProgramme:
		// Only the first delay differs, so that nothing else can explain the result.
		firstAfter := func(delay Duration) []Step {
			return []Step{{After: delay, Messages: firstReminder()}, {After: 72 * hour, Messages: lastReminder()}}
		}
		d.Steps, d.Variants = firstAfter(hour), []Variant{{Name: "24h", Percent: 50, Steps: firstAfter(24 * hour)}}
	default:
		return Document{}, fmt.Errorf("programme: %w", shop.ErrNotFound)
	}
	d.MoveLimits(own)
	d.makeRoomForSteps()
	return Parse(encoded(d)) // which fills in what an older version lacks, and shares nothing with it
}

// makeRoomForSteps loosens the limits that are too tight for one whole sequence, and leaves the others as they are.
func (d *Document) makeRoomForSteps() {
	for _, name := range d.VariantNames() {
		var delays []Duration
		for _, step := range d.WithVariant(name).Steps {
			delays = append(delays, step.After)
		}
		delays = slices.Compact(delays)
		for i := 1; i < len(delays); i++ {
			d.MinGap = min(d.MinGap, delays[i]-delays[i-1])
		}
		d.FrequencyCap.Messages = max(d.FrequencyCap.Messages, len(delays))
		d.MaxCartAge = max(d.MaxCartAge, slices.Max(delays)+roomAfterLastStep)
	}
}

// largeCarts gives the total from which a cart counts as large: about 500 riyals, in round figures.
var largeCarts = map[string]int{
	"SAR": 500, "AED": 500, "QAR": 500, "KWD": 40, "BHD": 50, "OMR": 50, "JOD": 100, "EGP": 6000, "USD": 150, "EUR": 150, "GBP": 100,
}

// byValue returns three alternatives: a coupon for a first order that is large, an offer of help for other large carts,
// and a plain reminder for the rest. The coupon is a tenth of the least total, in any currency.
func byValue(after Duration, currency string) []Step {
	large := cmp.Or(largeCarts[currency], largeCarts[shop.HomeCurrency])
	least, off := map[string]string{currency: strconv.Itoa(large)}, shop.Money{Amount: strconv.Itoa(large / 10), Currency: currency}
	coupon := Coupon{Kind: shop.FixedAmount, Amount: off.Amount}
	coupon.setDefaults()
	return []Step{
		{After: after, When: Condition{MinValue: least, Customers: FirstTime}, Coupon: coupon, Messages: welcomeOffer(off)},
		{After: after, When: Condition{MinValue: least}, Messages: offerOfHelp()},
		{After: after, Messages: secondReminder()},
	}
}

// withQuietIftar adds a window that covers sunset anywhere in the Gulf, for the years in which Ramadan falls in winter.
func withQuietIftar(windows []QuietWindow) []QuietWindow {
	iftar := []QuietWindow{{From: 16*60 + 30, To: 19 * 60, During: Ramadan}}
	if len(windows) >= maxQuietWindows {
		return windows
	}
	return slices.Concat(windows, notIn(iftar, windows))
}
