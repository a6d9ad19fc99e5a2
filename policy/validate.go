package policy

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bojanz/currency"

	"github.com/awda/awda/shop"
)

// MaxSteps bounds a sequence, with each alternative counted as a step.
const MaxSteps = 20

// The limits of a document. Lengths are in characters.
const (
	maxQuietWindows = 20
	maxParameters   = 10

	maxSMSLength       = 1000
	maxEmailLength     = 10000
	maxSubjectLength   = 200
	maxParameterLength = 200
	maxDomainLength    = 253
	maxTagLength       = 100

	maxDailyCap    = 10_000_000
	maxFloodCarts  = 1_000_000
	maxFloodFactor = 1000
	maxFloodWindow = Duration(24 * time.Hour)
)

var (
	idPattern     = regexp.MustCompile(`^[!-~]{1,64}$`)
	tagPattern    = regexp.MustCompile(`^[\p{L}\p{M}\p{N} ._-]*$`)
	domainPattern = regexp.MustCompile(`^[\p{L}\p{N}-]+(\.[\p{L}\p{N}-]+)+$`)
)

func (p *problems) checkDocument(d *Document) {
	p.checkAmounts("min_cart_value", d.MinCartValue)
	if d.Consent != Explicit && d.Consent != Attested {
		p.add("consent", shop.ErrNotAChoice(fmt.Sprintf("%q or %q", Explicit, Attested)))
	}
	if d.FrequencyCap.Messages < 1 {
		p.add("frequency_cap.messages", errTooSmall(1))
	}
	if d.SequenceCap.Sequences < 1 {
		p.add("sequence_cap.sequences", errTooSmall(1))
	}
	if d.DailyCap < 0 || d.DailyCap > maxDailyCap {
		p.add("daily_cap", errDailyCapRange(maxDailyCap))
	}
	p.checkQuietHours("quiet_hours", d.QuietHours, d.channels())
	if d.HoldoutPercent < 0 || d.HoldoutPercent > 100 {
		p.add("holdout_percent", shop.ErrOutOfRange(0, 100))
	}
	p.checkExclusions("exclude", d.Exclude)
	p.checkFlood("flood", d.Flood)
	p.checkCouponPeriod("coupon_period", d)
	p.checkUTM("utm", d.UTM)
	p.checkReplyTo("reply_to", d.ReplyTo)
	p.checkSteps("steps", d.Steps, shop.AbandonedCart)
	p.checkVariants("variants", d.Variants)
	p.checkUnpaidSteps("unpaid_steps", d.UnpaidSteps)
}

func (p *problems) checkAmounts(at path, amounts map[string]string) {
	for _, code := range slices.Sorted(maps.Keys(amounts)) {
		amount := amounts[code]
		if code == "" || !currency.IsValid(code) {
			p.add(at.field(code), shop.ErrNotACurrency)
		} else if _, err := shop.NewMoney(amount, code); err != nil || strings.HasPrefix(amount, "-") {
			p.add(at.field(code), shop.ErrNotAnAmount)
		}
	}
}

func (p *problems) checkExclusions(at path, exclude Exclusions) {
	p.checkSelection(at, exclude.Selection)
	checkIDs(p, at.field("customers"), exclude.Customers)
	for i, domain := range exclude.EmailDomains {
		if utf8.RuneCountInString(domain) > maxDomainLength || !domainPattern.MatchString(domain) {
			p.add(at.field("email_domains").index(i), errNotADomain)
		}
	}
}

func (p *problems) checkFlood(at path, flood FloodLimit) {
	if flood.Carts == 0 {
		return
	}
	if flood.Carts < 2 || flood.Carts > maxFloodCarts {
		p.add(at.field("carts"), errFloodCartsRange(maxFloodCarts))
	}
	if flood.Within == 0 || flood.Within > maxFloodWindow {
		p.add(at.field("within"), errFloodWindowRange(maxFloodWindow))
	}
	if flood.TimesUsual < 1 || flood.TimesUsual > maxFloodFactor {
		p.add(at.field("times_usual"), shop.ErrOutOfRange(1, maxFloodFactor))
	}
}

func (p *problems) checkUTM(at path, utm UTM) {
	if utm != (UTM{}) && utm.Source == "" {
		p.add(at.field("source"), errRequiredWithTags)
	}
	check := func(field, tag string) {
		if utf8.RuneCountInString(tag) > maxTagLength || !tagPattern.MatchString(tag) {
			p.add(at.field(field), errNotATag(maxTagLength))
		}
	}
	check("source", utm.Source)
	check("medium", utm.Medium)
	check("campaign", utm.Campaign)
}

func (p *problems) checkSteps(at path, steps []Step, kind shop.Kind) {
	if !p.checkCount(at, len(steps), 1, MaxSteps) {
		return
	}
	for i, step := range steps {
		if i > 0 && step.After < steps[i-1].After && p.readable(at.index(i-1).field("after")) {
			p.add(at.index(i).field("after"), errStepOrder(steps[i-1].After))
		}
		p.checkCondition(at.index(i).field("when"), step.When)
		p.checkPlaceInSequence(at, steps, i)
		p.checkKind(at.index(i).field("messages"), step, kind)
		p.checkPrices(at.index(i).field("messages"), step)
		p.checkMessages(at.index(i).field("messages"), step.Messages)
		p.checkOffer(at.index(i), step)
	}
}

// checkCount reports whether a list is of a length worth looking into.
func (p *problems) checkCount(at path, count, least, most int) bool {
	if count < least || count > most {
		p.add(at, errEntryCount(least, most))
		return false
	}
	return true
}
