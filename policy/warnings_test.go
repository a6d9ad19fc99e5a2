package policy_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// warned returns the fields warned of, with "~" for the first message.
func warned(t *testing.T, document string) (fields []string) {
	t.Helper()
	d := mustParse(t, document)
	for _, warning := range d.Warnings(shop.Store{}, activity) {
		fields = append(fields, strings.Replace(warning.Field, "steps[0].messages[0]", "~", 1))
	}
	return fields
}

func TestWarnsOfPromises(t *testing.T) {
	for text, want := range map[string]bool{
		"Your items are RESERVED":        true,
		`We've set\n aside your order`:   true,
		"We’ll hold it until tonight":    true,
		"Your price is locked in":        true,
		"Your reservation ends soon":     true,
		"منتجاتك محجوزة لك":              true,
		"منتجاتك مَحْجُـــوزة":           true,
		"حجزناها لك":                     true,
		"تم الحجز باسمك":                 true,
		"ثبّتنا لك السعر":                true,
		"والسعر مضمون حتى الغد":          true,
		"All rights reserved":            false,
		"What's holding you back?":       false,
		"Preserved lemons, unlocked joy": false,
		"جميع الحقوق محفوظة":             false,
		"سلتك بانتظارك":                  false,
	} {
		if got := warned(t, withText(text+" {{cart_link}} ")); (len(got) > 0) != want {
			t.Errorf("%q: warnings at %q, want any: %t", text, got, want)
		}
	}
}

func TestWarnsOfAnotherDiscountThanTheCoupons(t *testing.T) {
	const tenPercent, fixed = `{"kind":"percentage","percent":10,"max_amount":"50"}`, `{"kind":"fixed","amount":"200.00"}`
	for _, test := range []struct {
		coupon, text string
		warned       bool
	}{
		{tenPercent, "10% off, up to SAR 50", false},
		{tenPercent, "خصم ١٠٪", false},
		{tenPercent, "A gift for 3 days", false},
		{tenPercent, "خصم 20%", true},
		{fixed, "SAR 200 off above SAR 900", false},
		{fixed, "خصم 20 ريال", true},
		{fixed, "200% off", true},
		{freeShipping, "Free shipping above SAR 100", false},
		{freeShipping, "15% off", true},
	} {
		wording := `{"text":{"en":"` + test.text + ` {{coupon_code}} {{cart_link}} ` + optOut + `"}}`
		got := warned(t, withOffer(test.coupon, `{"channel":"sms","text":{"en":"{{cart_link}} `+optOut+`"},"with_coupon":`+wording+`}`))
		if slices.Equal(got, []string{"~.with_coupon.text.en"}) != test.warned {
			t.Errorf("%q for %s: warnings at %q", test.text, test.coupon, got)
		}
	}
}

func TestWarnsOfACopiedStep(t *testing.T) {
	d := policy.Default()
	d.Steps[2].Messages = d.Steps[0].Messages
	warnings := d.Warnings(shop.Store{}, activity)
	if len(warnings) != 1 || warnings[0].Field != "steps[2]" {
		t.Errorf("got %v", warnings)
	}
}

func TestWarnsOfADiscountWithoutItsCoupon(t *testing.T) {
	for text, want := range map[string]bool{
		"Take 10% off": true, "Free shipping today": true, "Your coupon": true, "لك خصم خاص": true, "الشحن المجاني لك": true,
		"Pick up where you left off": false, "سلتك بانتظارك": false,
	} {
		plain := text + " {{cart_link}} "
		offer := withOffer(freeShipping, `{"channel":"sms","text":{"en":"`+plain+optOut+`"},"with_coupon":`+showsCode+`}`)
		if got := warned(t, offer); (len(got) > 0) != want {
			t.Errorf("%q: warnings at %q, want any: %t", text, got, want)
		}
		if got := warned(t, withText(plain)); got != nil {
			t.Errorf("%q in a step without a coupon: warnings at %q", text, got)
		}
	}
}

