package netguard_test

import (
	"errors"
	"net/netip"
	"testing"

	"github.com/awda/awda/internal/base/netguard"
)

func TestGuard(t *testing.T) {
	trusted := []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16"), netip.MustParsePrefix("fd00:1::/32")}
	guards := map[string]netguard.Guard{
		"default":      {},
		"trusting":     {Trusted: trusted},
		"trusted only": {Trusted: trusted, TrustedOnly: true},
	}
	for _, kind := range []struct {
		addresses []string
		allowedBy map[string]bool
	}{
		{[]string{"93.184.1.1:25", "[2a00:1:2::3]:2525"}, map[string]bool{"default": true, "trusting": true}},
		{[]string{"10.1.2.3:587", "[::ffff:10.1.2.3]:587", "[fd00:1::5]:465"}, map[string]bool{"trusting": true, "trusted only": true}},
		{[]string{
			"127.0.0.1:25", "0.0.0.0:25", "10.2.0.1:25", "172.16.0.1:25", "192.168.1.1:25", "169.254.1.1:80", "100.64.0.1:25",
			"[::1]:25", "[::]:25", "[::ffff:127.0.0.1]:25", "[fe80::1%eth0]:25", "[fd00:2::1]:25",
			"[64:ff9b::a00:1]:25", "[2002:a00:1::1]:25", "unresolved:25",
		}, nil},
	} {
		for _, address := range kind.addresses {
			for name, guard := range guards {
				var want error
				if !kind.allowedBy[name] {
					want = netguard.ErrForbidden
				}
				// Control is the check alone: nothing is dialled.
				if got := guard.Dialer().Control("tcp", address, nil); !errors.Is(got, want) {
					t.Errorf("%s guard, %s: got %v, want %v", name, address, got, want)
				}
			}
		}
	}
}
