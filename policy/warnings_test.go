package policy_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// warned returns the fields warned of, with "~" for the first message.
func warned(t *testing.T, document string) (fields []string) {
	t.Helper()
	d := mustParse(t, document)
	for _, warning := range d.Warnings() {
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
