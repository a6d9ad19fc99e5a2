package netguard

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// privateDomains are the top-level domains that are in use in private networks, and that no public DNS serves.
var privateDomains = []string{"arpa", "corp", "home", "internal", "intranet", "invalid", "lan", "local", "localdomain", "private", "test"}

// Reachable reports whether a URL's host is public or trusted, as far as its text
// shows. Nothing is resolved or dialled, so an ordinary name counts as public.
func (g Guard) Reachable(rawURL string) bool {
	u, err := url.Parse(rawURL)
	if err != nil {
		return false
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if address, err := netip.ParseAddr(host); err == nil {
		return g.Check(address) == nil
	}
	labels := strings.Split(host, ".")
	top := labels[len(labels)-1]
	if top == "localhost" {
		return g.Check(netip.AddrFrom4([4]byte{127, 0, 0, 1})) == nil || g.Check(netip.IPv6Loopback()) == nil
	}
	// A browser takes a host that ends in a number, such as 127.1, for an address.
	isName := strings.IndexFunc(top, unicode.IsLetter) == 0
	return len(labels) > 1 && isName && !slices.Contains(privateDomains, top)
}
