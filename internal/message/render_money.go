package message

import (
	"github.com/bojanz/currency"

	"github.com/awda/awda/shop"
)

// FormatMoney shows an amount with its currency's decimals, or "" if it is not stated.
func FormatMoney(money shop.Money, language shop.Language) string {
	amount, err := currency.NewAmount(money.Amount, money.Currency)
	if err != nil {
		return shop.OneLine(money.Amount + " " + money.Currency)
	}
	formatter := currency.NewFormatter(currency.NewLocale(string(language)))
	formatter.MaxDigits = currency.DefaultDigits
	if language == shop.English {
		// One symbol outside the SMS alphabet would halve what a segment holds.
		formatter.CurrencyDisplay = currency.DisplayCode
	}
	return shop.OneLine(formatter.Format(amount))
}
