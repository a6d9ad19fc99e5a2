package outgoing

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// Nothing here is dialled or looked up.
func TestOnlyPublicHTTPSOrTrustedURLsMayBeSaved(t *testing.T) {
	names := map[string][]string{
		"crm.example.com": {"93.184.215.14"}, "inside.example.com": {"10.1.2.3"}, "both.example.com": {"93.184.215.14", "192.168.0.1"},
		"localhost": {"127.0.0.1"}, "trusted": {"10.9.0.1"},
	}
	trusted := []netip.Prefix{netip.MustParsePrefix("10.9.0.0/16")}
	g := urlChecker{trusted: trusted, resolve: func(_ context.Context, _, host string) ([]netip.Addr, error) {
		if names[host] == nil {
			return nil, &net.DNSError{IsNotFound: true}
		}
		return sliceutil.Map(names[host], netip.MustParseAddr), nil
	}}
	for want, urls := range map[*shop.Problem][]string{
		nil: {
			"https://crm.example.com/a?b=c", "HTTPS://crm.example.com:8443", "https://soon.example.com", "http://trusted:8080",
			"https://10.9.1.1",
		},
		errURLNotHTTPS: {"http://crm.example.com", "http://soon.example.com", "http://93.184.215.14"},
		errURLNotPublic: {
			"https://inside.example.com", "https://both.example.com", "https://localhost", "http://localhost", "https://127.0.0.1", "https://[::1]",
			"https://[::ffff:10.0.0.1]", "https://[fe80::1%25eth0]", "https://0.0.0.0", "https://2130706433", "https://127.1", "https://intranet",
		},
		errNotAnEndpointURL: {
			"", "crm.example.com", "ftp://crm.example.com", "https://", "https://me:pw@crm.example.com", "https://crm.example.com/#a",
			"https://crm.example.com:0", "https://crm.example.com:70000", "https://crm.example.com/\x00",
			"https://crm.example.com/" + strings.Repeat("a", 2000),
		},
	} {
		for _, url := range urls {
			if got := g.check(t.Context(), url); got != want {
				t.Errorf("%.60q: got %q, want %q", url, got, want)
			}
		}
	}
}

func TestANameThatDoesNotResolveIsToldApart(t *testing.T) {
	if got := classify(&net.OpError{Op: "dial", Err: &net.DNSError{IsTimeout: true}}); got != NoSuchHost {
		t.Errorf("got %q", got)
	}
}

func TestRetryAfterIsReadInBothFormsAndBounded(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "90": 90 * time.Second, "99999999999999999999": maxRetryAfter,
		time.Now().Add(time.Hour).UTC().Format(http.TimeFormat): time.Hour, "Fri, 31 Dec 9999 23:59:59 GMT": maxRetryAfter,
	} {
		if got := retryAfter(http.Header{"Retry-After": {text}}); got > want || got < want-want/60 {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
