// Package netguard guards against server-side request forgery: it keeps the host names that
// merchants enter from leading into the private network in which Awda runs.
package netguard

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"syscall"

	"code.dny.dev/ssrf"
)

// ErrForbidden reports that a host resolved to an address that may not be dialled.
var ErrForbidden = errors.New("the host's address is not allowed")

var public = ssrf.New(ssrf.WithAnyPort())

// Guard allows public addresses and trusted ones, on any port.
type Guard struct {
	// Trusted networks are allowed although private.
	Trusted []netip.Prefix
	// TrustedOnly refuses public addresses too, for traffic without TLS.
	TrustedOnly bool
}

// Check returns ErrForbidden unless the address may be dialled.
func (g Guard) Check(address netip.Addr) error {
	address = address.Unmap()
	if slices.ContainsFunc(g.Trusted, func(network netip.Prefix) bool { return network.Contains(address) }) {
		return nil
	}
	if g.TrustedOnly || !address.IsValid() || public.SafeAddr(address) != nil {
		return ErrForbidden
	}
	return nil
}

// Dialer returns a dialer that checks each address after it is resolved and before it is dialled, so that DNS cannot change
// its answer in between. An http.Transport that uses it must have no proxy, or only the proxy's address would be checked.
func (g Guard) Dialer() *net.Dialer {
	return &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		resolved, err := netip.ParseAddrPort(address)
		if err != nil {
			return ErrForbidden
		}
		return g.Check(resolved.Addr())
	}}
}
