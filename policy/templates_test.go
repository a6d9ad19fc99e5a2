package policy_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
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

// saying returns a document with a WhatsApp step an hour apart for each text, which is written "arabic|english".
func saying(texts ...string) *policy.Document {
	d := new(policy.Document)
	for i, text := range texts {
		arabic, english, _ := strings.Cut(text, "|")
		message := policy.Message{Channel: shop.WhatsApp, Text: policy.Localized{Arabic: arabic, English: english}}
		d.Steps = append(d.Steps, policy.Step{After: hours(float64(i + 1)), Messages: []policy.Message{message}})
	}
	return d
}

func with(d *policy.Document, change func(*policy.Step)) *policy.Document {
	change(&d.Steps[0])
	return d
}

func approving(texts ...string) (a policy.Approvals) {
	for _, template := range saying(texts...).OwnTemplates() {
		a.Approved = append(a.Approved, template.Name())
	}
	return a
}

func TestOnlyTheTextThatIsSentNeedBeApproved(t *testing.T) {
	const ar, en = shop.Arabic, shop.English
	couponed := with(saying("a|e"), func(s *policy.Step) { s.Messages[0].WithCoupon.Text.English = "code" })
	for name, test := range map[string]struct {
		document       *policy.Document
		approved       policy.Approvals
		shopper, store shop.Language
		waits          bool
	}{
		"nothing":                       {saying("a|e"), approving(), ar, ar, true},
		"hers and the store's":          {saying("a|e"), approving("a"), "", ar, false},
		"hers":                          {saying("a|e"), approving("|e"), en, ar, false},
		"the store's":                   {saying("a|e"), approving("a"), en, ar, false},
		"neither hers nor the store's":  {saying("a|e"), approving("|e"), "", ar, true},
		"the only one that is written":  {saying("|e"), approving("|e"), ar, ar, false},
		"not the wording with a coupon": {couponed, approving("a|e"), ar, ar, true},
		"both wordings":                 {couponed, approving("a|code"), ar, ar, false},
		"the merchant's own template": {
			with(saying(""), func(s *policy.Step) { s.Messages[0].Template.Arabic = "own" }), approving(), ar, ar, false,
		},
	} {
		if got := test.approved.StepsAwaiting(test.document.Steps, test.shopper, test.store); (got != nil) != test.waits {
			t.Errorf("%s: steps %v wait", name, got)
		}
	}
}

func TestTheLastApprovedTextGoesOnUnlessItsOfferDiffers(t *testing.T) {
	type versions = []*policy.Document // newest first
	waits := func(s *policy.Step) { s.Messages[0].WaitForApproval = true }
	percent := func(n int) func(*policy.Step) {
		return func(s *policy.Step) { s.Coupon = policy.Coupon{Kind: shop.Percentage, Percent: n} }
	}
	sooner := with(saying("new", "b"), func(s *policy.Step) { s.After = hours(0.5) })
	sooner.Steps[1].After = hours(1)
	tested := func(control, variant string) *policy.Document {
		d := saying(control)
		d.Variants = []policy.Variant{{Name: "B", Percent: 50, Steps: saying(variant).Steps}}
		return d
	}
	for name, test := range map[string]struct {
		versions versions
		approved policy.Approvals
		want     []string // what each step says
	}{
		"a typo":                      {versions{saying("cart"), saying("crat")}, approving("crat"), []string{"crat"}},
		"until it is approved":        {versions{saying("cart"), saying("crat")}, approving("crat", "cart"), []string{"cart"}},
		"the newest approved one":     {versions{saying("d"), saying("c"), saying("b"), saying("a")}, approving("a", "b"), []string{"b"}},
		"the marketer says otherwise": {versions{with(saying("b"), waits), saying("a")}, approving("a"), []string{""}},
		"or said so before":           {versions{saying("c"), with(saying("b"), waits), saying("a")}, approving("a"), []string{""}},
		"the same coupon":             {versions{with(saying("b"), percent(10)), with(saying("a"), percent(10))}, approving("a"), []string{"a"}},
		"another coupon":              {versions{with(saying("b"), percent(20)), with(saying("a"), percent(10))}, approving("a"), []string{""}},
		"another figure in the text":  {versions{saying("خصم ٢٠٪"), saying("خصم ١٠٪")}, approving("خصم ١٠٪"), []string{""}},
		"another code in the text":    {versions{saying("use EIDSALE"), saying("use SUMMER")}, approving("use SUMMER"), []string{""}},
		"an offer that is withdrawn":  {versions{saying("hello"), saying("free shipping")}, approving("free shipping"), []string{""}},
		"a step added before it":      {versions{sooner, saying("a")}, approving("a"), []string{"", "a"}},
		"a text that a variant has":   {versions{tested("b", "a"), tested("a", "a")}, approving("a"), []string{"a"}},
		"a text that moved":           {versions{saying("b", "c"), saying("a", "b")}, approving("a", "b"), []string{"b", ""}},
	} {
		current := test.versions[0]
		test.approved.Earlier = current.EarlierTexts(test.versions[1:])
		var got []string
		for _, step := range current.Steps {
			got = append(got, test.approved.Wording(step).Text.Arabic)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: the steps say %q, want %q", name, got, test.want)
		}
	}
}

func TestATextForOtherCartsNeverStandsIn(t *testing.T) {
	step := func(text string, when policy.Condition) policy.Step {
		return policy.Step{When: when, Messages: []policy.Message{{Channel: shop.WhatsApp, Text: policy.Localized{English: text}}}}
	}
	cheaper := step("It is cheaper now.", policy.Condition{PriceDropped: true})
	now := policy.Document{Steps: []policy.Step{step("Come back soon.", policy.Condition{})}}
	for want, before := range map[string][]policy.Step{
		"[]":           {cheaper},
		"[Come back.]": {cheaper, step("Come back.", policy.Condition{})},
	} {
		var texts []string
		for _, earlier := range now.EarlierTexts([]*policy.Document{{Steps: before}}) {
			texts = append(texts, earlier[0].Text)
		}
		if got := fmt.Sprint(texts); got != want {
			t.Errorf("the texts that stand in are %s, want %s", got, want)
		}
	}
}
