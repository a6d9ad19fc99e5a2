package shop_test

import (
	"strings"
	"testing"

	"github.com/awda/awda/shop"
)

func TestNewMoney(t *testing.T) {
	for _, amount := range []string{"0", "103.50", "-4.005", "999999999999999999.999999999999999999"} {
		if got, err := shop.NewMoney(amount, "KWD"); err != nil || got != (shop.Money{Amount: amount, Currency: "KWD"}) {
			t.Errorf("NewMoney(%q) = %v, %v", amount, got, err)
		}
	}
	for _, amount := range []string{"", "1.", ".5", "+1", "1e3", "1,000", "1/2", "NaN", " 1", "1\n", "١٠", strings.Repeat("9", 19)} {
		if got, err := shop.NewMoney(amount, "SAR"); err == nil {
			t.Errorf("NewMoney(%q) = %v, want an error", amount, got)
		}
	}
	for _, currency := range []string{"", "sar", "SR", "SARS", "ر.س"} {
		if got, err := shop.NewMoney("1", currency); err == nil {
			t.Errorf("currency %q gave %v, want an error", currency, got)
		}
	}
}

func TestLess(t *testing.T) {
	sar := func(amount string) shop.Money { return shop.Money{Amount: amount, Currency: "SAR"} }
	for _, tt := range []struct {
		a, b shop.Money
		want bool
	}{
		{sar("9.99"), sar("10"), true},
		{sar("10"), sar("9.99"), false},
		{sar("50"), sar("50.00"), false},
		{sar("-1"), sar("0"), true},
		{sar("9"), sar("010"), true},
		{sar("9007199254740992.01"), sar("9007199254740992.02"), true},
		{sar("1"), shop.Money{Amount: "2", Currency: "USD"}, false},
		{shop.Money{}, sar("1"), false},
		{shop.Money{}, shop.Money{}, false},
	} {
		if got := tt.a.Less(tt.b); got != tt.want {
			t.Errorf("%v.Less(%v) = %t, want %t", tt.a, tt.b, got, tt.want)
		}
	}
}
