package console

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/internal/message/preview"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// shownSequence is the policy's own steps, a variant's or those for unpaid orders, as shoppers get them.
type shownSequence struct {
	Kind    shop.Kind
	Variant string // empty without a test
	Share   string
	Steps   []shownStep
}

type shownStep struct {
	Number   int
	After    policy.Duration
	Terms    stepTerms
	Previews []preview.Preview
}

// stepTerms says what a step offers, and to whom. Each is empty if the step has none.
type stepTerms struct{ Offer, Condition string }

// shownSequences previews every step of a document for a cart or, given none, for a made-up one.
func (v *visit) shownSequences(document policy.Document, cart shop.CartID) (sequences []shownSequence, err error) {
	sample := preview.Sample{Cart: cart}
	if cart == "" {
		v.prefill("preview_language", string(v.Language))
		sample.Language = v.previewLanguage()
	}
	shares := map[string]int{policy.Control: 100}
	for _, variant := range document.Variants {
		shares[variant.Name] = variant.Percent
		shares[policy.Control] -= variant.Percent
	}
	for _, name := range document.VariantNames() {
		sample.Document, sample.Kind = *document.WithVariant(name), shop.AbandonedCart
		sequence, err := v.shownSequence(sample)
		if err != nil {
			return nil, err
		}
		if len(document.Variants) > 0 {
			sequence.Variant, sequence.Share = name, percent(shares[name])
		}
		sequences = append(sequences, sequence)
	}
	if cart != "" || !document.RemindsToPay() {
		return sequences, nil
	}
	sample.Document, sample.Kind = *document.For(shop.UnpaidOrder), shop.UnpaidOrder
	unpaid, err := v.shownSequence(sample)
	return append(sequences, unpaid), err
}

func (v *visit) shownSequence(sample preview.Sample) (shownSequence, error) {
	sequence := shownSequence{Kind: sample.Kind}
	previews, err := v.Channels.Previews.Preview(v.ctx, v.store, sample)
	for i, step := range sample.Document.Steps {
		own := sliceutil.WithoutFunc(previews, func(p preview.Preview) bool { return p.Step != i+1 })
		shown := shownStep{Number: i + 1, After: step.After, Terms: v.termsOf(step), Previews: own}
		if i > 0 && sample.Document.Steps[i-1].After == step.After {
			shown.Terms.Condition = v.describeAlternative(step.When, i)
		}
		sequence.Steps = append(sequence.Steps, shown)
	}
	return sequence, err
}

func (v *visit) previewLanguage() shop.Language {
	if v.text("preview_language") == string(shop.English) {
		return shop.English
	}
	return shop.Arabic
}

func (v *visit) termsOf(step policy.Step) stepTerms {
	return stepTerms{Offer: v.describeCoupon(step), Condition: v.describeCondition(step.When)}
}

// currency returns the store's currency, in which its coupons are stated.
func (v *visit) currency() string { return cmp.Or(v.store.Currency, offeredCurrencies[0]) }

func (v *visit) formatAmount(amount, currency string) string {
	if amount == "" {
		return ""
	}
	return cmp.Or(message.FormatMoney(shop.Money{Amount: amount, Currency: currency}, v.Language), amount)
}

func percent(n int) string { return strconv.Itoa(n) + "%" }

// stepInWords is all that a step says and offers, with its texts as they were written.
type stepInWords struct {
	Title string // empty if the page has named the step already
	Terms stepTerms
	Texts []labelledText
}

type labelledText struct{ Label, Text string }

// stepsIn spells out a field's value if that is a whole step or a whole variant.
func (v *visit) stepsIn(name string, value json.RawMessage) (steps []stepInWords) {
	if variant, ok := tryDecode[policy.Variant](value); ok && localeKey(name) == "variants" {
		for i, step := range variant.Steps {
			words := v.stepInWords(step)
			words.Title = v.t("policy.step", "Number", i+1) + " · " + v.t("policy.after", "Delay", v.formatDuration(step.After))
			steps = append(steps, words)
		}
	} else if step, ok := tryDecode[policy.Step](value); ok && lastIndex.MatchString(name) {
		steps = append(steps, v.stepInWords(step))
	}
	return steps
}

func (v *visit) stepInWords(step policy.Step) stepInWords {
	words := stepInWords{Terms: v.termsOf(step)}
	for _, m := range step.Messages {
		channel := v.term("channel", m.Channel)
		words.Texts = append(words.Texts, v.textsOf(channel, m)...)
		if couponed, ok := m.Couponed(); ok {
			words.Texts = append(words.Texts, v.textsOf(channel+" · "+v.t("policy.with_coupon"), couponed)...)
		}
	}
	return words
}

func (v *visit) textsOf(heading string, m policy.Message) (texts []labelledText) {
	add := func(label, text string) {
		if text != "" {
			texts = append(texts, labelledText{Label: heading + " · " + label, Text: text})
		}
	}
	for _, language := range languages {
		suffix := " (" + v.term("language", language) + ")"
		add(v.t("field.subject")+suffix, m.Subject.In(language))
		add(v.t("field.preheader")+suffix, m.Preheader.In(language))
		add(v.t("field.text")+suffix, m.Text.In(language))
		add(v.t("field.button")+suffix, m.Button.In(language))
		add(v.t("field.banner")+suffix, m.Banner.In(language))
		add(v.t("field.template")+suffix, m.Template.In(language))
		add(v.t("field.picture_template")+suffix, m.PictureTemplate.In(language))
	}
	if m.Layout != "" {
		add(v.t("field.layout"), v.term("layout", m.Layout))
	}
	add(v.t("field.parameters"), strings.Join(m.Parameters, "\n"))
	return texts
}

var languages = []shop.Language{shop.Arabic, shop.English}
