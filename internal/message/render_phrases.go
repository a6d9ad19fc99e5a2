package message

import "github.com/awda/awda/shop"

// phrases are the words that an email adds to the merchant's own.
type phrases struct {
	Direction, Start, End string // of the script, and its two sides

	Button, CartLink, Unsubscribe string
	Quantity, OtherItems, Total   string
	YourCode, FreeShipping        string
	PercentOff, UpTo, AmountOff   string // formats

	// A coupon's terms. The English keeps to the SMS alphabet.
	OnceUntil, ValidUntil, FurtherNotice        string
	MinSpend                                    string // a format
	SomeMinSpend, NoMinSpend                    string
	SomeProducts, NotSomeProducts, NotSaleItems string
	OncePerCustomer, OtherTerms, BetweenTerms   string
}

// phrasesIn avoids imperatives in Arabic, which would give the shopper a gender,
// and puts counts after a colon, where no noun has to agree with them.
func phrasesIn(language shop.Language) phrases {
	if language == shop.Arabic {
		return phrases{
			Direction: "rtl", Start: "right", End: "left",
			Button: "إتمام الطلب", CartLink: "عرض السلة", Unsubscribe: "إلغاء الاشتراك",
			Quantity: "الكمية:", OtherItems: "منتجات أخرى:", Total: "إجمالي السلة",
			YourCode: "كود الخصم", FreeShipping: "شحن مجاني",
			PercentOff: "خصم %d%%", UpTo: " بحد\u00a0أقصى\u00a0%s", AmountOff: "خصم %s",
			OnceUntil: "صالح لمرة واحدة حتى", ValidUntil: "صالح حتى", FurtherNotice: "إشعار آخر",
			MinSpend: "للطلبات من %s فأكثر", SomeMinSpend: "يُشترط حد أدنى للطلب", NoMinSpend: "بلا حد أدنى للطلب",
			SomeProducts: "على منتجات محددة فقط", NotSomeProducts: "لا يشمل بعض المنتجات", NotSaleItems: "لا يشمل المنتجات المخفّضة",
			OncePerCustomer: "مرة واحدة لكل عميل", OtherTerms: "تُطبّق شروط أخرى", BetweenTerms: "، ",
		}
	}
	return phrases{
		Direction: "ltr", Start: "left", End: "right",
		Button: "Complete your order", CartLink: "View your cart", Unsubscribe: "Unsubscribe",
		Quantity: "Quantity:", OtherItems: "Other items:", Total: "Cart total",
		YourCode: "Your discount code", FreeShipping: "Free shipping",
		PercentOff: "%d%% off", UpTo: ", up\u00a0to\u00a0%s", AmountOff: "%s off",
		OnceUntil: "Single use, valid until", ValidUntil: "Valid until", FurtherNotice: "further notice",
		MinSpend: "On orders of %s or more", SomeMinSpend: "A minimum spend applies", NoMinSpend: "No minimum spend",
		SomeProducts: "Selected products only", NotSomeProducts: "Some products are excluded", NotSaleItems: "Excludes sale items",
		OncePerCustomer: "Once per customer", OtherTerms: "Other conditions apply", BetweenTerms: ". ",
	}
}

// phrases returns the words for the message's language and kind.
func (r rendering) phrases() phrases {
	say := phrasesIn(r.language)
	switch {
	case r.Cart.ID.Kind() != shop.UnpaidOrder:
	case r.language == shop.Arabic:
		say.Button, say.CartLink = "إتمام الدفع", "صفحة الدفع"
	default:
		say.Button, say.CartLink = "Complete your payment", "Pay for your order"
	}
	return say
}
