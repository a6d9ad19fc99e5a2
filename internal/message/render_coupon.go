package message

import (
	"fmt"
	"strings"
	"time"

	"github.com/awda/awda/shop"
)

var arabicMonths = [...]string{
	"يناير", "فبراير", "مارس", "أبريل", "مايو", "يونيو", "يوليو", "أغسطس", "سبتمبر", "أكتوبر", "نوفمبر", "ديسمبر",
}

// formatExpiry names a coupon's last day, and the time too unless it lasts to that day's end.
func formatExpiry(expiry time.Time, language shop.Language) string {
	const clock = "15:04"
	last := expiry.Add(-time.Second)
	date, comma := last.Format("2 January"), ", "
	if language == shop.Arabic {
		date, comma = fmt.Sprintf("%d %s", last.Day(), arabicMonths[last.Month()-1]), "، "
	}
	if last.Format(clock) == "23:59" {
		return date
	}
	return date + comma + expiry.Format(clock)
}

// voucher is the coupon as an email shows it.
type voucher struct{ Offer, Code, Expiry string }

func (r rendering) voucher() voucher {
	return voucher{Offer: r.offer(), Code: r.Coupon.Code, Expiry: r.values.CouponExpiry}
}

// offer says what the coupon gives. It names no figure that it cannot state in
// full, as when the store's currency is unknown.
func (r rendering) offer() string {
	discount, say := r.Coupon.Discount, phrasesIn(r.language)
	amount := FormatMoney(shop.Money{Amount: discount.Amount, Currency: r.Store.Currency}, r.language)
	amount = strings.ReplaceAll(amount, " ", "\u00a0") // a phone would wrap the currency alone
	switch {
	case discount.Kind == shop.FreeShipping:
		return say.FreeShipping
	case discount.Kind == shop.Percentage && discount.Amount == "":
		return fmt.Sprintf(say.PercentOff, discount.Percent)
	case discount.Kind == shop.Percentage && r.Store.Currency != "":
		return fmt.Sprintf(say.PercentOff+say.UpTo, discount.Percent, amount)
	case discount.Kind == shop.FixedAmount && r.Store.Currency != "":
		return fmt.Sprintf(say.AmountOff, amount)
	default:
		return say.YourCode
	}
}
