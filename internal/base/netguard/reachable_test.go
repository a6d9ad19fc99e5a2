package netguard_test

import (
	"net/netip"
	"testing"

	"github.com/awda/awda/internal/base/netguard"
)

func TestReachable(t *testing.T) {
	trusting := netguard.Guard{Trusted: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32"), netip.MustParsePrefix("10.0.5.0/24")}}
	for url, want := range map[string]struct{ byDefault, ifTrusted bool }{
		"https://awda.example.com/shop": {true, true},
		"https://عودة.السعودية":         {true, true},
		"http://8.8.8.8:8080":           {true, true},
		"http://127.0.0.1:8080":         {false, true},
		"http://LocalHost.:8080":        {false, true},
		"http://awda.localhost":         {false, true},
		"https://10.0.5.7":              {false, true},
		"http://[::ffff:10.0.5.7]":      {false, true},
		"https://192.168.1.4":           {},
		"https://100.64.0.1":            {},
		"http://0.0.0.0:8080":           {},
		"http://[::]:8080":              {},
		"http://[::1]:8080":             {},
		"http://127.1":                  {},
		"http://awda:8080":              {},
		"https://awda.internal":         {},
		"https://laptop.local":          {},
		"":                              {},
	} {
		byDefault, ifTrusted := netguard.Guard{}.Reachable(url), trusting.Reachable(url)
		if byDefault != want.byDefault || ifTrusted != want.ifTrusted {
			t.Errorf("%q: got %t by default and %t if trusted, want %+v", url, byDefault, ifTrusted, want)
		}
	}
}
