package outgoing

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"
)

func TestDeliveryOverTLSSucceedsAtAnAllowedAddressOnly(t *testing.T) {
	echo := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(w, r.Body) // a part fails the test
	}))
	defer echo.Close()
	authority := x509.NewCertPool()
	authority.AddCert(echo.Certificate())
	post := func(trusted ...netip.Prefix) postResult {
		c := newClient(urlChecker{trusted: trusted}, time.Minute)
		defer c.closeIdle()
		c.transports["https"].TLSClientConfig = &tls.Config{RootCAs: authority}
		a := c.post(t.Context(), echo.URL, http.Header{}, []byte("مرحبا"))
		a.took = 0
		return a
	}
	if got := post(netip.MustParsePrefix("127.0.0.0/8")); got != (postResult{status: http.StatusOK, reply: "مرحبا"}) {
		t.Errorf("on a trusted network: %+v", got)
	}
	if got := post(); got != (postResult{failure: Forbidden}) {
		t.Errorf("on a private one: %+v", got)
	}
}
