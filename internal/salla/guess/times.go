package guess

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// hours is by how much a stated time lies after the true one.
type hours int

func (h hours) String() string { return fmt.Sprintf("%+d", int(h)) }

const (
	// utcAsRiyadh is the shift of a time in UTC that is labelled as Riyadh's.
	utcAsRiyadh hours = -3
	widestShift hours = 14

	samplesJudged = 10
	// shiftLasts is how long a shift must hold before it raises an alert. The delay of a backlog at Salla may pass through a
	// whole hour, but it does not stay there.
	shiftLasts = 10 * time.Minute
)

// wholeHours returns a difference as the shift between two zones. It reports false for any other, such as that of a
// delivery which had to be repeated.
func wholeHours(difference time.Duration) (hours, bool) {
	rounded := difference.Round(time.Hour)
	shift := hours(rounded / time.Hour)
	return shift, (difference-rounded).Abs() <= clockSlack && -widestShift <= shift && shift <= widestShift
}

// sample compares one stated time with the arrival of its event, which Awda's own clock has timed.
type sample struct {
	at    time.Time
	shift hours
	whole bool // false if the two differ by no whole number of hours, and then the shift means nothing
}

func newSample(stated, arrival time.Time) sample {
	shift, whole := wholeHours(stated.Sub(arrival))
	return sample{arrival, shift, whole}
}

type samples []sample // oldest first

// judge says whether the newest samples have one of the expected shifts. One odd sample among sound ones is taken for
// a late delivery. It also returns the unexpected shift, and whether that has lasted long enough for an alert.
func (s samples) judge(noun string, expected ...hours) (_ judgement, shift hours, lasting bool) {
	if len(s) == 0 {
		return notSeen("No %s has come whose time can be compared with its arrival.", noun), 0, false
	}
	newest := s[max(0, len(s)-samplesJudged):]
	var sound, odd, unclear int
	for _, one := range newest {
		switch {
		case !one.whole:
			unclear++
		case slices.Contains(expected, one.shift):
			sound++
		default:
			odd, shift = odd+1, one.shift
		}
	}
	switch {
	case odd > unclear && (odd > 1 || odd >= sound):
		const differed = "Of the latest %ss, %d of %d differed from this machine's clock, the last by %s h."
		return contradicted(differed, noun, odd, len(newest), shift), shift, s.hasKept(shift)
	case odd <= 1 && sound > odd && sound >= unclear:
		return confirmed("Of the latest %ss, %d of %d agreed with this machine's clock.", noun, sound, len(newest)), 0, false
	default:
		const late = "Of the latest %ss, %d of %d were off by no whole number of hours. They came late, or this machine's clock is wrong."
		return notSeen(late, noun, unclear, len(newest)), 0, false
	}
}

// hasKept reports whether the newest samples all have one shift, and have had it for long enough to raise an alert.
func (s samples) hasKept(shift hours) bool {
	start := len(s)
	for start > 0 && s[start-1].whole && s[start-1].shift == shift {
		start--
	}
	run := s[start:]
	return len(run) >= casesForAlarm && run[len(run)-1].at.Sub(run[0].at) >= shiftLasts
}

func stampsOf(events []event) (stamps samples) {
	for _, e := range events {
		stamps = append(stamps, newSample(e.Stamp, e.receivedAt))
	}
	return stamps
}

func judgeAppEventTimes(e *evidence) judgement {
	j, _, _ := stampsOf(e.appEvents).judge("app event", 0)
	return j
}

func judgeStoreEventTimes(e *evidence) judgement {
	j, shift, lasting := stampsOf(e.events).judge("event", 0)
	return j.withAlarmIf(lasting, sayEventsShifted(shift))
}

func judgeOrderTimes(e *evidence) judgement {
	var dates samples
	for _, o := range e.orders {
		dates = append(dates, newSample(o.OrderDate, o.receivedAt))
	}
	j, shift, lasting := dates.judge("order", 0, utcAsRiyadh)
	if j.verdict == Confirmed && slices.ContainsFunc(dates, func(s sample) bool { return s.whole && s.shift == utcAsRiyadh }) {
		j.evidence += " That includes dates three hours early, which Awda corrects."
	}
	return j.withAlarmIf(lasting, sayOrdersShifted(shift))
}

// judgeCartTimes goes by a cart's age, since nobody knows how long after its last change a cart's event is sent.
func judgeCartTimes(e *evidence) judgement {
	var (
		times  samples
		recent bool
	)
	for _, c := range e.carts {
		idle := c.receivedAt.Sub(c.cart.UpdatedAt)
		var one sample
		if c.CartAge != nil {
			one = newSample(c.cart.CreatedAt.Add(*c.CartAge), c.receivedAt)
		}
		// Whatever its age says, a cart is not changed after its event has come. The least shift that explains it is taken.
		if idle < -clockSlack && one.shift == 0 {
			one = sample{c.receivedAt, hours((time.Hour - clockSlack - idle) / time.Hour), true}
		}
		if !one.at.IsZero() {
			times = append(times, one)
			recent = recent || one.shift == 0 && idle < time.Duration(-utcAsRiyadh)*time.Hour-clockSlack
		}
	}
	j, shift, lasting := times.judge("cart", 0)
	// Salla may work the age out from the very time that is in doubt, and then the two agree in any zone.
	if j.verdict == Confirmed && !recent {
		return notSeen("Each cart's event came three hours or more after its last change, as it would if UTC were labelled as Riyadh's time.")
	}
	return j.withAlarmIf(lasting, sayCartsShifted(shift))
}

// shiftOfDetails compares a cart's two times as they were read with those of its latest event. It reports false if the cart
// has changed since. A change would hardly come a whole number of hours later, to the second.
func shiftOfDetails(read, told shop.Cart) (_ hours, compared bool) {
	if shift, whole := wholeHours(read.CreatedAt.Sub(told.CreatedAt)); !whole || shift != 0 {
		return shift, whole
	}
	difference := read.UpdatedAt.Sub(told.UpdatedAt)
	shift, whole := wholeHours(difference)
	return shift, whole && (shift <= 0 || difference%time.Hour == 0)
}

func judgeAPITimes(e *evidence) judgement {
	var sameCart, sameOrder bool
	if told := sliceutil.WithoutFunc(e.carts, func(c cartEvent) bool { return c.cart.ID != e.cart.value.ID }); len(told) > 0 {
		shift, compared := shiftOfDetails(e.cart.value, told[len(told)-1].cart)
		if sameCart = compared; compared && shift != 0 {
			return contradicted("A cart's details differ from its event by %s h.", shift)
		}
	}
	for _, row := range e.listed.value {
		if i := slices.IndexFunc(e.orders, func(o orderEvent) bool { return o.order.ID == row.ID }); i >= 0 {
			shift, ok := wholeHours(row.PlacedAt.Sub(e.orders[i].order.PlacedAt))
			if sameOrder = sameOrder || ok; ok && shift != 0 && shift != utcAsRiyadh {
				return contradicted("An order's date in the list differs from its event by %s h.", shift)
			}
		}
	}
	switch err := cmp.Or(e.cart.err, e.listed.err); {
	case sameCart && sameOrder:
		return confirmed("A cart's details and the list of orders agreed with their events.")
	case err != nil && !errors.Is(err, shop.ErrNotFound):
		return unread(err)
	case sameCart:
		return notSeen("A cart agreed with its event, but no listed order has one.")
	default:
		return notSeen("The API has no cart whose event could be compared with it.")
	}
}
