package policy

import (
	"regexp"
	"strings"

	"github.com/awda/awda/shop"
)

var discountPattern = regexp.MustCompile(`^[0-9]{1,9}(\.[0-9]{1,3})?$`)

// checkCouponPeriod matters most to a version stored without the field: it is
// served with "0s", and a coupon added to that copy would have no limit.
func (p *problems) checkCouponPeriod(at path, d *Document) {
	if d.CouponPeriod == 0 && d.OffersCoupons() {
		p.add(at, `must be more than 0s, such as "720h", when a step has a coupon`)
	}
}

// checkOffer checks a step's coupon, and that it and its wording come together.
func (p *problems) checkOffer(at path, step Step) {
	coupon, messages := at.field("coupon"), at.field("messages")
	worded := false
	for i, message := range step.Messages {
		if _, ok := message.Couponed(); ok {
			worded = true
			if step.Coupon.IsZero() {
				p.add(messages.index(i).field("with_coupon"), "needs the step to have a coupon")
			}
		}
	}
	if step.Coupon.IsZero() {
		return
	}
	p.checkCoupon(coupon, step.Coupon)
	if !worded && p.read(messages) {
		p.add(coupon, "needs a message that has with_coupon")
	}
}

func (p *problems) checkCoupon(at path, c Coupon) {
	if c.ValidFor < minCouponLife || c.ValidFor > maxCouponLife {
		p.add(at.field("valid_for"), "must be from %s to %s", minCouponLife, maxCouponLife)
	}
	switch c.Kind {
	case shop.Percentage:
		if c.Percent < 1 || c.Percent > 100 {
			p.add(at.field("percent"), "must be from 1 to 100")
		}
		p.checkDiscountAmount(at.field("max_amount"), c.MaxAmount)
	case shop.FixedAmount:
		p.checkDiscountAmount(at.field("amount"), c.Amount)
	case shop.FreeShipping:
	default:
		p.add(at.field("kind"), "must be %q, %q or %q", shop.Percentage, shop.FixedAmount, shop.FreeShipping)
		return
	}
	refuse := func(field string, foreign bool) {
		if foreign {
			p.add(at.field(field), "does not apply to a %s coupon", c.Kind)
		}
	}
	refuse("percent", c.Kind != shop.Percentage && c.Percent != 0)
	refuse("max_amount", c.Kind != shop.Percentage && c.MaxAmount != "")
	refuse("amount", c.Kind != shop.FixedAmount && c.Amount != "")
}

func (p *problems) checkDiscountAmount(at path, amount string) {
	switch {
	case amount == "":
		p.add(at, "is required for this kind of coupon")
	case !discountPattern.MatchString(amount) || !strings.ContainsAny(amount, "123456789"):
		p.add(at, `must be an amount above zero with up to 9 digits and 3 decimals, such as "25.00"`)
	}
}

// checkNamesNoCoupon keeps plain wording fit to send when no coupon was issued.
func (p *problems) checkNamesNoCoupon(at path, m Message) {
	for _, passage := range m.passages(at) {
		for _, placeholder := range []string{couponCode, couponExpiry} {
			if strings.Contains(passage.text, placeholder) {
				p.add(passage.at, "has %s, which is allowed only in with_coupon", placeholder)
			}
		}
	}
}

func (p *problems) checkShowsCode(at path, m Message) {
	for _, lacking := range m.lacking(at, couponCode) {
		p.add(lacking, "must show %s", couponCode)
	}
}
