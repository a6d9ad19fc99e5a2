package shop_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/awda/awda/shop"
)

func TestAddressesAreFoundInTextOfAnyForm(t *testing.T) {
	for text, want := range map[string]string{
		`{"mobile": 551234567, "mobile_code": "+966", "id": 1234567890}`: "[+966551234567]",
		`{"to": "\u002B971501234567", "cc": "Sara\u0040Example.com"}`:    "[+971501234567 sara@example.com]",
		`"line\nsara@example.com."`:                                      "[sara@example.com]",
		"call 055 123 4567 or ٠٥٥٧٦٥٤٣٢١":                                "[+966551234567 +966557654321]",
		"0551234567 0557654321":                                          "[+966551234567 +966557654321]",
		`{"at": "2027-01-04 10:00:00", "total": 249.50}`:                 "[]",
	} {
		if got, complete := shop.AddressesIn(text); fmt.Sprint(got) != want || !complete {
			t.Errorf("%s holds %v, want %s", text, got, want)
		}
	}
	if _, complete := shop.AddressesIn(strings.Repeat("0551234567, ", 2000)); complete {
		t.Error("a text of 2,000 numbers was searched")
	}
}
