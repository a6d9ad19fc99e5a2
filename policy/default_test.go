package policy_test

import (
	"strings"
	"testing"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func TestDefaultAsServed(t *testing.T) {
	const want = `{"settle":"15m","min_cart_age":"30m","max_cart_age":"168h","backfill":"0s","recent_order":"24h",` +
		`"min_cart_value":{},"consent":"explicit","min_gap":"16h",` +
		`"frequency_cap":{"messages":3,"per":"168h"},"sequence_cap":{"sequences":3,"per":"720h"},"daily_cap":0,` +
		`"quiet_hours":[{"from":"20:00","to":"09:00","channels":["sms"]},{"from":"20:00","to":"12:00","during":"ramadan","channels":["sms"]},` +
		`{"from":"22:00","to":"09:00","channels":["whatsapp","email"]},` +
		`{"from":"22:00","to":"12:00","during":"ramadan","channels":["whatsapp","email"]}],` +
		`"holdout_percent":0,"exclude":{"products":[],"categories":[],"groups":[],"customers":[],"email_domains":[],"crawlers":true},` +
		`"flood":{"carts":350,"within":"10m","times_usual":10},"coupon_period":"720h",` +
		`"steps":[{"after":"1h","messages":[{"channel":"whatsapp","text":{"ar":`
	if got := string(marshal(t, policy.Default())); !strings.HasPrefix(got, want) {
		t.Errorf("got  %s\nwant %s…", got, want)
	}
}

func TestDefaultSharesNothing(t *testing.T) {
	want := string(marshal(t, policy.Default()))
	d := policy.Default()
	d.MinCartValue["SAR"], d.QuietHours[0].From, d.Steps[0].Messages[0].Text.Arabic = "1", 1, "x"
	if got := string(marshal(t, policy.Default())); got != want {
		t.Errorf("changing one default changed the next: %s", got)
	}
}

func TestDefaultTextsDifferAndCarryTheStoreAndLinks(t *testing.T) {
	texts := map[string]bool{}
	for _, step := range policy.Default().Steps {
		for _, message := range step.Messages[1:] {
			for _, language := range []shop.Language{shop.Arabic, shop.English} {
				text := message.Text.In(language)
				texts[text] = true
				for _, want := range []string{"{{store_name}}", "\n{{cart_link}}\n", "{{unsubscribe_link}}"} {
					if !strings.Contains(text, want) {
						t.Errorf("%s %s in %s lacks %q", step.After, message.Channel, language, want)
					}
				}
			}
		}
	}
	if len(texts) != 12 {
		t.Errorf("%d texts, want one for each of 3 steps, 2 channels and 2 languages", len(texts))
	}
}
