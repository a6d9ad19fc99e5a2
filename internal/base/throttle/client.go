package throttle

import (
	"net/http"
	"net/netip"
	"strings"
)

// ClientNetwork returns the network that a request came from, as a key for a limit. A peer on a private
// network is assumed to be the host's own proxy, which adds the real address to the end of X-Forwarded-For.
func ClientNetwork(r *http.Request) string {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // the server wrote it
	address := peer.Addr().Unmap()
	if address.IsLoopback() || address.IsPrivate() {
		hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
		if forwarded, err := netip.ParseAddr(strings.TrimSpace(hops[len(hops)-1])); err == nil {
			address = forwarded.Unmap()
		}
	}
	network, _ := address.Prefix(min(64, address.BitLen())) // one IPv6 subscriber has a whole /64
	return network.String()
}
