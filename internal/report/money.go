package report

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/bojanz/currency"
	"github.com/shopspring/decimal"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// Amount is an exact sum of one currency. One without a currency is not known.
type Amount struct {
	Amount   decimal.Decimal `json:"amount"`
	Currency string          `json:"currency"`
}

// amountOf takes money without an amount for zero.
func amountOf(money shop.Money) (Amount, error) {
	amount, err := decimal.NewFromString(cmp.Or(money.Amount, "0"))
	return Amount{amount, money.Currency}, err
}

// Money rounds the amount to its currency's smallest unit.
func (a Amount) Money() shop.Money {
	digits, known := currency.GetDigits(a.Currency)
	if !known {
		digits = 2
	}
	return shop.Money{Amount: a.Amount.StringFixed(int32(digits)), Currency: a.Currency}
}

// Amounts holds a sum for each currency, so that two are never added together.
type Amounts []Amount

func (sums *Amounts) add(a Amount) {
	if a.Currency == "" {
		return
	}
	i, found := slices.BinarySearchFunc(*sums, a.Currency, func(sum Amount, code string) int { return strings.Compare(sum.Currency, code) })
	if found {
		(*sums)[i].Amount = (*sums)[i].Amount.Add(a.Amount)
	} else {
		*sums = slices.Insert(*sums, i, a)
	}
}

func (sums *Amounts) addAll(more Amounts) {
	for _, a := range more {
		sums.add(a)
	}
}

func (sums Amounts) in(code string) float64 {
	for _, sum := range sums {
		if sum.Currency == code {
			return sum.Amount.InexactFloat64()
		}
	}
	return 0
}

func (sums Amounts) less(costs Amounts) Amounts {
	rest := slices.Clone(sums)
	for _, cost := range costs {
		rest.add(Amount{cost.Amount.Neg(), cost.Currency})
	}
	return rest
}

// Money rounds each sum.
func (sums Amounts) Money() []shop.Money { return sliceutil.Map(sums, Amount.Money) }

// MarshalJSON writes the rounded sums, and none as an empty list.
func (sums Amounts) MarshalJSON() ([]byte, error) { return json.Marshal(sums.Money()) }

// Tally is some carts or orders, and what they are worth.
type Tally struct {
	Count int     `json:"count"`
	Value Amounts `json:"value" nullable:"false" doc:"By currency, of those whose value is known."`
}

func (t *Tally) add(value Amount) {
	t.Count++
	t.Value.add(value)
}

// getOrAdd returns what a map holds for a key, which it adds if need be.
func getOrAdd[Key comparable, Value any](m map[Key]*Value, key Key) *Value {
	if m[key] == nil {
		m[key] = new(Value)
	}
	return m[key]
}
