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

// ButtonsIn returns the labels in a language, for one kind of reminder.
func ButtonsIn(language shop.Language, kind shop.Kind) Buttons {
	buttons, pay := Buttons{Cart: "عرض السلة", Stop: "إيقاف الرسائل", Copy: "نسخ رمز العرض"}, "إتمام الدفع"
	if language == shop.English {
		buttons, pay = Buttons{Cart: "View my cart", Stop: "Stop messages", Copy: "Copy offer code"}, "Complete payment"
	}
	if kind == shop.UnpaidOrder {
		buttons.Cart = pay
	}
	return buttons
}

// categoryOf returns the category that Awda asks for. A reminder to pay is about the shopper's own order and sells nothing.
func categoryOf(text policy.OwnTemplate) providers.Category {
	if text.Kind() == shop.UnpaidOrder {
		return providers.Utility
	}
	return providers.Marketing
}

// examples show Meta's reviewers what the parameters will hold.
var examples = map[shop.Language]policy.Values{
	shop.Arabic: {
		CustomerName: "سارة", StoreName: "متجرنا", CartTotal: "249 ر.س.", ProductName: "قهوة سعودية",
		CouponExpiry: "15 مارس", CouponTerms: "لا يشمل المنتجات المخفّضة", OrderTotal: "249 ر.س.", PaymentDeadline: "15 مارس، 14:30",
	},
	shop.English: {
		CustomerName: "Sara", StoreName: "our store", CartTotal: "SAR 249", ProductName: "Saudi coffee",
		CouponExpiry: "15 March", CouponTerms: "Excludes sale items", OrderTotal: "SAR 249", PaymentDeadline: "15 March, 14:30",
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
	values.PaymentLink, values.OrderNumber = values.CartLink, "204817563"
	body, placeholders := t.text.Numbered()
	buttons := ButtonsIn(language, t.text.Kind())
	submission := providers.Submission{
		Name: t.Name, Language: language, Category: categoryOf(t.text), Body: body, Examples: sliceutil.Map(placeholders, values.Fill),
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
