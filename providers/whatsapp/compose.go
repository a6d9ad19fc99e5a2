package whatsapp

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/awda/awda/providers"
)

const (
	maxBodyRunes   = 1024 // of a template
	maxAnswerRunes = 4096
)

type request struct {
	Product       string   `json:"messaging_product"`
	RecipientType string   `json:"recipient_type"`
	To            string   `json:"to"` // with its +, or Meta may put the business's country code in front
	Type          string   `json:"type"`
	Reference     string   `json:"biz_opaque_callback_data"`
	Template      template `json:"template,omitzero"`
	Text          freeText `json:"text,omitzero"`
}

type freeText struct {
	Body string `json:"body"`
	// Preview stays false. To draw a preview Meta would open the cart's link, which would count as the shopper's click.
	Preview bool `json:"preview_url"`
}

type template struct {
	Name       string      `json:"name"`
	Language   language    `json:"language"`
	Components []component `json:"components,omitempty"`
}

type language struct {
	Code string `json:"code"`
}

type component struct {
	Type       string      `json:"type"`
	SubType    string      `json:"sub_type,omitempty"`
	Index      string      `json:"index,omitempty"`
	Parameters []parameter `json:"parameters"`
}

type parameter struct {
	Type       string `json:"type"`
	Text       string `json:"text,omitempty"`
	Image      media  `json:"image,omitzero"`
	CouponCode string `json:"coupon_code,omitempty"`
}

type media struct {
	ID string `json:"id"`
}

func (s *sender) compose(message providers.Message) (r request, err error) {
	r = request{Product: "whatsapp", RecipientType: "individual", To: string(message.To), Reference: message.Reference}
	if message.Answer {
		r.Type = "text"
		r.Text, err = answerText(message.Text)
	} else {
		r.Type = "template"
		r.Template, err = s.fillTemplate(message)
	}
	return r, err
}

// answerText refuses a text that Meta would report as a malformed request, which pauses the channel.
func answerText(text string) (freeText, error) {
	switch {
	case strings.TrimSpace(text) == "":
		return freeText{}, errors.New("empty text")
	case utf8.RuneCountInString(text) > maxAnswerRunes:
		return freeText{}, errors.New("text too long")
	}
	return freeText{Body: text}, nil
}

func (s *sender) fillTemplate(message providers.Message) (template, error) {
	if message.Template.Name == "" {
		return template{}, errors.New("no template")
	}
	parameters, err := bodyParameters(message.Template.Parameters)
	if err != nil {
		return template{}, err
	}
	filled := template{Name: message.Template.Name, Language: language{s.languageCode(message.Language)}}
	add := func(c component, parameters ...parameter) {
		c.Parameters = parameters
		filled.Components = append(filled.Components, c)
	}
	if id := message.Template.Picture.ID; id != "" {
		add(component{Type: "header"}, parameter{Type: "image", Image: media{id}})
	}
	if len(parameters) > 0 {
		add(component{Type: "body"}, parameters...)
	}
	if token := message.Template.ButtonToken; token != "" {
		add(component{Type: "button", SubType: "url", Index: "0"}, parameter{Type: "text", Text: token})
	}
	if code := message.Template.CopyCode; code != "" {
		add(component{Type: "button", SubType: "copy_code", Index: "1"}, parameter{Type: "coupon_code", CouponCode: code})
	}
	return filled, nil
}

// bodyParameters refuses parameters that Meta would report as a fault of the template. Otherwise one cart's odd text
// could pause the channel.
func bodyParameters(texts []string) ([]parameter, error) {
	var parameters []parameter
	runes := 0
	for _, text := range texts {
		text = strings.Join(strings.Fields(text), " ")
		if text == "" {
			return nil, errors.New("empty parameter")
		}
		if runes += utf8.RuneCountInString(text); runes > maxBodyRunes {
			return nil, errors.New("parameters too long")
		}
		parameters = append(parameters, parameter{Type: "text", Text: text})
	}
	return parameters, nil
}
