package policy

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// reviewSequence warns of the steps that carts would not get as they are written. It finds them by running journeys, so
// it cannot disagree with the planner.
func (w *warnings) reviewSequence(s sequence, d *Document, store shop.Store, now time.Time) {
	at := s.at
	w.reviewRepeats(at, d.Steps)
	connected := ConnectedOrAll(store)
	journeysOf := map[string][]Journey{} // by shopper, since most steps share one
	for i, step := range d.Steps {
		shopper := d.shopperFor(i, cmp.Or(store.Currency, shop.HomeCurrency))
		if shopper.Kind = s.kind; s.kind == shop.UnpaidOrder && !shopper.Total.Positive() {
			shopper.Total.Amount = justAbove(shopper.Total.Amount)
		}
		key := string(encoded(shopper))
		if journeysOf[key] == nil {
			journeysOf[key] = d.sampleJourneys(shopper, connected, now)
		}
		journeys := journeysOf[key]
		if problem := whyLost(journeys, i+1); problem != nil {
			w.add(at.index(i), problem)
		} else if alwaysWaitsForGap(d, journeys[0], i+1) {
			w.add(at.index(i).field("after"), errStepWaitsForGap)
		}
		if problem := whyNoCoupon(step, connected, journeys, i+1); problem != nil {
			w.add(at.index(i).field("coupon"), problem)
		}
	}
}

// ConnectedOrAll returns the channels that a store has connected. A store that has none yet is taken to have all, so
// that it can work on its policy first.
func ConnectedOrAll(store shop.Store) []shop.Channel {
	if len(store.Accounts) == 0 {
		return shop.Channels()
	}
	return slices.Sorted(maps.Keys(store.Accounts))
}

// sampleJourneys follows carts left at each hour, in Ramadan and outside it, and at the start of each quiet date to come.
func (d *Document) sampleJourneys(shopper sampleShopper, connected []shop.Channel, now time.Time) (journeys []Journey) {
	cart := SampleCart{
		Kind: shopper.Kind, Total: shopper.Total, Traits: shopper.Traits, Zone: time.UTC, Reachable: shop.Channels(), Connected: connected,
	}
	days := 1
	if slices.ContainsFunc(d.QuietHours, func(w QuietWindow) bool { return w.Days != nil }) {
		days = len(weekdays)
	}
	undated := d.withoutQuietDates()
	for _, midnight := range sampleDays(days) {
		for hour := range 24 {
			cart.LeftAt = midnight.Add(time.Duration(hour) * time.Hour)
			journeys = append(journeys, undated.Journey(cart))
		}
	}
	for _, window := range d.QuietHours {
		if window.Dates.To >= dateOf(now) {
			cart.LeftAt = max(window.Dates.From, dateOf(now)).midnight()
			journeys = append(journeys, d.Journey(cart))
		}
	}
	return journeys
}

// sampleDays returns the midnights, in UTC, of some days in a row outside Ramadan, and of as many early in it.
func sampleDays(count int) (midnights []time.Time) {
	const ordinary, ramadan Date = 20260601, 20260219
	for day := range count {
		midnights = append(midnights, ordinary.midnight().AddDate(0, 0, day), ramadan.midnight().AddDate(0, 0, day))
	}
	return midnights
}

func (d *Document) withoutQuietDates() *Document {
	undated := *d
	undated.QuietHours = sliceutil.WithoutFunc(d.QuietHours, func(w QuietWindow) bool { return w.Dates != DateRange{} })
	return &undated
}

var (
	errStepNeverChosen = shop.NewProblem("step_never_chosen", "is never sent, since an alternative before it takes the carts that it is for")
	errStepExcluded    = shop.NewProblem("step_excluded", "is never sent, since the carts that it is for are excluded")
)

// whyLost returns the problem of a step, counted from 1, that some or all of the journeys drop.
func whyLost(journeys []Journey, step int) *shop.Problem {
	var drops []PassedStep
	for _, journey := range journeys {
		drops = append(drops, sliceutil.WithoutFunc(journey.Dropped, func(drop PassedStep) bool { return drop.Step != step })...)
	}
	if len(drops) == 0 {
		return nil
	}
	held, byLimit := errStepHeld[drops[0].HeldBy]
	switch {
	case drops[0].Reason == ConditionNotMet:
		return errStepBelowMinimum
	case drops[0].Reason == Alternative:
		return errStepNeverChosen
	case drops[0].Reason == Excluded:
		return errStepExcluded
	case drops[0].Reason == PaymentDeadline:
		return errStepAfterDeadline
	case drops[0].Reason != TooOld:
		return errStepNotConnected
	case !byLimit:
		return errStepAfterExpiry
	case len(drops) == len(journeys):
		return held.always
	default:
		return held.sometimes
	}
}

// alwaysWaitsForGap reports whether a step, counted from 1, is written closer to the one before than min_gap allows.
func alwaysWaitsForGap(d *Document, journey Journey, step int) bool {
	i := slices.IndexFunc(journey.Messages, func(m JourneyMessage) bool { return m.Step == step })
	return i > 0 && journey.Messages[i].DueAt.Before(d.MinGap.after(journey.Messages[i-1].DueAt))
}

// whyNoCoupon returns the problem of a step, counted from 1, whose message goes without its coupon.
func whyNoCoupon(step Step, connected []shop.Channel, journeys []Journey, number int) *shop.Problem {
	shownOn := func(channel shop.Channel) bool {
		_, worded := step.MessageOn(channel).Couponed()
		return worded
	}
	lacks := func(why NoCoupon) bool {
		return slices.ContainsFunc(journeys, func(journey Journey) bool {
			return slices.ContainsFunc(journey.Messages, func(m JourneyMessage) bool { return m.Step == number && m.NoCoupon == why })
		})
	}
	switch {
	case step.Coupon.IsZero():
		return nil
	case !slices.ContainsFunc(connected, shownOn):
		return errCouponNotShown
	case lacks(NoCouponWording):
		return errCouponNotOnFirstChannel
	case lacks(WithinCouponPeriod):
		return errCouponAfterAnother
	default:
		return nil
	}
}
