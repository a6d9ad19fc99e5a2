package outgoing

import (
	"context"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/awda/awda/internal/base/netguard"
	"github.com/awda/awda/shop"
)

const (
	maxURLBytes   = 2000
	lookupTimeout = 2 * time.Second
)

// A public name ends in a top-level domain, which begins with a letter.
var publicName = regexp.MustCompile(`\.\pL[^.]+\.?$`)

// urlChecker decides which URLs may be called, so that an endpoint cannot reach into the host's private network.
type urlChecker struct {
	trusted []netip.Prefix
	resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

func (c urlChecker) guard(scheme string) netguard.Guard {
	return netguard.Guard{Trusted: c.trusted, TrustedOnly: scheme != "https"}
}

// check says what is wrong with a URL, or returns nil. It dials nothing. A name
// that does not resolve yet passes, since every connection is checked again.
func (c urlChecker) check(ctx context.Context, text string) *shop.Problem {
	u, err := url.Parse(text)
	if err != nil || len(text) > maxURLBytes || strings.ContainsAny(text, "# ") || !wellFormed(u) {
		return errNotAnEndpointURL
	}
	addresses := c.addresses(ctx, u.Hostname())
	refused := func(guard netguard.Guard) bool {
		return slices.ContainsFunc(addresses, func(a netip.Addr) bool { return guard.Check(a) != nil })
	}
	switch {
	case refused(c.guard("https")), len(addresses) == 0 && !publicName.MatchString(u.Hostname()):
		return errURLNotPublic
	case refused(c.guard(u.Scheme)), len(addresses) == 0 && u.Scheme != "https":
		return errURLNotHTTPS
	}
	return nil
}

func wellFormed(u *url.URL) bool {
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	return (u.Scheme == "https" || u.Scheme == "http") && u.Hostname() != "" && u.User == nil && (u.Port() == "" || err == nil && port > 0)
}

func (c urlChecker) addresses(ctx context.Context, host string) []netip.Addr {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses, _ := c.resolve(ctx, "ip", host) // a failed lookup counts as no addresses
	return addresses
}
