package message

import (
	"cmp"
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
	if expiry.IsZero() {
		return phrasesIn(language).FurtherNotice
	}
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
type voucher struct {
	Offer, Code string
	SmallPrint  []string // its terms, and then its life
}

func (r rendering) voucher() voucher {
	say := phrasesIn(r.language)
	v := voucher{Offer: r.offer(), Code: r.Coupon.Code, SmallPrint: r.couponTerms(r.language)}
	switch {
	case !r.Coupon.Own:
		v.SmallPrint = append(v.SmallPrint, say.OnceUntil+" "+r.values.CouponExpiry)
	case !r.Coupon.ExpiresAt.IsZero():
		v.SmallPrint = append(v.SmallPrint, say.ValidUntil+" "+r.values.CouponExpiry)
	}
	return v
}

// couponTerms lists what limits the coupon, so that a message promises no more than it gives.
func (d Draft) couponTerms(language shop.Language) (stated []string) {
	terms, say := d.Coupon.Terms, phrasesIn(language)
	state := func(applies bool, phrase string) {
		if applies {
			stated = append(stated, phrase)
		}
	}
	least := FormatMoney(shop.Money{Amount: terms.MinSpend, Currency: d.Store.Currency}, language)
	state(terms.MinSpend != "" && d.Store.Currency != "", fmt.Sprintf(say.MinSpend, least))
	state(terms.MinSpend != "" && d.Store.Currency == "", say.SomeMinSpend)
	state(terms.Include.NamesProducts(), say.SomeProducts)
	state(terms.Exclude.NamesProducts() && !terms.Include.NamesProducts(), say.NotSomeProducts)
	state(terms.ExcludeSaleItems, say.NotSaleItems)
	state(terms.OncePerCustomer, say.OncePerCustomer)
	state(terms.Others || len(terms.Include.Groups)+len(terms.Exclude.Groups) > 0, say.OtherTerms)
	return stated
}

// termsInLine is the value of the terms' placeholder. It is never empty, since WhatsApp refuses an empty parameter.
func (d Draft) termsInLine(language shop.Language) string {
	say := phrasesIn(language)
	return cmp.Or(strings.Join(d.couponTerms(language), say.BetweenTerms), say.NoMinSpend)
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
