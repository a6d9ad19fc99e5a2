package console

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/message/preview"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// journey is a preview.Journey in words. The page works out no time or reason of its own.
type journey struct {
	LeftAt, ExpiresAt string
	Steps             []journeyStep
	AssumesChannels   bool
}

// journeyStep is a message, or a step that is not sent.
type journeyStep struct {
	Number  int
	Channel shop.Channel // empty if it is not sent
	At      string
	DueAt   string // only if a rule delayed it
	Offer   string
	Notes   []journeyNote
}

// journeyNote names a rule that delayed a step, dropped it or withheld its coupon.
type journeyNote struct {
	Text  string
	Field string // where that rule is changed, if anywhere
}

// planJourney asks for the journey of the made-up cart that the picker describes.
func (e *editor) planJourney() {
	v := e.visit
	cart, err := e.madeUpCart()
	if err == nil && e.Mistakes == nil {
		var planned preview.Journey
		if planned, err = preview.JourneyOf(v.store, &e.document, cart); err == nil {
			e.Journey = e.describeJourney(cart, planned)
		}
	}
	problems, _ := errors.AsType[shop.FieldErrors](err)
	for _, problem := range problems {
		v.problems.Add("journey."+problem.Field, problem.Problem)
	}
}

func (e editor) madeUpCart() (preview.MadeUpCart, error) {
	v := e.visit
	// Thursday evening begins the weekend, and runs into quiet hours.
	today := v.Now().In(v.zone())
	v.prefill("journey.left_at", today.AddDate(0, 0, int(time.Thursday-today.Weekday()+7)%7).Format(time.DateOnly))
	v.prefill("journey.time", "21:00")
	v.prefill("journey.total", "249")

	day, err := time.Parse(time.DateOnly, e.value("journey.left_at"))
	if err != nil {
		return preview.MadeUpCart{}, shop.Refuse("left_at", errNoDayChosen)
	}
	var clock policy.TimeOfDay
	if err := clock.UnmarshalText([]byte(e.value("journey.time"))); err != nil {
		return preview.MadeUpCart{}, shop.Refuse("time", shop.AsProblem(err))
	}
	cart := preview.MadeUpCart{
		LeftAt:   time.Date(day.Year(), day.Month(), day.Day(), 0, int(clock), 0, 0, v.zone()),
		Total:    e.value("journey.total"),
		Customer: policy.Audience(e.Get("journey.customer")),
		Channels: sliceutil.Map(e.Values["journey.channels"], func(name string) shop.Channel { return shop.Channel(name) }),
		Timezone: shop.ZoneName(e.Get("journey.timezone")),
	}
	cart.Variant, cart.Kind = e.VariantOf(e.journeyList()), e.JourneyKind()
	cart.Traits, err = e.madeUpTraits()
	return cart, err
}

// journeyList names the list of steps that the made-up cart gets.
func (e editor) journeyList() string {
	if e.Get("journey.variant") == unpaidList && len(e.UnpaidSteps()) > 0 {
		return unpaidList
	}
	if variant := e.Get("journey.variant"); slices.Contains(e.rows("variants"), variant) {
		return variant + ".steps"
	}
	return "steps"
}

// JourneyKind says whether the journey is a cart's or an unpaid order's.
func (e editor) JourneyKind() shop.Kind { return kindOfField(e.journeyList()) }

func (e editor) describeJourney(cart preview.MadeUpCart, planned preview.Journey) *journey {
	v, steps := e.visit, e.document.For(cart.Kind).WithVariant(cart.Variant).Steps
	v.about = cart.Kind
	defer func() { v.about = "" }()
	j := &journey{LeftAt: v.formatMoment(cart.LeftAt), ExpiresAt: v.formatMoment(planned.ExpiresAt), AssumesChannels: planned.AssumesChannels}
	for _, m := range planned.Messages {
		step := journeyStep{Number: m.Step, Channel: m.Channel, At: v.formatMoment(m.At)}
		for _, delay := range m.Delays {
			step.DueAt = v.formatMoment(m.DueAt)
			step.Notes = append(step.Notes, journeyNote{v.describeDelay(delay), e.fieldOfRule(delay.Rule, m.Step)})
		}
		switch {
		case m.Coupon:
			step.Offer = v.describeCoupon(steps[m.Step-1])
		case m.NoCoupon == policy.WithinCouponPeriod:
			step.Notes = append(step.Notes, journeyNote{v.term("journey.no_coupon", m.NoCoupon), "coupon_period"})
		case m.NoCoupon != "":
			step.Notes = append(step.Notes, journeyNote{Text: v.term("journey.no_coupon", m.NoCoupon)})
		}
		j.Steps = append(j.Steps, step)
	}
	for _, dropped := range planned.Dropped {
		otherBranch := func(m policy.JourneyMessage) bool { return steps[m.Step-1].After == steps[dropped.Step-1].After }
		if slices.ContainsFunc(planned.Messages, otherBranch) { // the journey follows the branch that the cart takes
			continue
		}
		note := journeyNote{v.describeDrop(dropped), e.fieldOfRule(cmp.Or(dropped.HeldBy, dropped.Reason), dropped.Step)}
		j.Steps = append(j.Steps, journeyStep{Number: dropped.Step, Notes: []journeyNote{note}})
	}
	slices.SortFunc(j.Steps, func(a, b journeyStep) int { return a.Number - b.Number })
	return j
}

func (v *visit) describeDelay(delay policy.Delay) string {
	return v.t("journey.held", "Rule", v.term("journey.rule", delay.Rule), "Time", v.formatMoment(delay.Until))
}

func (v *visit) describeDrop(dropped policy.PassedStep) string {
	switch {
	case dropped.HeldBy != "":
		return v.t("journey.held_too_long", "Rule", v.term("journey.rule", dropped.HeldBy))
	case v.locale().has("journey.dropped." + string(dropped.Reason)):
		return v.term("journey.dropped", dropped.Reason)
	case v.locale().has("passed." + string(dropped.Reason)):
		return v.term("passed", dropped.Reason)
	default:
		return v.term("because", dropped.Reason)
	}
}

// fieldOfRule returns the field that sets a rule for a step of the journey, or "".
func (e editor) fieldOfRule(rule policy.Reason, step int) string {
	return map[policy.Reason]string{
		policy.Settle: "settle", policy.MinCartAge: "min_cart_age", policy.TooOld: "max_cart_age", policy.MinGap: "min_gap",
		policy.FrequencyCap: "frequency_cap.messages", policy.SequenceCap: "sequence_cap.sequences",
		policy.QuietHours: "quiet_hours", policy.ShopperQuietHours: "quiet_hours",
		policy.BelowMinValue:   "min_cart_value." + e.Currency(),
		policy.ConditionNotMet: indexed(e.journeyList(), step-1) + ".when.customers", policy.Excluded: "exclude.products",
	}[rule]
}

// formatMoment writes a time with its weekday, in the store's time zone.
func (v *visit) formatMoment(t time.Time) string {
	return v.term("weekday", weekdays[t.In(v.zone()).Weekday()]) + " " + v.formatTime(t)
}
