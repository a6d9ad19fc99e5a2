package policy

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bojanz/currency"

	"github.com/awda/awda/shop"
)

// The limits of a document. Lengths are in characters.
const (
	maxSteps        = 10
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
		p.add("consent", "must be %q or %q", Explicit, Attested)
	}
	if d.FrequencyCap.Messages < 1 {
		p.add("frequency_cap.messages", "must be at least 1")
	}
	if d.SequenceCap.Sequences < 1 {
		p.add("sequence_cap.sequences", "must be at least 1")
	}
	if d.DailyCap < 0 || d.DailyCap > maxDailyCap {
		p.add("daily_cap", "must be from 1 to %d messages, or 0 for no cap", maxDailyCap)
	}
	p.checkQuietHours("quiet_hours", d.QuietHours, d.channels())
	if d.HoldoutPercent < 0 || d.HoldoutPercent > 100 {
		p.add("holdout_percent", "must be from 0 to 100")
	}
	p.checkExclusions("exclude", d.Exclude)
	p.checkFlood("flood", d.Flood)
	p.checkCouponPeriod("coupon_period", d)
	p.checkUTM("utm", d.UTM)
	p.checkSteps("steps", d.Steps)
	p.checkVariants("variants", d.Variants)
}

func (p *problems) checkAmounts(at path, amounts map[string]string) {
	for _, code := range slices.Sorted(maps.Keys(amounts)) {
		amount := amounts[code]
		if code == "" || !currency.IsValid(code) {
			p.add(at.field(code), "is not a currency code such as SAR")
		} else if _, err := shop.NewMoney(amount, code); err != nil || strings.HasPrefix(amount, "-") {
			p.add(at.field(code), `must be a decimal amount from zero up, such as "50.00"`)
		}
	}
}

func (p *problems) checkExclusions(at path, exclude Exclusions) {
	for i, id := range exclude.Products {
		p.checkID(at.field("products").index(i), string(id))
	}
	for i, id := range exclude.Customers {
		p.checkID(at.field("customers").index(i), string(id))
	}
	for i, domain := range exclude.EmailDomains {
		if utf8.RuneCountInString(domain) > maxDomainLength || !domainPattern.MatchString(domain) {
			p.add(at.field("email_domains").index(i), `must be a domain such as "example.com"`)
		}
	}
}

func (p *problems) checkID(at path, id string) {
	if !idPattern.MatchString(id) {
		p.add(at, "must be an id of 1 to 64 ASCII characters, without spaces")
	}
}

func (p *problems) checkFlood(at path, flood FloodLimit) {
	if flood.Carts == 0 {
		return
	}
	if flood.Carts < 2 || flood.Carts > maxFloodCarts {
		p.add(at.field("carts"), "must be from 2 to %d, or 0 to switch the check off", maxFloodCarts)
	}
	if flood.Within == 0 || flood.Within > maxFloodWindow {
		p.add(at.field("within"), "must be more than 0s and at most %s", maxFloodWindow)
	}
	if flood.TimesUsual < 1 || flood.TimesUsual > maxFloodFactor {
		p.add(at.field("times_usual"), "must be from 1 to %d", maxFloodFactor)
	}
}

func (p *problems) checkUTM(at path, utm UTM) {
	if utm != (UTM{}) && utm.Source == "" {
		p.add(at.field("source"), "is required with the other tags")
	}
	check := func(field, tag string) {
		if utf8.RuneCountInString(tag) > maxTagLength || !tagPattern.MatchString(tag) {
			p.add(at.field(field), "must be at most %d letters, digits, spaces, dots, hyphens and underscores", maxTagLength)
		}
	}
	check("source", utm.Source)
	check("medium", utm.Medium)
	check("campaign", utm.Campaign)
}

func (p *problems) checkSteps(at path, steps []Step) {
	if !p.checkCount(at, len(steps), 1, maxSteps) {
		return
	}
	for i, step := range steps {
		if i > 0 && step.After <= steps[i-1].After && p.read(at.index(i-1).field("after")) {
			p.add(at.index(i).field("after"), "must be longer than the previous step's %s", steps[i-1].After)
		}
		p.checkCondition(at.index(i).field("when"), step.When)
		p.checkMessages(at.index(i).field("messages"), step.Messages)
		p.checkOffer(at.index(i), step)
	}
}

func (p *problems) checkCondition(at path, when Condition) {
	p.checkAmounts(at.field("min_value"), when.MinValue)
	p.checkAmounts(at.field("max_value"), when.MaxValue)
	for _, code := range slices.Sorted(maps.Keys(when.MaxValue)) {
		if amountIn(when.MaxValue, code).Less(amountIn(when.MinValue, code)) {
			p.add(at.field("max_value").field(code), "must not be less than min_value")
		}
	}
	if when.Customers != "" && when.Customers != FirstTime && when.Customers != Returning {
		p.add(at.field("customers"), "must be %q or %q, or omitted for everyone", FirstTime, Returning)
	}
}

// checkCount reports whether a list is of a length worth looking into.
func (p *problems) checkCount(at path, count, least, most int) bool {
	if count < least || count > most {
		p.add(at, "must have %d to %d entries", least, most)
		return false
	}
	return true
}
