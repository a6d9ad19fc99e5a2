package policy_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func TestWhatsAppTextIsRefusedWhereMetaWouldRefuseIt(t *testing.T) {
	for fields, want := range map[string]string{
		`"text": {"en": "{{customer_name}}, hello"}`:              "text.en",
		`"text": {"en": "Hello {{customer_name}}\n"}`:             "text.en",
		`"text": {"en": "Hello {{nickname}} again."}`:             "text.en",
		`"text": {"en": "Hello {{customer_name}}!"}`:              "text.en",
		`"text": {"ar": "أين سلتك يا {{customer_name}} ؟\u200f"}`: "text.ar",
		`"text": {"en": "Hello"}, "template": {"en": "own"}`:      "template",
		`"text": {"en": "Hello"}, "parameters": ["x"]`:            "parameters",
	} {
		_, err := policy.Parse([]byte(`{"steps": [{"after": "1h", "messages": [{"channel": "whatsapp", ` + fields + `}]}]}`))
		if problems, _ := errors.AsType[shop.FieldErrors](err); len(problems) != 1 || problems[0].Field != "steps[0].messages[0]."+want {
			t.Errorf("%s: got %v, want a problem with %s", fields, err, want)
		}
	}
}

func TestStepAwaitsEveryOneOfItsTemplates(t *testing.T) {
	d, err := policy.Parse([]byte(`{"steps": [
		{"after": "1h", "messages": [{"channel": "whatsapp", "template": {"ar": "cart_reminder"}}]},
		{"after": "2h", "coupon": {"kind": "free_shipping"}, "messages": [{"channel": "whatsapp",
			"text": {"ar": "أهلًا.", "en": "Hello."}, "with_coupon": {"text": {"en": "Use {{coupon_code}} at {{store_name}} today."}}}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	var approved []string
	for _, template := range d.OwnTemplates() {
		if got := d.StepsAwaiting(approved); !slices.Equal(got, []int{2}) {
			t.Errorf("with %v approved, steps %v wait", approved, got)
		}
		approved = append(approved, template.Name())
	}
	if got := d.StepsAwaiting(approved); got != nil || len(approved) != 3 {
		t.Errorf("with %v approved, steps %v wait", approved, got)
	}
}
