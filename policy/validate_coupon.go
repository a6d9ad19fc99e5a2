package policy

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/awda/awda/shop"
)

var discountPattern = regexp.MustCompile(`^[0-9]{1,9}(\.[0-9]{1,3})?$`)

// checkCouponPeriod requires a period if any step offers a coupon. A version that was stored before the field existed
// is served with "0s", and a merchant who added a coupon to that copy would otherwise have no limit.
func (p *problems) checkCouponPeriod(at path, d *Document) {
	if d.CouponPeriod == 0 && d.OffersCoupons() {
		p.add(at, errCouponPeriod)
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
				p.add(messages.index(i).field("with_coupon"), errNeedsCoupon)
			}
		}
	}
	if step.Coupon.IsZero() {
		return
	}
	p.checkCoupon(coupon, step.Coupon)
	if !worded && p.readable(messages) {
		p.add(coupon, errNeedsCouponWording)
	}
}

func (p *problems) checkCoupon(at path, c Coupon) {
	if c.ValidFor < minCouponLife || c.ValidFor > maxCouponLife {
		p.add(at.field("valid_for"), errCouponLife(minCouponLife, maxCouponLife))
	}
	switch c.Kind {
	case shop.Percentage:
		if c.Percent < 1 || c.Percent > 100 {
			p.add(at.field("percent"), shop.ErrOutOfRange(1, 100))
		}
		p.checkDiscountAmount(at.field("max_amount"), c.MaxAmount)
	case shop.FixedAmount:
		p.checkDiscountAmount(at.field("amount"), c.Amount)
	case shop.FreeShipping:
	default:
		p.add(at.field("kind"), shop.ErrNotAChoice(fmt.Sprintf("%q, %q or %q", shop.Percentage, shop.FixedAmount, shop.FreeShipping)))
		return
	}
	refuse := func(field string, foreign bool) {
		if foreign {
			p.add(at.field(field), errNotForCoupon(c.Kind))
		}
	}
	refuse("percent", c.Kind != shop.Percentage && c.Percent != 0)
	refuse("max_amount", c.Kind != shop.Percentage && c.MaxAmount != "")
	refuse("amount", c.Kind != shop.FixedAmount && c.Amount != "")
}

func (p *problems) checkDiscountAmount(at path, amount string) {
	switch {
	case amount == "":
		p.add(at, errRequiredForCoupon)
	case !discountPattern.MatchString(amount) || !strings.ContainsAny(amount, "123456789"):
		p.add(at, errCouponAmount)
	}
}

// checkNamesNoCoupon refuses coupon placeholders in a message's plain wording, which is sent when no coupon was issued.
func (p *problems) checkNamesNoCoupon(at path, m Message) {
	for _, field := range m.textFields(at) {
		for _, placeholder := range []string{couponCode, couponExpiry} {
			if strings.Contains(field.text, placeholder) {
				p.add(field.at, errCouponPlaceholder(placeholder))
			}
		}
	}
}

func (p *problems) checkShowsCode(at path, m Message) {
	for _, lacking := range m.fieldsWithout(at, couponCode) {
		p.add(lacking, errNoCouponCode(couponCode))
	}
}
