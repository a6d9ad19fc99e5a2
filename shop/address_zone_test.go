package shop_test

import (
	"testing"

	"github.com/awda/awda/shop"
)

func TestAPhoneHasAZoneIfItsCountryHasOneClock(t *testing.T) {
	for address, want := range map[shop.Address]shop.ZoneName{
		"+966501234567":     "Asia/Riyadh",
		"+971501234567":     "Asia/Dubai",
		"+201001234567":     "Africa/Cairo",
		"+447400123456":     "Europe/Guernsey", // the first of four names for one clock
		"+12125550123":      "",
		"+61412345678":      "",
		"+80012345678":      "", // no country's
		"0501234567@a.test": "",
		"":                  "",
	} {
		if got := address.PhoneDetails().Zone; got != want || (got.Location() == nil) != (want == "") {
			t.Errorf("%q is in %q (%v), want %q", string(address), got, got.Location(), want)
		}
	}
}
