package message

import (
	"regexp"

	"github.com/awda/awda/internal/message/links"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// tokenPattern matches a token whatever follows it, since a link with a word joined to it still works.
var tokenPattern = regexp.MustCompile(`(` + links.CartRoute + `|` + links.UnsubscribeRoute + `)[0-9A-Za-z]{12}`)

// Shown is a sent message as a store's people may see it. It has no working link,
// since one opens the shopper's checkout and the other opts them out.
type Shown struct {
	To         shop.Address  `json:"to" doc:"Masked for a viewer."`
	Language   shop.Language `json:"language"`
	Subject    string        `json:"subject,omitempty"`
	Text       string        `json:"text,omitempty" doc:"Without its links' tokens."`
	Template   string        `json:"template,omitempty"`
	Parameters []string      `json:"parameters,omitempty"`

	Picture   string              `json:"picture,omitempty" doc:"For WhatsApp: the URL of the product's picture, if the message had it."`
	NoPicture providers.NoPicture `json:"no_picture,omitempty" doc:"Why it had none, although its wording asks for one."`
	CopyCode  string              `json:"copy_code,omitempty" doc:"The code of its copy button, if it had one."`
}

// WithoutTokens returns a text in which none of Awda's links works.
func WithoutTokens(text string) string { return tokenPattern.ReplaceAllString(text, "${1}xxxx") }

// Show prepares a message for someone who may or may not see addresses.
func Show(m providers.Message, unmasked bool) Shown {
	shown := Shown{To: m.To, Language: m.Language, Subject: WithoutTokens(m.Subject), Text: WithoutTokens(m.Text), Template: m.Template.Name}
	shown.Picture, shown.NoPicture, shown.CopyCode = m.Template.Picture.URL, m.Template.Picture.Missing, m.Template.CopyCode
	for _, parameter := range m.Template.Parameters {
		shown.Parameters = append(shown.Parameters, WithoutTokens(parameter))
	}
	if !unmasked {
		shown.To = shop.Address(m.To.Masked())
	}
	return shown
}
