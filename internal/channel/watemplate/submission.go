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
type Buttons struct {
	Cart, Stop string
	Copy       string // for previews only: WhatsApp chooses this one itself
}

// ButtonsIn returns the labels in a language.
func ButtonsIn(language shop.Language) Buttons {
	if language == shop.English {
		return Buttons{Cart: "View my cart", Stop: "Stop messages", Copy: "Copy offer code"}
	}
	return Buttons{Cart: "عرض السلة", Stop: "إيقاف الرسائل", Copy: "نسخ رمز العرض"}
}

// examples show Meta's reviewers what the parameters will hold.
var examples = map[shop.Language]policy.Values{
	shop.Arabic: {
		CustomerName: "سارة", StoreName: "متجرنا", CartTotal: "249 ر.س.", ProductName: "قهوة سعودية",
		CouponExpiry: "15 مارس", CouponTerms: "لا يشمل المنتجات المخفّضة",
	},
	shop.English: {
		CustomerName: "Sara", StoreName: "our store", CartTotal: "SAR 249", ProductName: "Saudi coffee",
		CouponExpiry: "15 March", CouponTerms: "Excludes sale items",
	},
}

const exampleCode = "SAMPLE2345"

// linkBase returns where a template's cart button leads, up to its token.
func (s Service) linkBase(shape policy.Shape) string {
	return cmp.Or(shape.LinkURL, s.PublicURL) + s.CartRoute
}

func (s Service) submission(store shop.Store, t template) providers.Submission {
	language, linkBase := t.text.Language, s.linkBase(t.shape)
	values := examples[language]
	values.StoreName, values.ItemCount, values.CouponCode = cmp.Or(store.Name, values.StoreName), "2", exampleCode
	values.CartLink, values.UnsubscribeLink = linkBase+"sample", linkBase+"sample"
	body, placeholders := t.text.Numbered()
	buttons := ButtonsIn(language)
	submission := providers.Submission{
		Name: t.Name, Language: language, Body: body, Examples: sliceutil.Map(placeholders, values.Fill),
		LinkLabel: buttons.Cart, LinkBase: linkBase, StopLabel: buttons.Stop,
	}
	if t.shape.Picture {
		submission.ExamplePicture = s.ExamplePicture
	}
	if t.shape.CopyCode {
		submission.ExampleCode = exampleCode
	}
	return submission
}
