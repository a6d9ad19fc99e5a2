package policy_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

const variantSteps = `[{"after": "2h", "messages": [{"channel": "whatsapp", "template": {"ar": "other"}}]}]`

func withVariants(variants ...string) (policy.Document, error) {
	return policy.Parse([]byte(`{"variants": [` + strings.Join(variants, ",") + `]}`))
}

func variantOf(name string, percent int) string {
	return fmt.Sprintf(`{"name": %q, "percent": %d, "steps": %s}`, name, percent, variantSteps)
}

func TestVariantsGetTheirSharesApartFromTheHoldout(t *testing.T) {
	document, err := withVariants(variantOf("B", 20), variantOf("خصم 10%", 30))
	if err != nil {
		t.Fatal(err)
	}
	republished := document
	republished.MinGap = 0
	drawn := map[string]int{}
	for i := range 20_000 {
		person := shop.Identifier(fmt.Sprint(i))
		if policy.Assign(person, 100, 50) == policy.Reminded && republished.VariantOf(person) == document.VariantOf(person) {
			drawn[document.VariantOf(person)]++
		}
	}
	for name, people := range map[string]int{"B": 2000, "خصم 10%": 3000, policy.Control: 5000} {
		if drawn[name] < people-200 || drawn[name] > people+200 {
			t.Errorf("%s got %d people, want about %d", name, drawn[name], people)
		}
	}
	warnings := document.Warnings(shop.Store{}, activity)
	if len(warnings) != 2 || !strings.HasPrefix(warnings[1].Field, "variants[1].steps[0].messages[0]") {
		t.Errorf("want a warning of each variant's missing link, got %v", warnings)
	}
}

func TestADocumentWithoutVariantsIsAsItWas(t *testing.T) {
	document := policy.Default()
	text, _ := json.Marshal(document)
	if strings.Contains(string(text), "variants") || document.VariantOf("anyone") != "" || document.WithVariant("") != &document {
		t.Errorf("got %s", text)
	}
}

func TestBadVariantsAreRefusedByName(t *testing.T) {
	for field, variants := range map[string][]string{
		"variants":                   {variantOf("B", 1), variantOf("C", 1), variantOf("D", 1), variantOf("E", 1)},
		"variants[0].name":           {variantOf(policy.Control, 10)},
		"variants[1].name":           {variantOf("B", 10), variantOf("<b>", 10)},
		"variants[0].percent":        {variantOf("B", 0)},
		"variants[1].percent":        {variantOf("B", 60), variantOf("C", 40)},
		"variants[0].steps":          {`{"name": "B", "percent": 10}`},
		"variants[0].steps[0].after": {strings.Replace(variantOf("B", 10), "2h", "later", 1)},
	} {
		_, err := withVariants(variants...)
		if problems, _ := errors.AsType[shop.FieldErrors](err); len(problems) != 1 || problems[0].Field != field {
			t.Errorf("%s: got %v", field, err)
		}
	}
}