func TestWarningsNameTheirFields(t *testing.T) {
	for _, test := range []struct {
		name, json string
		want       []string
	}{
		{"the default", `{}`, nil},
		{"a subject", withMessages(`{"channel":"email","subject":{"en":"Reserved"},"text":{"en":"{{cart_link}}"}}`), []string{"~.subject.en"}},
		{
			"a parameter", withMessages(`{"channel":"whatsapp","template":{"ar":"a"},"parameters":["{{cart_link}}","محجوز"]}`),
			[]string{"~.parameters[1]"},
		},
		{"an SMS that leads nowhere", withText("Hello "), []string{"~.text.en"}},
		{"a template that leads nowhere", withMessages(`{"channel":"whatsapp","template":{"ar":"a"}}`), []string{"~.parameters"}},
		{
			"coupon wording", withOffer(freeShipping, couponSMS(strings.Replace(showsCode, "{{coupon_expiry}}", "reserved", 1))),
			[]string{"~.with_coupon.text.en"},
		},
		{
			"a coupon in the other language", withOffer(freeShipping, couponSMS(strings.Replace(showsCode, `"en"`, `"ar"`, 1))),
			[]string{"~.with_coupon"},
		},
	} {
		if diff := cmp.Diff(test.want, warned(t, test.json)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", test.name, diff)
		}
	}
}

func TestWarnsOfWhatCartsWouldNotGet(t *testing.T) {
	four := stepsAt("1h sms", "24h sms", "48h sms", "72h sms")
	closed := func(from, to string) string {
		return `"quiet_hours":[{"from":"20:00","to":"09:00"},{"dates":{"from":"` + from + `","to":"` + to + `"}}],` + stepsAt("1h sms")
	}
	for document, want := range map[string]string{
		four: "",
		stepsAt("45m sms", "4h email", "24h sms+coupon "+shipping): "",

		`"frequency_cap":{"messages":3},` + four:                                                   "steps[3] step_lost_to_cap",
		`"max_cart_age":"72h",` + four:                                                             "steps[3] step_after_expiry",
		`"max_cart_age":"80h",` + four:                                                             "steps[3] step_at_risk_from_quiet",
		`"min_gap":"170h",` + stepsAt("1h sms", "24h sms"):                                         "steps[1] step_lost_to_gap",
		`"min_gap":"16h",` + stepsAt("45m sms", "4h sms"):                                          "steps[1].after step_waits_for_gap",
		`"max_cart_age":"168h","variants":[{"name":"b","percent":50,` + stepsAt("200h sms") + `}]`: "variants[0].steps[0] step_after_expiry",

		stepsAt("1h whatsapp"): "steps[0] step_not_connected",
		stepsAt(`1h sms "when":{"min_value":{"AED":"300"},"customers":"returning"}`):            "",
		`"min_cart_value":{"SAR":"100"},` + stepsAt(`1h sms "when":{"max_value":{"SAR":"50"}}`): "steps[0] step_below_minimum",

		stepsAt("1h whatsapp+coupon,sms " + shipping):                  "steps[0].coupon coupon_not_shown",
		stepsAt("1h email,sms+coupon " + shipping):                     "steps[0].coupon coupon_not_on_first_channel",
		stepsAt("1h sms+coupon "+shipping, "24h sms+coupon "+tenOff):   "steps[1].coupon coupon_after_another",
		stepsAt("1h sms+coupon "+shipping, "24h sms+coupon "+shipping): "",

		`"quiet_hours":[],` + stepsAt("1h sms"):                                                 "quiet_hours night_open_sms",
		`"quiet_hours":[{"from":"09:00","to":"20:00"}],` + stepsAt("1h email"):                  "quiet_hours night_open_email",
		`"quiet_hours":[{"from":"20:00","to":"09:00","during":"ramadan"}],` + stepsAt("1h sms"): "quiet_hours night_open_sms",
		closed("2026-07-01", "2026-07-10"):                                                      "steps[0] step_at_risk_from_quiet",
		closed("2026-05-01", "2026-05-10"):                                                      "",
	} {
		store := shop.Store{Accounts: map[shop.Channel]shop.Account{shop.SMS: {}, shop.Email: {}}}
		d := mustParse(t, "{"+document+"}")
		var got []string
		for _, warning := range d.Warnings(store, activity) {
			got = append(got, warning.Field+" "+string(warning.Problem.Code()))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%.150s: got %q, want %q", document, got, want)
		}
	}
}

func BenchmarkWarnings(b *testing.B) {
	d := policy.Default()
	for b.Loop() {
		d.Warnings(shop.Store{}, activity)
	}
}
