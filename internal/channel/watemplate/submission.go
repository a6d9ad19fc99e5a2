package watemplate

import (
	"cmp"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Buttons are the labels under a template. Pressing Stop sends its label back,
// which stopreply.IsStop must take for an opt-out.
type Buttons struct{ Cart, Stop string }

// ButtonsIn returns the labels in a language.
func ButtonsIn(language shop.Language) Buttons {
	if language == shop.English {
		return Buttons{Cart: "View my cart", Stop: "Stop messages"}
	}
	return Buttons{Cart: "عرض السلة", Stop: "إيقاف الرسائل"}
}

// examples show Meta's reviewers what the parameters will hold.
var examples = map[shop.Language]policy.Values{
	shop.Arabic:  {CustomerName: "سارة", StoreName: "متجرنا", CartTotal: "249 ر.س.", ProductName: "قهوة سعودية", CouponExpiry: "15 مارس"},
	shop.English: {CustomerName: "Sara", StoreName: "our store", CartTotal: "SAR 249", ProductName: "Saudi coffee", CouponExpiry: "15 March"},
}

func (s Service) submission(store shop.Store, t Review) providers.Submission {
	values := examples[t.Language]
	values.StoreName, values.ItemCount, values.CouponCode = cmp.Or(store.Name, values.StoreName), "2", "SAMPLE2345"
	values.CartLink, values.UnsubscribeLink = s.LinkBase+"sample", s.LinkBase+"sample"
	body, placeholders := policy.OwnTemplate{Language: t.Language, Text: t.Text}.Numbered()
	buttons := ButtonsIn(t.Language)
	return providers.Submission{
		Name: t.Name, Language: t.Language, Body: body, Examples: sliceutil.Map(placeholders, values.Fill),
		LinkLabel: buttons.Cart, LinkBase: s.LinkBase, StopLabel: buttons.Stop,
	}
}
