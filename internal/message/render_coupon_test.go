package message

import (
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func TestCouponStatesItsTerms(t *testing.T) {
	some := shop.CouponScope{Categories: []shop.CategoryID{"1"}}
	for _, test := range []struct {
		terms          shop.CouponTerms
		currency, want string
	}{
		{shop.CouponTerms{MinSpend: "300", ExcludeSaleItems: true}, "SAR", "On orders of SAR 300.00 or more. Excludes sale items"},
		{shop.CouponTerms{MinSpend: "300"}, "", "A minimum spend applies"},
		{shop.CouponTerms{Include: some}, "SAR", "Selected products only"},
		{shop.CouponTerms{Exclude: some, OncePerCustomer: true}, "SAR", "Some products are excluded. Once per customer"},
		{shop.CouponTerms{Include: shop.CouponScope{Groups: []shop.GroupID{"1"}}}, "SAR", "Other conditions apply"},
	} {
		d := offerDraft()
		d.Coupon.Terms, d.Store.Currency = test.terms, test.currency
		d.Cart.Total.Currency = "AED" // the minimum is in the store's currency, whatever the cart's
		for _, d.Wording.Layout = range layouts {
			email := Render(d)
			if box := "AW7K2M " + strings.ReplaceAll(test.want, ". ", " ") + " Single use"; !strings.Contains(reading(email.HTML), box) {
				t.Errorf("%s lacks %q: %s", d.Wording.Layout, box, reading(email.HTML))
			}
			if !strings.Contains(email.Text, "Regards\n\n"+test.want+"\n\nEnough?") {
				t.Errorf("the plain part lacks %q: %s", test.want, email.Text)
			}
		}
		d.Wording = policy.Message{Channel: shop.SMS, WithCoupon: policy.CouponWording{Text: policy.Localized{English: "{{coupon_terms}}"}}}
		assert.Equal(t, "the placeholder", Render(d).Text, test.want)
		assert.Equal(t, "its alphabet", Segments(Render(d).Text).Encoding, GSM7)
	}
}

func TestOwnCodeIsNotCalledSingleUse(t *testing.T) {
	d := offerDraft()
	d.Coupon.Own = true
	assert.Equal(t, "with an end", newRendering(d).voucher().SmallPrint, []string{"Valid until 4 June"})
	d.Coupon.ExpiresAt = time.Time{}
	r := newRendering(d)
	assert.Equal(t, "without one", len(r.voucher().SmallPrint), 0)
	assert.Equal(t, "placeholders", r.values.Fill("until {{coupon_expiry}}. {{coupon_terms}}"), "until further notice. No minimum spend")
}
