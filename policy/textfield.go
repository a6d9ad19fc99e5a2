package policy

import (
	"slices"
	"strings"

	"github.com/awda/awda/shop"
)

// textField is one text of a message that a shopper reads, with its path in the document.
type textField struct {
	at   path
	text string
}

// textFields lists the texts of all the step's messages, with and without a coupon. The path is that of the messages.
func (s Step) textFields(at path) (fields []textField) {
	for i, message := range s.Messages {
		fields = append(fields, message.textFields(at.index(i))...)
		if couponed, worded := message.Couponed(); worded {
			fields = append(fields, couponed.textFields(at.index(i).field("with_coupon"))...)
		}
	}
	return fields
}

func (m Message) textFields(at path) []textField {
	all := slices.Concat(
		m.Subject.textFields(at.field("subject")), m.Preheader.textFields(at.field("preheader")),
		m.Text.textFields(at.field("text")), m.Button.textFields(at.field("button")),
	)
	for i, parameter := range m.Parameters {
		all = append(all, textField{at.field("parameters").index(i), parameter})
	}
	return all
}

func (l Localized) textFields(at path) (written []textField) {
	for _, language := range languages() {
		if text := l.In(language); text != "" {
			written = append(written, textField{at.field(string(language)), text})
		}
	}
	return written
}

// fieldsWithout returns the paths at which a message's body should have a placeholder and does not.
func (m Message) fieldsWithout(at path, placeholder string) (places []path) {
	has := func(text string) bool { return strings.Contains(text, placeholder) }
	if m.Channel == shop.WhatsApp && m.Text == (Localized{}) {
		if slices.ContainsFunc(m.Parameters, has) {
			return nil
		}
		return []path{at.field("parameters")}
	}
	for _, field := range m.Text.textFields(at.field("text")) {
		if !has(field.text) {
			places = append(places, field.at)
		}
	}
	return places
}
