package smtp

import (
	"bytes"
	"cmp"
	"errors"
	"net/mail"

	gomail "github.com/wneessen/go-mail"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/email"
	"github.com/awda/awda/shop"
)

func (s *sender) compose(message providers.Message) ([]byte, error) {
	// These two go into headers as they are.
	if !email.FitsBrackets(message.Reference + message.UnsubscribeURL) {
		return nil, errors.New("the reference or the unsubscribe URL does not fit in a header")
	}
	if !email.CanReplyTo(message.ReplyTo) {
		return nil, errors.New("the address for replies does not fit in a header")
	}
	m := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	m.FromMailAddress(&mail.Address{Name: email.OneLine(cmp.Or(s.from.Name, message.StoreName)), Address: s.from.Address})
	m.ToMailAddress(&mail.Address{Address: string(message.To)})
	if message.ReplyTo != "" {
		m.ReplyToMailAddress(&mail.Address{Address: string(message.ReplyTo)})
	}
	m.Subject(email.OneLine(message.Subject))
	m.SetMessageIDWithValue(s.messageID(message))
	if message.Language != "" {
		m.SetGenHeader(gomail.HeaderContentLang, string(message.Language))
	}
	if message.UnsubscribeURL != "" {
		m.SetListUnsubscribe(message.UnsubscribeURL)
		m.SetListUnsubscribePost()
	}
	m.SetBodyString(gomail.TypeTextPlain, message.Text)
	if message.HTML != "" {
		m.AddAlternativeString(gomail.TypeTextHTML, message.HTML)
	}

	var content bytes.Buffer
	_, err := m.WriteTo(&content)
	return content.Bytes(), err
}

func (s *sender) messageID(message providers.Message) string {
	return message.Reference + "@" + s.domain()
}

func (s *sender) domain() string { return shop.Address(s.from.Address).Domain() }
