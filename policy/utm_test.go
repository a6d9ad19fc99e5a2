package policy_test

import (
	"testing"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func TestUTMTags(t *testing.T) {
	const page, tags = "https://shop.example/cart", "utm_content=step_2&utm_medium=sms&utm_source=awda"
	source := policy.UTM{Source: "awda"}
	for _, test := range []struct {
		name       string
		utm        policy.UTM
		link, want string
	}{
		{"off", policy.UTM{}, "?a=1", "?a=1"},
		{"no query", source, "", "?" + tags},
		{"an empty query", source, "?", "?" + tags},
		{"a signed query keeps its order and spelling", source, "?z=%2f&a=b+c&sig=x;y%", "?z=%2f&a=b+c&sig=x;y%&" + tags},
		{"a fragment stays last", source, "#pay?utm_source=x", "?" + tags + "#pay?utm_source=x"},
		{"the store's own tag wins", source, "?utm_source=salla", "?utm_source=salla&utm_content=step_2&utm_medium=sms"},
		{
			"every tag, escaped",
			policy.UTM{Source: "a b", Medium: "crm", Campaign: "س"},
			"", "?utm_campaign=%D8%B3&utm_content=step_2&utm_medium=crm&utm_source=a+b",
		},
	} {
		got := test.utm.Tag(page+test.link, shop.SMS, 2)
		if got != page+test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, page+test.want)
		}
		if again := test.utm.Tag(got, shop.SMS, 2); again != got {
			t.Errorf("%s: tagged twice: %s", test.name, again)
		}
	}
}
