package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/awda/awda/shop"
)

var (
	discountPattern = regexp.MustCompile(`^[0-9]{1,9}(\.[0-9]{1,3})?$`)
	codePattern     = regexp.MustCompile(`^[\p{L}\p{N}_-]{1,40}$`)

	errNotACode = shop.NewProblem("not_a_code", "must be a coupon's code: up to 40 letters, digits, hyphens and underscores")
	errMinSpend = shop.NewProblem("min_spend", `must be an amount with up to 9 digits and 3 decimals, "0" for none, or "step"`)
	errBothWays = shop.NewProblem("included_and_excluded", "is also among what the coupon is limited to")
)

// IsCode reports whether a text can be a merchant's own code.
func IsCode(text string) bool { return codePattern.MatchString(text) }

func isAboveZero(amount string) bool { return strings.ContainsAny(amount, "123456789") }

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
	if c.Kind != shop.OwnCode {
		p.checkCouponTerms(at, c)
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
	case shop.OwnCode:
		p.checkOwnCode(at, c)
	default:
		kinds := fmt.Sprintf("%q, %q, %q or %q", shop.Percentage, shop.FixedAmount, shop.FreeShipping, shop.OwnCode)
		p.add(at.field("kind"), shop.ErrNotAChoice(kinds))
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
	refuse("code", c.Kind != shop.OwnCode && c.Code != "")
}

func (p *problems) checkCouponTerms(at path, c Coupon) {
	if c.ValidFor < minCouponLife || c.ValidFor > maxCouponLife {
		p.add(at.field("valid_for"), errCouponLife(minCouponLife, maxCouponLife))
	}
	if c.MinSpend != StepsMinimum && !discountPattern.MatchString(string(c.MinSpend)) {
		p.add(at.field("min_spend"), errMinSpend)
	}
	exclude := at.field("exclude")
	p.checkSelection(at.field("include"), c.Include)
	p.checkSelection(exclude, c.Exclude)
	checkNotIncluded(p, exclude.field("products"), c.Exclude.Products, c.Include.Products)
	checkNotIncluded(p, exclude.field("categories"), c.Exclude.Categories, c.Include.Categories)
	checkNotIncluded(p, exclude.field("groups"), c.Exclude.Groups, c.Include.Groups)
}

func checkNotIncluded[ID comparable](p *problems, at path, excluded, included []ID) {
	for i, id := range excluded {
		if slices.Contains(included, id) {
			p.add(at.index(i), errBothWays)
		}
	}
}

// checkOwnCode refuses terms for a merchant's own code, since Awda would not apply them.
func (p *problems) checkOwnCode(at path, c Coupon) {
	switch {
	case c.Code == "":
		p.add(at.field("code"), errRequiredForCoupon)
	case !IsCode(c.Code):
		p.add(at.field("code"), errNotACode)
	}
	for _, term := range []string{"valid_for", "min_spend", "exclude_sale_items", "include", "exclude"} {
		if p.stated[at.field(term)] {
			p.add(at.field(term), errNotForCoupon(c.Kind))
		}
	}
}

func (p *problems) checkDiscountAmount(at path, amount string) {
	switch {
	case amount == "":
		p.add(at, errRequiredForCoupon)
	case !discountPattern.MatchString(amount) || !isAboveZero(amount):
		p.add(at, errCouponAmount)
	}
}

// checkNamesNoCoupon refuses coupon placeholders in a message's plain wording, which is sent when no coupon was issued.
func (p *problems) checkNamesNoCoupon(at path, m Message) {
	for _, field := range m.textFields(at) {
		for _, placeholder := range []string{couponCode, couponExpiry, couponTerms} {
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
