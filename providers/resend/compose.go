package resend

import (
	"cmp"
	"strings"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/email"
)

// referenceTag names the tag that marks Awda's mail among whatever else the account sends.
const referenceTag = "awda_ref"

// unquotable drops what could end a display name early.
var unquotable = strings.NewReplacer(`"`, "", `\`, "", "<", "", ">", "")

type request struct {
	From    string            `json:"from"`
	To      []string          `json:"to"`
	ReplyTo string            `json:"reply_to,omitempty"`
	Subject string            `json:"subject"`
	Text    string            `json:"text,omitempty"`
	HTML    string            `json:"html,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Tags    []tag             `json:"tags"`
}

type tag struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// compose depends on nothing but the message and the settings, because a replay
// must have the same body as the first attempt.
func (s *sender) compose(message providers.Message) request {
	composed := request{
		From:    s.from.Address,
		To:      []string{string(message.To)},
		ReplyTo: string(message.ReplyTo),
		Subject: email.OneLine(message.Subject),
		Text:    message.Text,
		HTML:    message.HTML,
		Headers: map[string]string{},
		Tags:    []tag{{referenceTag, message.Reference}},
	}
	if name := email.OneLine(unquotable.Replace(cmp.Or(s.from.Name, message.StoreName))); name != "" {
		composed.From = `"` + name + `" <` + s.from.Address + ">"
	}
	if message.Language != "" {
		composed.Headers["Content-Language"] = string(message.Language)
	}
	if message.UnsubscribeURL != "" {
		composed.Headers["List-Unsubscribe"] = "<" + message.UnsubscribeURL + ">"
		composed.Headers["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
	}
	return composed
}
