package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/awda/awda/shop"
)

// maxWhatsAppLength leaves room for the values in WhatsApp's 1,024 characters.
const maxWhatsAppLength = 800

// onlyPunctuationAfter matches a last placeholder that is followed by nothing but
// punctuation, spaces and direction marks.
var onlyPunctuationAfter = regexp.MustCompile(`\}\}[\p{P}\p{Z}\p{Cf}\s]+$`)

// OwnTemplate is the text of a WhatsApp message in one language, which Awda
// submits as a template.
type OwnTemplate struct {
	Language shop.Language
	Text     string
}

// Name derives the template's name from its text. A changed text is therefore a new template, and the name that an
// older version of the policy used still means the older text.
func (t OwnTemplate) Name() string {
	digest := sha256.Sum256([]byte(t.Text))
	return "awda_" + string(t.Language) + "_" + hex.EncodeToString(digest[:8])
}

// Kind says what the text reminds of. Every reminder to pay names its order, and no other can.
func (t OwnTemplate) Kind() shop.Kind {
	if strings.Contains(t.Text, orderNumber) {
		return shop.UnpaidOrder
	}
	return shop.AbandonedCart
}

// Numbered returns the text with {{1}}, {{2}} and so on, and the placeholders that they stand for.
func (t OwnTemplate) Numbered() (body string, placeholders []string) {
	body = placeholderPattern.ReplaceAllStringFunc(strings.TrimSpace(t.Text), func(placeholder string) string {
		placeholders = append(placeholders, placeholder)
		return "{{" + strconv.Itoa(len(placeholders)) + "}}"
	})
	return body, placeholders
}

// OwnTemplate returns a WhatsApp message's template in a language, unless it has
// no text in that one.
func (m Message) OwnTemplate(language shop.Language) (OwnTemplate, bool) {
	text := m.Text.In(language)
	return OwnTemplate{Language: language, Text: text}, m.Channel == shop.WhatsApp && text != ""
}

// StepTemplate is one template that a step needs.
type StepTemplate struct {
	OwnTemplate
	Offer    string // the step's coupon, as JSON, so that a StepTemplate can be compared
	Couponed bool   // it is the wording that shows that coupon
	Waits    bool   // no earlier text may go in its place
	Picture  bool   // it is wanted with the product's picture too
	CopyCode bool   // it shows a code that a button can copy
}

// OwnTemplates yields every template that the document's sequences need, with its step from 1.
func (d *Document) OwnTemplates() iter.Seq2[int, StepTemplate] {
	return func(yield func(int, StepTemplate) bool) {
		for _, sequence := range d.sequences() {
			for i, step := range sequence.steps {
				for _, template := range step.ownTemplates() {
					if !yield(i+1, template) {
						return
					}
				}
			}
		}
	}
}

func (s Step) ownTemplates() (templates []StepTemplate) {
	m := s.MessageOn(shop.WhatsApp)
	copyable := s.Coupon.Kind != shop.OwnCode || Copyable(s.Coupon.Code) // the codes that Awda makes always are
	for i, texts := range []Localized{m.Text, m.WithCoupon.Text} {
		for _, language := range languages() {
			if text := texts.In(language); text != "" {
				templates = append(templates, StepTemplate{
					OwnTemplate: OwnTemplate{language, text}, Offer: s.encodedOffer(), Couponed: i == 1, Waits: m.WaitForApproval,
					Picture: m.Picture, CopyCode: i == 1 && copyable,
				})
			}
		}
	}
	return templates
}

func (p *planner) awaitsApproval(step int, channel shop.Channel) bool {
	return channel == shop.WhatsApp && slices.Contains(p.Unapproved, step+1)
}

func (p *problems) checkWhatsAppText(at path, m Message) {
	p.checkLocalized(at.field("text"), m.Text, func(at path, text string) {
		p.checkText(at, text, maxWhatsAppLength)
		switch text = strings.TrimSpace(text); {
		case strings.HasPrefix(text, "{{") || strings.HasSuffix(text, "}}"):
			p.add(at, errPlaceholderAtEdge)
		case onlyPunctuationAfter.MatchString(text):
			p.add(at, errEndsInPunctuation)
		}
	})
	if m.Template != (Localized{}) {
		p.add(at.field("template"), errTextAndTemplate)
	}
	if m.PictureTemplate != (Localized{}) {
		p.add(at.field("picture_template"), errTextAndTemplate)
	}
	if len(m.Parameters) > 0 {
		p.add(at.field("parameters"), errTextAndTemplate)
	}
}
