package console_test

import (
	"net/http"
	"testing"
)

func TestAnOfferIsShownBeforeAndAfterPublishing(t *testing.T) {
	w, s := liveStore(t)
	const (
		plain = `"channel": "sms", "text": {"en": "Still there? {{cart_link}} {{unsubscribe_link}}"}`
		offer = `{` + plain + `, "with_coupon": {"text": {"en": "A gift: {{coupon_code}} {{cart_link}} {{unsubscribe_link}}"}}}`
	)
	w.Must(http.MethodPut, s.Path("/policies/draft"), `{"revision": 0, "based_on": 2, "document": {
		"steps": [{"after": "1h", "messages": [{`+plain+`}]}, {"after": "24h", "messages": [{`+plain+`}]},
			{"after": "48h", "coupon": {"kind": "fixed", "amount": "200"}, "when": {"min_value": {"SAR": "500"}}, "messages": [`+offer+`]}],
		"variants": [{"name": "B", "percent": 30, "steps": [{"after": "2h", "when": {"customers": "first_time"},
			"coupon": {"kind": "percentage", "percent": 15, "max_amount": "40", "valid_for": "48h"}, "messages": [`+offer+`]}]}]}}`)
	terms := []string{
		"SAR 200.00 off, valid for 3 days", "Only for: Carts from SAR 500.00 SMS", "15% off, up to SAR 40.00, valid for 2 days",
		"Only for: First-time customers", "A gift: SAMPLE", "Control70% of people", "Variant B30% of people",
	}
	marketer := w.SignIn(s.Key("marketer"), "en")
	review := marketer.Get(s.Page("/policy/draft"))
	expectPage(t, review, http.StatusOK, terms...)
	expectPage(t, review, http.StatusOK, "With a coupon · Text (English)A gift: {{coupon_code}}")
	w.Must(http.MethodPost, s.Path("/policies/draft/publish?revision=1"), "")
	expectPage(t, marketer.Get(s.Page("/policy")), http.StatusOK, terms...)
}
