package console

import (
	"errors"
	"math/rand/v2"
	"net/url"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// richPolicy sets every field to something other than its default.
const richPolicy = `{
	"settle": "90s", "min_cart_age": "0s", "max_cart_age": "100h", "backfill": "1.5s", "recent_order": "5h",
	"min_cart_value": {"SAR": "50.00", "EUR": "9"},
	"consent": "attested", "min_gap": "0s", "frequency_cap": {"messages": 4, "per": "24h"},
	"sequence_cap": {"sequences": 2, "per": "48h"}, "daily_cap": 900,
	"quiet_hours": [{"from": "22:00", "to": "08:00"}, {"from": "11:30", "to": "13:00", "days": ["fri"], "channels": ["sms", "email"]},
		{"dates": {"from": "2027-03-09", "to": "2027-03-12"}}, {"from": "20:00", "to": "12:00", "during": "ramadan"}],
	"holdout_percent": 5, "exclude": {"products": ["1", "2"], "customers": ["3"], "email_domains": ["a.example"], "crawlers": false},
	"flood": {"carts": 0, "within": "5m", "times_usual": 3}, "coupon_period": "240h",
	"utm": {"source": "awda ٢", "medium": "m", "campaign": "c"}, "reply_to": "Care@a.example",
	"steps": [{"after": "45m", "when": {"min_value": {"SAR": "10"}, "max_value": {"USD": "90"}, "customers": "returning"},
		"coupon": {"kind": "percentage", "percent": 10, "max_amount": "30", "valid_for": "36h",
			"min_spend": "15", "exclude_sale_items": false, "include": {"categories": ["4", "5"]}, "exclude": {"products": ["6"]}}, "messages": [
		{"channel": "whatsapp", "template": {"ar": "a", "en": "b"}, "parameters": ["{{customer_name}}, ١", "{{cart_total}}"], "link_button": true,
			"with_coupon": {"template": {"ar": "c"}, "parameters": ["{{coupon_code}}"]}},
		{"channel": "email", "subject": {"ar": "خصم ١٠"}, "text": {"ar": "سطر\n\nآخر {{cart_link}}"},
			"layout": "large_pictures", "preheader": {"ar": "٣ أيام"}, "button": {"ar": "عودة"}, "banner": {"en": "https://a.example/١,2.png"}}]},
		{"after": "9h", "messages": [{"channel": "whatsapp", "text": {"en": "Your cart is waiting."}, "wait_for_approval": true}]}]}`

func TestFormGivesBackTheDocumentThatFilledIt(t *testing.T) {
	for _, text := range []string{`{}`, `{"quiet_hours": []}`, richPolicy} {
		want, err := policy.Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		f := policyForm{url.Values{}}
		f.fill(want)
		got, err := f.document()
		if differences := want.Compare(&got); err != nil || len(differences) > 0 {
			t.Errorf("%.30s came back with %s, %v", text, differences, err)
		}
	}
}

func TestMistakesAreNamedByTheirFields(t *testing.T) {
	for name, typed := range map[string]string{
		"min_gap": "غدًا", "settle": "-1", "daily_cap": "1.5", "holdout_percent": "١٠١",
		"frequency_cap.messages": "", "min_cart_value.SAR": "كثير",
		"steps[1].after": "0", "steps[0].messages[1].text.ar": "{{name}}", "steps[0].messages[0].text.ar": "أهلًا {{customer_name}}",
		"steps[0].messages[2].subject.en": "", "quiet_hours[0].to": "25:00", "flood.carts": "1", "utm.source": "<b>",
		"reply_to": "care", "steps[0].messages[2].banner.ar": "banner.png",
	} {
		f := policyForm{url.Values{}}
		f.fill(policy.Default())
		f.Set(name, typed)
		_, err := f.document()
		problems, _ := errors.AsType[shop.FieldErrors](err)
		if len(problems) != 1 || problems[0].Field != name {
			t.Errorf("%s = %q gave %v", name, typed, err)
		}
	}
}

func TestAnyWeekRoundTripsThroughQuietWindows(t *testing.T) {
	choices := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		want := weeks{}
		for _, channel := range shop.Channels() {
			var hours week
			quiet, longest := choices.IntN(2) == 0, 1+choices.IntN(200)
			for h := range hours {
				quiet = quiet != (choices.IntN(longest) == 0)
				hours[h] = quiet
			}
			if want[channel] = hours; choices.IntN(2) == 0 {
				want[channel] = want[shop.WhatsApp]
			}
		}
		if diff := cmp.Diff(want, weeksOf(want.windows())); diff != "" {
			t.Fatalf("%+v: %s", want.windows(), diff)
		}
	}
}
