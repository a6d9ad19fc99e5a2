package policy

import "github.com/awda/awda/shop"

// Message is what a step says on one channel.
type Message struct {
	Channel    shop.Channel  `json:"channel" enum:"whatsapp,sms,email"`
	Subject    Localized     `json:"subject,omitzero" doc:"For email."`
	Text       Localized     `json:"text,omitzero" doc:"For WhatsApp it takes the place of a template, and Awda submits it as one."`
	Template   Localized     `json:"template,omitzero" doc:"For WhatsApp: the name of an approved template."`
	Parameters []string      `json:"parameters,omitzero" doc:"For WhatsApp: the values of the template's body."`
	LinkButton bool          `json:"link_button,omitzero" doc:"For WhatsApp: fill the template's URL button with the cart link's token."`
	WithCoupon CouponWording `json:"with_coupon,omitzero" doc:"What is said instead when a coupon was issued."`

	Layout    Layout    `json:"layout,omitzero" enum:"compact,large_pictures,plain_letter" doc:"For email; compact if omitted."`
	Preheader Localized `json:"preheader,omitzero" doc:"For email: the line that an inbox shows after the subject."`
	Button    Localized `json:"button,omitzero" doc:"For email: the words on the cart's button."`
	Banner    Localized `json:"banner,omitzero" doc:"For email: the https address of a picture above the text. One may serve both languages."`

	Picture bool `json:"picture,omitzero" doc:"For WhatsApp: show the product's picture above the text, where it can be had."`

	PictureTemplate Localized `json:"picture_template,omitzero" doc:"With picture: a template like template, but with an image header."`

	WaitForApproval bool `json:"wait_for_approval,omitzero" doc:"For a WhatsApp text: never send its last approved one in its place."`
}

// Localized is a text in one language or both.
type Localized struct {
	Arabic  string `json:"ar,omitzero"`
	English string `json:"en,omitzero"`
}

// In returns the text in a language, or "" if it is not written in that one.
func (l Localized) In(language shop.Language) string {
	switch language {
	case shop.Arabic:
		return l.Arabic
	case shop.English:
		return l.English
	default:
		return ""
	}
}

// Choose returns the first of some languages that the text is written in, or else whichever it has.
func (l Localized) Choose(preferred ...shop.Language) shop.Language {
	for _, language := range preferred {
		if l.In(language) != "" {
			return language
		}
	}
	if l.Arabic != "" {
		return shop.Arabic
	}
	return shop.English
}
