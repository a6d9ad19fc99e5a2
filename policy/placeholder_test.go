package policy_test

import (
	"testing"

	"github.com/awda/awda/policy"
)

func TestFillExpandsEachPlaceholderOnce(t *testing.T) {
	const text = "{{customer_name}}|{{store_name}}|{{cart_total}}|{{item_count}}|{{product_name}}|{{cart_link}}"
	if _, err := policy.Parse([]byte(withText(text))); err != nil {
		t.Error(err)
	}
	values := policy.Values{
		CustomerName: "{{cart_link}}", StoreName: "$0", CartTotal: "t", ItemCount: "2", ProductName: "p", CartLink: "c", UnsubscribeLink: "u",
	}
	if got, want := values.Fill(text+optOut), "{{cart_link}}|$0|t|2|p|cu"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
