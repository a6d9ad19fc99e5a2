package policy_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// stepsAt writes a document's steps, each given as "45m whatsapp" with any further JSON members after that.
func stepsAt(steps ...string) string {
	const couponed = `,"with_coupon":{"text":{"en":"Hi {{coupon_code}} {{cart_link}} {{unsubscribe_link}} bye"}}`
	for i, step := range steps {
		parts := strings.SplitN(step, " ", 3)
		var messages []string
		for channel := range strings.SplitSeq(parts[1], ",") {
			channel, withCoupon := strings.CutSuffix(channel, "+coupon")
			message := fmt.Sprintf(`{"channel":%q,"text":{"en":"Hi %d {{cart_link}} {{unsubscribe_link}} bye"}`, channel, i)
			if channel == "email" {
				message += `,"subject":{"en":"Hi"}`
			}
			if withCoupon {
				message += couponed
			}
			messages = append(messages, message+"}")
		}
		members := append([]string{fmt.Sprintf(`"after":%q,"messages":[%s]`, parts[0], strings.Join(messages, ","))}, parts[2:]...)
		steps[i] = "{" + strings.Join(members, ",") + "}"
	}
	return `"steps":[` + strings.Join(steps, ",") + `]`
}

const (
	shipping = `"coupon":{"kind":"free_shipping"}`
	tenOff   = `"coupon":{"kind":"fixed","amount":"10"}`
)

func describe(journey policy.Journey) (lines []string) {
	for _, m := range journey.Messages {
		words := []string{fmt.Sprint(m.Step), string(m.Channel), m.At.In(riyadh).Format("Mon 15:04")}
		for _, delay := range m.Delays {
			words = append(words, string(delay.Rule))
		}
		if m.Coupon {
			words = append(words, "coupon")
		}
		lines = append(lines, strings.TrimSpace(strings.Join(words, " ")+" "+string(m.NoCoupon)))
	}
	for _, drop := range journey.Dropped {
		lines = append(lines, strings.TrimSpace(fmt.Sprintln(drop.Step, "dropped", drop.Reason, drop.HeldBy)))
	}
	return lines
}

func TestJourney(t *testing.T) {
	marketers := stepsAt("45m whatsapp", "4h email", "24h sms+coupon "+shipping)
	thursday := func(hour, minute int) time.Time { return time.Date(2027, time.January, 7, hour, minute, 0, 0, riyadh) }
	inRamadan := thursday(19, 0).AddDate(0, 0, 42)
	for _, test := range []struct {
		name, document string
		left           time.Time
		shopper        func(*policy.SampleCart)
		want           []string
	}{
		{"by day, as written", marketers, thursday(12, 0), nil, []string{"1 whatsapp Thu 12:45", "2 email Thu 16:00", "3 sms Fri 12:00 coupon"}},
		{"the night shifts all and drops none", marketers, thursday(21, 30), nil, []string{
			"1 whatsapp Fri 09:00 quiet_hours", "2 email Fri 12:15 min_gap", "3 sms Sat 09:00 quiet_hours coupon",
		}},
		{"Ramadan's evening is open", marketers, inRamadan, nil, []string{
			"1 whatsapp Thu 19:45", "2 email Fri 12:00 quiet_hours", "3 sms Fri 19:00 coupon",
		}},
		{"no gap at all", `"min_gap":"0s",` + stepsAt("1h sms", "2h sms"), thursday(21, 0), nil, []string{
			"1 sms Fri 09:00 quiet_hours", "2 sms Fri 09:00 min_gap",
		}},
		{"a stated gap is kept", `"min_gap":"16h",` + stepsAt("45m whatsapp", "4h email"), thursday(12, 0), nil, []string{
			"1 whatsapp Thu 12:45", "2 email Fri 09:00 min_gap quiet_hours",
		}},
		{"steps sooner than a cart is read", stepsAt("1m sms", "2m sms"), thursday(12, 0), nil, []string{
			"1 sms Thu 12:30 settle min_cart_age", "2 sms Thu 12:31 settle min_cart_age min_gap",
		}},
		{"a stated cap", `"frequency_cap":{"messages":1},` + stepsAt("1h sms", "24h sms", "200h sms"), thursday(12, 0), nil, []string{
			"1 sms Thu 13:00", "2 sms Thu 13:00 frequency_cap", "3 dropped too_old frequency_cap",
		}},
		{"a stated age", `"max_cart_age":"20h",` + stepsAt("1h sms", "24h sms"), thursday(12, 0), nil, []string{
			"1 sms Thu 13:00", "2 dropped too_old",
		}},
		{"go-live and backfill do not matter", `"backfill":"0s",` + stepsAt("1h sms"), thursday(12, 0).AddDate(-20, 0, 4), nil, []string{
			"1 sms Thu 13:00",
		}},
		{"a small cart", `"min_cart_value":{"SAR":"500"},` + stepsAt("1h sms", "2h sms"), thursday(12, 0), nil, []string{
			"1 dropped below_min_value", "2 dropped below_min_value",
		}},
		{
			"steps for others", stepsAt(`1h sms "when":{"customers":"returning"}`, "2h sms", `3h sms "when":{"min_value":{"SAR":"300"}}`),
			thursday(12, 0), nil,
			[]string{"2 sms Thu 14:00", "1 dropped condition_not_met", "3 dropped condition_not_met"},
		},
		{"a shopper with only an email", marketers, thursday(12, 0), func(c *policy.SampleCart) { c.Reachable = only(shop.Email) }, []string{
			"2 email Thu 16:00", "1 dropped no_address", "3 dropped no_address",
		}},
		{"a channel that is not connected", marketers, thursday(12, 0), func(c *policy.SampleCart) { c.Connected = only(shop.SMS) }, []string{
			"3 sms Fri 12:00 coupon", "1 dropped no_channel", "2 dropped no_channel",
		}},
		{
			"coupons", stepsAt("1h whatsapp,sms+coupon "+tenOff, "2h sms+coupon "+shipping, "3h sms+coupon "+shipping, "4h sms+coupon "+tenOff),
			thursday(12, 0), nil,
			[]string{"1 whatsapp Thu 13:00 no_wording", "2 sms Thu 14:00 coupon", "3 sms Thu 15:00 coupon", "4 sms Thu 16:00 coupon_period"},
		},
		{"it is later in Dubai", stepsAt("1h sms"), thursday(18, 30), in("Asia/Dubai"), []string{"1 sms Fri 09:00 shopper_quiet_hours"}},
		{"it is earlier in Cairo", stepsAt("1h sms"), thursday(21, 0), in("Africa/Cairo"), []string{
			"1 sms Fri 10:00 quiet_hours shopper_quiet_hours",
		}},
		{"Bogotá shares no hour in Ramadan", stepsAt("1h sms"), inRamadan.Add(-5 * time.Hour), in("America/Bogota"), []string{
			"1 sms Thu 20:00 shopper_quiet_hours",
		}},
	} {
		cart := policy.SampleCart{
			LeftAt: test.left, Total: shop.Money{Amount: "250", Currency: "SAR"}, Zone: riyadh,
			Reachable: shop.Channels(), Connected: shop.Channels(),
		}
		if test.shopper != nil {
			test.shopper(&cart)
		}
		d := mustParse(t, "{"+test.document+"}")
		if diff := cmp.Diff(test.want, describe(d.Journey(cart))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", test.name, diff)
		}
	}
}

func in(zone shop.ZoneName) func(*policy.SampleCart) {
	return func(c *policy.SampleCart) { c.ShopperZone = zone.Location() }
}
