package policy

import (
	"slices"
	"strings"

	"github.com/awda/awda/shop"
)

// passage is a piece of a message that a shopper reads.
type passage struct {
	at   path
	text string
}

func (m Message) passages(at path) []passage {
	all := slices.Concat(m.Subject.passages(at.field("subject")), m.Text.passages(at.field("text")))
	for i, parameter := range m.Parameters {
		all = append(all, passage{at.field("parameters").index(i), parameter})
	}
	return all
}

func (l Localized) passages(at path) (written []passage) {
	for _, language := range languages() {
		if text := l.In(language); text != "" {
			written = append(written, passage{at.field(string(language)), text})
		}
	}
	return written
}

// lacking returns where a message's body should have a placeholder and does not.
func (m Message) lacking(at path, placeholder string) (places []path) {
	has := func(text string) bool { return strings.Contains(text, placeholder) }
	if m.Channel == shop.WhatsApp && m.Text == (Localized{}) {
		if slices.ContainsFunc(m.Parameters, has) {
			return nil
		}
		return []path{at.field("parameters")}
	}
	for _, passage := range m.Text.passages(at.field("text")) {
		if !has(passage.text) {
			places = append(places, passage.at)
		}
	}
	return places
}
