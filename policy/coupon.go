package policy

import (
	"cmp"
	"time"

	"github.com/awda/awda/shop"
)

// How long a coupon may last.
const (
	minCouponLife     = Duration(shop.MinCouponLife)
	defaultCouponLife = Duration(3 * 24 * time.Hour)
	maxCouponLife     = Duration(90 * 24 * time.Hour)
)

// Coupon is the discount that a step offers.
type Coupon struct {
	Kind    shop.DiscountKind `json:"kind" enum:"percentage,fixed,free_shipping"`
	Percent int               `json:"percent,omitzero" doc:"For percentage: from 1 to 100."`

	Amount    string `json:"amount,omitzero" doc:"For fixed: a decimal in the store's currency."`
	MaxAmount string `json:"max_amount,omitzero" doc:"For percentage: the most that it takes off, as a decimal in the store's currency."`

	ValidFor Duration `json:"valid_for" required:"false" doc:"From 24h to 2160h; 72h if omitted."`
}

// IsZero reports whether the step offers no coupon.
func (c Coupon) IsZero() bool { return c == Coupon{} }

// Discount returns what the coupon gives.
func (c Coupon) Discount() shop.Discount {
	return shop.Discount{Kind: c.Kind, Percent: c.Percent, Amount: cmp.Or(c.Amount, c.MaxAmount)}
}

func (c *Coupon) setDefaults() { c.ValidFor = defaultCouponLife }

// CouponWording takes the place of a message's wording when a coupon was issued.
type CouponWording struct {
	Subject    Localized `json:"subject,omitzero" doc:"For email."`
	Text       Localized `json:"text,omitzero" doc:"It must show the code."`
	Template   Localized `json:"template,omitzero" doc:"For WhatsApp: the name of an approved template."`
	Parameters []string  `json:"parameters,omitzero" doc:"For WhatsApp: the values of the template's body. One must show the code."`

	PictureTemplate Localized `json:"picture_template,omitzero" doc:"With picture: a template like template, but with an image header."`

	Preheader Localized `json:"preheader,omitzero" doc:"For email."`
	Button    Localized `json:"button,omitzero" doc:"For email; in a language that it lacks, the message's own."`
	Banner    Localized `json:"banner,omitzero" doc:"For email; the message's own if omitted."`
}

// Couponed returns the message as it is worded with a coupon. If it has no such
// wording, it returns the message as it is and false.
func (m Message) Couponed() (Message, bool) {
	w := m.WithCoupon
	if cmp.Or(w.Subject, w.Text, w.Template, w.PictureTemplate, w.Preheader, w.Button, w.Banner) == (Localized{}) && len(w.Parameters) == 0 {
		return m, false
	}
	return Message{
		Channel: m.Channel, Subject: w.Subject, Text: w.Text,
		Template: w.Template, Parameters: w.Parameters, LinkButton: m.LinkButton, Picture: m.Picture, PictureTemplate: w.PictureTemplate,
		Layout: m.Layout, Preheader: w.Preheader, Banner: cmp.Or(w.Banner, m.Banner),
		Button: Localized{Arabic: cmp.Or(w.Button.Arabic, m.Button.Arabic), English: cmp.Or(w.Button.English, m.Button.English)},
	}, true
}
