package policy

import (
	"cmp"
	"encoding/json"
	"reflect"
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
//
// Parse gives a coupon a minimum spend and leaves out sale items unless it is told otherwise. A stored coupon that lacks
// those two fields does neither. So both are always written out, and such a coupon keeps its meaning when it is parsed again.
type Coupon struct {
	Kind    shop.DiscountKind `json:"kind" enum:"percentage,fixed,free_shipping,own_code"`
	Percent int               `json:"percent,omitzero" doc:"For percentage: from 1 to 100."`
	Code    string            `json:"code,omitzero" doc:"For own_code, which takes no other field: a coupon that the store already has."`

	Amount    string `json:"amount,omitzero" doc:"For fixed: a decimal in the store's currency."`
	MaxAmount string `json:"max_amount,omitzero" doc:"For percentage: the most that it takes off, as a decimal in the store's currency."`

	ValidFor Duration `json:"valid_for" required:"false" doc:"From 24h to 2160h; 72h if omitted."`

	MinSpend MinSpend `json:"min_spend" required:"false" doc:"A decimal in the store's currency, or step (the default): the step's min_value."`

	ExcludeSaleItems bool      `json:"exclude_sale_items" required:"false" doc:"True if omitted."`
	Include          Selection `json:"include,omitzero" doc:"What it is limited to."`
	Exclude          Selection `json:"exclude,omitzero" doc:"What it does not apply to."`
}

// IsZero reports whether the step offers no coupon.
func (c Coupon) IsZero() bool { return reflect.ValueOf(c).IsZero() }

// Discount returns what the coupon gives.
func (c Coupon) Discount() shop.Discount {
	return shop.Discount{Kind: c.Kind, Percent: c.Percent, Amount: cmp.Or(c.Amount, c.MaxAmount)}
}

// DefaultCoupon returns the values that stand in for the fields that a coupon omits.
func DefaultCoupon() (c Coupon) {
	c.setDefaults()
	return c
}

func (c *Coupon) setDefaults() {
	c.ValidFor, c.MinSpend, c.ExcludeSaleItems = defaultCouponLife, StepsMinimum, true
}

// dropTermsOfOwnCodes takes back the defaults that a coupon was given before its kind was known.
func (d *Document) dropTermsOfOwnCodes() {
	drop := func(steps []Step) {
		for i, step := range steps {
			if step.Coupon.Kind == shop.OwnCode {
				steps[i].Coupon = Coupon{Kind: shop.OwnCode, Code: step.Coupon.Code}
			}
		}
	}
	drop(d.Steps)
	for _, variant := range d.Variants {
		drop(variant.Steps)
	}
}

// MarshalJSON writes a merchant's own code without the terms, since the store sets those.
func (c Coupon) MarshalJSON() ([]byte, error) {
	if c.Kind == shop.OwnCode {
		return json.Marshal(struct {
			Kind shop.DiscountKind `json:"kind"`
			Code string            `json:"code"`
		}{c.Kind, c.Code})
	}
	type plain Coupon // has no methods
	return json.Marshal(plain(c))
}

// MinSpend is the least that an order must come to for a coupon to apply: a decimal, or StepsMinimum. The zero value
// means no minimum, and is written as "0".
type MinSpend string

// StepsMinimum stands for the step's own least cart value in the store's currency, if it has one.
const StepsMinimum MinSpend = "step"

func (m MinSpend) String() string { return cmp.Or(string(m), "0") }

// MarshalText implements encoding.TextMarshaler.
func (m MinSpend) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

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
