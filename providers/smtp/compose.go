package smtp

import (
	"bytes"
	"cmp"
	"errors"
	"net/mail"
	"strings"
	"unicode"

	gomail "github.com/wneessen/go-mail"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/workflow/shop"
)

// maxHeaderRunes keeps even one unbroken word within a line's 1,000 bytes.
const maxHeaderRunes = 400

func (s *Sender) compose(message providers.Message) ([]byte, error) {
	// These two go into headers as they are.
	if strings.ContainsFunc(message.Reference+message.UnsubscribeURL, breaksBrackets) {
		return nil, errors.New("the reference or the unsubscribe URL does not fit in a header")
	}
	m := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	m.FromMailAddress(&mail.Address{Name: oneLine(cmp.Or(s.from.Name, message.StoreName)), Address: s.from.Address})
	m.ToMailAddress(&mail.Address{Address: string(message.To)})
	m.Subject(oneLine(message.Subject))
	m.SetMessageIDWithValue(s.messageID(message))
	if message.Language != "" {
		m.SetGenHeader(gomail.HeaderContentLang, string(message.Language))
	}
	if message.UnsubscribeURL != "" {
		m.SetListUnsubscribe(message.UnsubscribeURL)
		m.SetListUnsubscribePost()
	}
	m.SetBodyString(gomail.TypeTextPlain, message.Text)

	var content bytes.Buffer
	_, err := m.WriteTo(&content)
	return content.Bytes(), err
}

func (s *Sender) messageID(message providers.Message) string {
	return message.Reference + "@" + s.domain()
}

func (s *Sender) domain() string { return shop.Address(s.from.Address).Domain() }

func oneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || unicode.IsControl(r) })
	line := []rune(strings.Join(words, " "))
	return string(line[:min(len(line), maxHeaderRunes)])
}

func breaksBrackets(r rune) bool { return r == '<' || r == '>' || r == ' ' || unicode.IsControl(r) }
