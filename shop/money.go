package shop

import (
	"fmt"
	"math/big"
	"regexp"
)

// Money is an exact amount of one currency. The zero value means "not stated".
type Money struct {
	Amount   string `json:"amount"`   // a decimal in major units, such as "103.50"
	Currency string `json:"currency"` // ISO 4217
}

// HomeCurrency is taken to be a store's currency until its profile has been read.
const HomeCurrency = "SAR"

var (
	decimalPattern  = regexp.MustCompile(`^-?[0-9]{1,18}(\.[0-9]{1,18})?$`)
	currencyPattern = regexp.MustCompile(`^[A-Z]{3}$`)
)

// NewMoney checks that amount is a plain decimal and currency a three-letter code.
func NewMoney(amount, currency string) (Money, error) {
	if !decimalPattern.MatchString(amount) {
		return Money{}, fmt.Errorf("%.40q is not a decimal amount", amount)
	}
	if !currencyPattern.MatchString(currency) {
		return Money{}, fmt.Errorf("%.40q is not a currency code such as SAR", currency)
	}
	return Money{Amount: amount, Currency: currency}, nil
}

// Less reports whether m is the smaller of two amounts of the same currency.
func (m Money) Less(other Money) bool {
	a, okA := new(big.Rat).SetString(m.Amount)
	b, okB := new(big.Rat).SetString(other.Amount)
	return okA && okB && m.Currency == other.Currency && a.Cmp(b) < 0
}

// Equal reports whether two sums are the same, however each is written.
func (m Money) Equal(other Money) bool {
	return m.Currency == other.Currency && !m.Less(other) && !other.Less(m)
}

// Positive reports whether there is an amount, and it is above zero.
func (m Money) Positive() bool { return Money{Amount: "0", Currency: m.Currency}.Less(m) }
