package policy_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func TestEveryProgrammeRunsWholeOverAStoresOwnRules(t *testing.T) {
	t.Parallel()
	zone := shop.ZoneName("Asia/Riyadh").Location()
	strict := assert.Must(policy.Parse([]byte(`{"consent": "attested", "exclude": {"products": ["7"]}, "holdout_percent": 10,
		"min_gap": "48h", "frequency_cap": {"messages": 1}, "max_cart_age": "48h", "coupon_period": "0s",
		"variants": [{"name": "B", "percent": 5, "steps": [{"after": "2h", "messages": [{"channel": "whatsapp", "text": {"en": "B"}}]}]}]}`)))
	for _, programme := range policy.Programmes() {
		for currency, own := range map[string]policy.Document{"SAR": policy.Default(), "KWD": strict, "CHF": policy.Default()} {
			name := string(programme) + " in " + currency
			d := assert.Must(programme.Over(&own, currency))
			assert.Equal(t, name+": the rules", []any{d.Consent, d.Exclude, d.HoldoutPercent, d.QuietHours[:4]},
				[]any{own.Consent, own.Exclude, own.HoldoutPercent, own.QuietHours})
			assert.Equal(t, name+": it is a test", d.HasTest(), programme == policy.HourOrDayProgramme)
			if warnings := d.Warnings(shop.Store{Profile: shop.Profile{Currency: currency}}, time.Time{}); len(warnings) > 0 {
				t.Errorf("%s has warnings: %v", name, warnings)
			}
			for _, variant := range d.VariantNames() {
				sequence := d.WithVariant(variant)
				delays := sliceutil.SortedSet(sliceutil.Map(sequence.Steps, func(s policy.Step) policy.Duration { return s.After }))
				for _, leftAt := range []string{"2027-01-04 12:00", "2027-01-04 23:30", "2027-02-15 12:00", "2027-02-15 02:00"} {
					for _, channel := range shop.Channels() {
						journey := sequence.Journey(policy.SampleCart{
							LeftAt: assert.Must(time.ParseInLocation("2006-01-02 15:04", leftAt, zone)), Zone: zone,
							Total: shop.Money{Amount: "600", Currency: currency}, Reachable: []shop.Channel{channel}, Connected: shop.Channels(),
						})
						assert.Equal(t, name+": messages by "+string(channel)+" from "+leftAt, len(journey.Messages), len(delays))
					}
				}
			}
		}
	}
}

func TestOnlyALargeFirstOrderGetsTheHighValueCoupon(t *testing.T) {
	t.Parallel()
	d := assert.Must(policy.HighValueProgramme.Over(new(policy.Default()), "KWD"))
	second := func(total string, orders int) []any {
		m := d.Journey(policy.SampleCart{
			LeftAt: time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC), Zone: time.UTC, Total: shop.Money{Amount: total, Currency: "KWD"},
			Traits: policy.Traits{Orders: orders}, Reachable: shop.Channels(), Connected: shop.Channels(),
		}).Messages[1]
		return []any{m.Step, m.Coupon}
	}
	assert.Equal(t, "a large first order", second("40", 0), []any{2, true})
	assert.Equal(t, "a large later order", second("40", 1), []any{3, false})
	assert.Equal(t, "a small order", second("39.999", 0), []any{4, false})
	assert.Equal(t, "the offer", d.Steps[1].MessageOn(shop.Email).WithCoupon.Subject,
		policy.Localized{Arabic: "خصم 4 د.ك. على طلبك الأول من {{store_name}}", English: "KWD 4 off your first order at {{store_name}}"})
}

// genderedPattern matches a vowel mark on "you", and the imperatives that shops commonly use, in either gender.
var genderedPattern = regexp.MustCompile(`[كت][َِ]|(^|\s)و?` +
	`(أكمل|اكمل|استخدم|اطلب|تسوق|احصل|اضغط|عد|ارجع|سارع|استمتع|اغتنم|تواصل|عزيز)ت?ي?\s`)

func TestProgrammesAreWordedForEveryShopper(t *testing.T) {
	t.Parallel()
	const link = "https://awda.example-host.sa/c/123456789012" // a host of 20 characters
	values := policy.Values{
		CouponTerms: "للطلبات من 5,000.00 ج.م. فأكثر. لا يشمل المنتجات المخفّضة",
		StoreName:   "دار العود والورد", CustomerName: "عبد الرحمن", CartLink: link, UnsubscribeLink: link,
		CouponCode: "SAMPLE2345", CouponExpiry: "30 سبتمبر",
	}
	for _, programme := range policy.Programmes() {
		d := assert.Must(programme.Over(new(policy.Default()), "EGP")) // whose amounts are the longest
		for place, step := range d.EveryStep() {
			name := string(programme) + " " + place
			assert.Equal(t, name+" has a picture", step.MessageOn(shop.WhatsApp).Picture, true)
			for _, channel := range shop.Channels() {
				plain := step.MessageOn(channel)
				couponed, _ := plain.Couponed()
				for _, m := range []policy.Message{plain, couponed} {
					if m.Text.Arabic == "" || m.Text.English == "" || genderedPattern.MatchString(m.Subject.Arabic+" "+m.Text.Arabic) {
						t.Errorf("%s lacks a language by %s, or gives a gender: %s", name, channel, m.Text.Arabic)
					}
					most := 2
					if strings.Contains(m.Text.Arabic, "{{coupon_terms}}") {
						most = 4
					}
					if size := message.Segments(values.Fill(m.Text.Arabic)); channel == shop.SMS && size.Segments > most {
						t.Errorf("%s has an SMS of %d characters: %s", name, size.Units, m.Text.Arabic)
					}
				}
			}
		}
	}
}
