package policy_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// refusedFields returns the fields for which Parse refuses a document, joined by spaces.
func refusedFields(document string) string {
	_, err := policy.Parse([]byte(document))
	problems, _ := errors.AsType[shop.FieldErrors](err)
	var fields []string
	for _, problem := range problems {
		fields = append(fields, problem.Field)
	}
	return strings.Join(fields, " ")
}

func TestEmailDesignIsChecked(t *testing.T) {
	const offer = `"with_coupon": {"subject": {"en": "s"}, "text": {"en": "{{coupon_code}}"}`
	for _, test := range []struct{ plain, couponed, refused string }{
		{`"layout": "compact", "button": {"en": "Back to {{store_name}}"}, "banner": {"ar": "https://a.example/خصم.png?w=1"}`, ``, ""},
		{`"layout": "plain_letter"`, `, "preheader": {"en": "{{coupon_code}}"}, "button": {"en": "Use {{coupon_code}}"}`, ""},
		{`"layout": "plain_letter", "banner": {"en": "https://a.example/b.png"}`, ``, "banner.en"},
		{`"layout": "plain_letter"`, `, "banner": {"ar": "https://a.example/b.png"}`, "with_coupon.banner.ar"},
		{`"layout": "grid"`, ``, "layout"},
		{`"preheader": {"en": "a\nb"}`, ``, "preheader.en"},
		{`"preheader": {"en": "{{coupon_code}}"}`, ``, "preheader.en"},
		{`"preheader": {"ar": "{{unsubscribe_link}}"}`, ``, "preheader.ar"},
		{`"button": {"en": "{{cart_link}}"}`, ``, "button.en"},
		{`"button": {"en": " "}`, ``, "button.en"},
		{`"button": {"en": "` + strings.Repeat("a", 41) + `"}`, ``, "button.en"},
		{`"banner": {"en": "http://a.example/b.png"}`, ``, "banner.en"},
		{`"banner": {"en": "https:b.png"}`, ``, "banner.en"},
		{`"banner": {"en": "https://me:secret@a.example/b.png"}`, ``, "banner.en"},
		{`"banner": {"en": "https://a.example/{{customer_name}}.png"}`, ``, "banner.en"},
		{`"layout": "large_pictures"`, `, "banner": {"en": "b.png"}`, "with_coupon.banner.en"},
	} {
		got := refusedFields(fmt.Sprintf(`{"steps": [{"after": "1h", "coupon": {"kind": "free_shipping"}, "messages": [
			{"channel": "email", "subject": {"en": "s"}, "text": {"en": "t"}, %s, %s%s}}]}]}`, test.plain, offer, test.couponed))
		if got = strings.TrimPrefix(got, "steps[0].messages[0]."); got != test.refused {
			t.Errorf("%s%s: refused %q, want %q", test.plain, test.couponed, got, test.refused)
		}
	}
}

func TestOnlyAnEmailHasADesign(t *testing.T) {
	got := refusedFields(`{"steps": [{"after": "1h", "messages": [{"channel": "sms", "text": {"en": "{{unsubscribe_link}}"},
		"layout": "compact", "preheader": {"en": "p"}, "button": {"en": "b"}, "banner": {"en": "https://a.example/b.png"}}]}]}`)
	if got = strings.ReplaceAll(got, "steps[0].messages[0].", ""); got != "layout preheader button banner" {
		t.Errorf("refused %q", got)
	}
}

func TestReplyToIsOneBareAddress(t *testing.T) {
	for address, valid := range map[string]bool{
		"Care@dar.example": true, "": true,
		"care": false, "Dar <care@dar.example>": false, "a@dar.example, b@dar.example": false, " care@dar.example": false,
		"عناية@dar.example": false, "care@dar.example\r\nBcc: a@dar.example": false,
	} {
		if got := refusedFields(fmt.Sprintf(`{"reply_to": %q}`, address)); (got == "") != valid || !valid && got != "reply_to" {
			t.Errorf("%q: refused %q", address, got)
		}
	}
}
