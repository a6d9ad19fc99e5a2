package console

import (
	"encoding/json"
	"net/url"
	"testing"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func TestEditorKeepsACouponsTermsAndGivesANewOneTheDefaults(t *testing.T) {
	const stored = `{"kind": "free_shipping", "valid_for": "72h"}` // from before coupons had terms
	const parsed = `{"kind": "free_shipping", "valid_for": "72h", "min_spend": "step", "exclude_sale_items": true}`
	defaults := policy.Offer{
		Discount: shop.Discount{Kind: shop.FreeShipping}, ValidFor: policy.DefaultCoupon().ValidFor,
		Terms: shop.CouponTerms{MinSpend: "300", ExcludeSaleItems: true},
	}
	unlimited, own := defaults, policy.Offer{Discount: shop.Discount{Kind: shop.OwnCode}, OwnCode: "عيد٢٠"}
	unlimited.Terms = shop.CouponTerms{}
	for _, test := range []struct {
		name, opened string
		chosen       shop.DiscountKind
		want         policy.Offer
	}{
		{"stored", stored, shop.FreeShipping, unlimited},
		{"with the defaults", parsed, shop.FreeShipping, defaults},
		{"new", `{}`, shop.FreeShipping, defaults},
		{"in place of an own code", `{"kind": "own_code", "code": "EID"}`, shop.FreeShipping, defaults},
		{"an own code in its place", stored, shop.OwnCode, own},
	} {
		d := policy.Default()
		step := &d.Steps[0]
		step.When.MinValue, step.Messages[1].WithCoupon.Text.English = map[string]string{"SAR": "300"}, "{{coupon_code}} {{unsubscribe_link}}"
		assert.NoError(t, json.Unmarshal([]byte(test.opened), &step.Coupon))
		f := policyForm{url.Values{}}
		f.fill(d)
		f.prefillCoupon("steps[0]")
		f.Set("steps[0].coupon.kind", string(test.chosen))
		f.Set("steps[0].coupon.code", own.OwnCode)

		saved, err := f.document()
		assert.NoError(t, err)
		assert.Equal(t, test.name, saved.Steps[0].Offer("SAR"), test.want)
		step.Coupon, step.When.MinValue = f.typedCoupon("steps[0]")
		assert.Equal(t, test.name+", in the preview", step.Offer("SAR"), test.want)
	}
}
