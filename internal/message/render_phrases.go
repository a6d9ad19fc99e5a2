package message

import "github.com/awda/awda/shop"

// phrases are the words that an email adds to the merchant's own.
type phrases struct {
	Direction, Start, End string // of the script, and its two sides

	Button, CartLink, Unsubscribe      string
	Quantity, OtherItems, Total        string
	YourCode, FreeShipping, ValidUntil string
	PercentOff, UpTo, AmountOff        string // formats
}

// phrasesIn avoids imperatives in Arabic, which would give the shopper a gender,
// and puts counts after a colon, where no noun has to agree with them.
func phrasesIn(language shop.Language) phrases {
	if language == shop.Arabic {
		return phrases{
			Direction: "rtl", Start: "right", End: "left",
			Button: "إتمام الطلب", CartLink: "عرض السلة", Unsubscribe: "إلغاء الاشتراك",
			Quantity: "الكمية:", OtherItems: "منتجات أخرى:", Total: "إجمالي السلة",
			YourCode: "كود الخصم", FreeShipping: "شحن مجاني", ValidUntil: "صالح لمرة واحدة حتى",
			PercentOff: "خصم %d%%", UpTo: " بحد\u00a0أقصى\u00a0%s", AmountOff: "خصم %s",
		}
	}
	return phrases{
		Direction: "ltr", Start: "left", End: "right",
		Button: "Complete your order", CartLink: "View your cart", Unsubscribe: "Unsubscribe",
		Quantity: "Quantity:", OtherItems: "Other items:", Total: "Cart total",
		YourCode: "Your discount code", FreeShipping: "Free shipping", ValidUntil: "Single use, valid until",
		PercentOff: "%d%% off", UpTo: ", up\u00a0to\u00a0%s", AmountOff: "%s off",
	}
}
