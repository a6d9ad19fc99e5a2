package policy_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

const (
	freeShipping = `{"kind":"free_shipping"}`
	showsCode    = `{"text":{"en":"{{coupon_code}} {{coupon_expiry}} {{cart_link}} {{unsubscribe_link}}"}}`
)

func withOffer(coupon, message string) string {
	return `{"steps":[{"after":"1h","coupon":` + coupon + `,"messages":[` + message + `]}]}`
}

func couponSMS(wording string) string {
	return `{"channel":"sms","text":{"en":"{{cart_link}} {{unsubscribe_link}}"},"with_coupon":` + wording + `}`
}

func withCoupon(coupon string) string { return withOffer(coupon, couponSMS(showsCode)) }

func mustParse(t *testing.T, document string) policy.Document {
	t.Helper()
	d, err := policy.Parse([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestCouponsAreRead(t *testing.T) {
	for _, test := range []struct {
		json     string
		discount shop.Discount
		life     float64
	}{
		{freeShipping, shop.Discount{Kind: shop.FreeShipping}, 72},
		{`{"kind":"fixed","amount":"0.250","valid_for":"24h"}`, shop.Discount{Kind: shop.FixedAmount, Amount: "0.250"}, 24},
		{
			`{"kind":"percentage","percent":100,"max_amount":"50","valid_for":"2160h"}`,
			shop.Discount{Kind: shop.Percentage, Percent: 100, Amount: "50"},
			2160,
		},
	} {
		d := mustParse(t, withCoupon(test.json))
		if got := d.Steps[0].Coupon; got.Discount() != test.discount || got.ValidFor != hours(test.life) {
			t.Errorf("%s was read as %+v", test.json, got)
		}
		checkRoundTrip(t, d)
	}
}

func TestCouponsAreRefused(t *testing.T) {
	expand := strings.NewReplacer("$", "steps[0].coupon", "~", "steps[0].messages[0]")
	for _, test := range []struct{ name, json, fields string }{
		{"no kind", withCoupon(`{}`), "$.kind"},
		{"unknown kind", withCoupon(`{"kind":"gift"}`), "$.kind"},
		{"bare percentage", withCoupon(`{"kind":"percentage"}`), "$.percent $.max_amount"},
		{"over the whole", withCoupon(`{"kind":"percentage","percent":101,"max_amount":"5","amount":"5"}`), "$.percent $.amount"},
		{"bare fixed", withCoupon(`{"kind":"fixed"}`), "$.amount"},
		{"nothing off", withCoupon(`{"kind":"fixed","amount":"0.00"}`), "$.amount"},
		{"negative", withCoupon(`{"kind":"fixed","amount":"-5"}`), "$.amount"},
		{
			"the others' fields", withCoupon(`{"kind":"free_shipping","percent":5,"max_amount":"5","amount":"5"}`),
			"$.percent $.max_amount $.amount",
		},
		{"too brief", withCoupon(`{"kind":"free_shipping","valid_for":"23h59m"}`), "$.valid_for"},
		{"too lasting", withCoupon(`{"kind":"free_shipping","valid_for":"2161h"}`), "$.valid_for"},
		{"a minimum that is no amount", withCoupon(`{"kind":"free_shipping","min_spend":"-1"}`), "$.min_spend"},
		{"a blank minimum", withCoupon(`{"kind":"free_shipping","min_spend":""}`), "$.min_spend"},
		{"a category that is no id", withCoupon(`{"kind":"free_shipping","include":{"categories":["a b"]}}`), "$.include.categories[0]"},
		{
			"included and excluded", withCoupon(`{"kind":"free_shipping","include":{"categories":["1"]},"exclude":{"categories":["2","1"]}}`),
			"$.exclude.categories[1]",
		},
		{"a code for Awda's coupon", withCoupon(`{"kind":"free_shipping","code":"EID"}`), "$.code"},
		{"no code of one's own", withCoupon(`{"kind":"own_code"}`), "$.code"},
		{"a link for a code", withCoupon(`{"kind":"own_code","code":"dar.example"}`), "$.code"},
		{
			"terms for one's own code", withCoupon(`{"kind":"own_code","code":"عيد20","valid_for":"72h","exclude_sale_items":true,"percent":5}`),
			"$.valid_for $.exclude_sale_items $.percent",
		},
		{"no period", `{"coupon_period":"0s",` + withCoupon(freeShipping)[1:], "coupon_period"},

		{"no wording", withOffer(freeShipping, smsJSON), "$"},
		{"empty wording", withOffer(freeShipping, couponSMS(`{}`)), "$"},
		{"wording alone", withMessages(couponSMS(showsCode)), "~.with_coupon"},
		{"no code", withOffer(freeShipping, couponSMS(`{"text":{"en":"{{unsubscribe_link}}"}}`)), "~.with_coupon.text.en"},
		{"no way to opt out", withOffer(freeShipping, couponSMS(`{"text":{"en":"{{coupon_code}}"}}`)), "~.with_coupon.text.en"},
		{
			"unknown placeholder", withOffer(freeShipping, couponSMS(`{"text":{"en":"{{coupon_code}} {{percent}} {{unsubscribe_link}}"}}`)),
			"~.with_coupon.text.en",
		},
		{"a coupon in the plain wording", withOffer(freeShipping,
			`{"channel":"email","subject":{"en":"{{coupon_expiry}}"},"text":{"en":"{{coupon_code}}"},
			"with_coupon":{"subject":{"en":"x"},"text":{"en":"{{coupon_code}}"}}}`), "~.subject.en ~.text.en"},
		{"the code in the subject only", withOffer(freeShipping,
			`{"channel":"email","subject":{"en":"x"},"text":{"en":"x"},
			"with_coupon":{"subject":{"en":"{{coupon_code}}"},"text":{"en":"x"}}}`), "~.with_coupon.text.en"},
		{"a template without the code", withOffer(freeShipping,
			`{"channel":"whatsapp","template":{"ar":"a"},"with_coupon":{"template":{"ar":"b"}}}`), "~.with_coupon.parameters"},
		{"the code without a template", withOffer(freeShipping,
			`{"channel":"whatsapp","template":{"ar":"a"},"with_coupon":{"parameters":["{{coupon_code}}"]}}`), "~.with_coupon.template"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if diff := cmp.Diff(strings.Fields(expand.Replace(test.fields)), badFields(t, test.json)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestCouponedReplacesAllButTheButton(t *testing.T) {
	m := policy.Message{Channel: shop.WhatsApp, Template: policy.Localized{Arabic: "cart_reminder"}, LinkButton: true}
	if got, ok := m.Couponed(); ok || !cmp.Equal(got, m) {
		t.Errorf("without coupon wording: %+v, %t", got, ok)
	}
	m.WithCoupon = policy.CouponWording{Template: policy.Localized{English: "offer"}, Parameters: []string{"{{coupon_code}}"}}
	want := policy.Message{Channel: shop.WhatsApp, Template: m.WithCoupon.Template, Parameters: m.WithCoupon.Parameters, LinkButton: true}
	if got, ok := m.Couponed(); !ok || !cmp.Equal(got, want) {
		t.Errorf("got %+v, %t; want %+v", got, ok, want)
	}
}
