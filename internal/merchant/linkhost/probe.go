package linkhost

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/awda/awda/internal/base/netguard"
)

// The proofs are served under the paths of the two kinds of link, since a merchant's proxy may forward no other path.
var proofRoutes = []string{"/c/proof/", "/u/proof/"}

// Mount adds the routes by which this installation recognises itself.
func (h Hosts) Mount(router chi.Router) {
	for _, route := range proofRoutes {
		router.Get(route+"{challenge}", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "no-store")
			_, _ = io.WriteString(w, h.proof(chi.URLParam(r, "challenge"))) // a failure means that the client has gone
		})
	}
}

func (h Hosts) proof(challenge string) string {
	return string(h.Hasher.Hash("", "link host:"+challenge))
}

func (h Hosts) secure() bool { return strings.HasPrefix(h.PublicURL, "https:") }

func (h Hosts) origin(host string) string {
	if h.secure() {
		return "https://" + host
	}
	return "http://" + host
}

// probe checks that a host leads to this installation. It sends a random challenge, whose answer needs this installation's key.
func (h Hosts) probe(ctx context.Context, host string) error {
	guard := netguard.Guard{Trusted: h.Trusted, TrustedOnly: !h.secure()}
	client := &http.Client{
		Timeout:       h.CallTimeout,
		Transport:     &http.Transport{DialContext: guard.Dialer().DialContext, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	for _, route := range proofRoutes {
		challenge := rand.Text()
		answer, err := fetch(ctx, client, h.origin(host)+route+challenge)
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		switch {
		case errors.Is(err, netguard.ErrForbidden):
			return errHostNotPublic
		case untrusted:
			return errHostCertificate
		case err != nil:
			return errHostSilent
		case answer != h.proof(challenge):
			return errHostElsewhere
		}
	}
	return nil
}

func fetch(ctx context.Context, client *http.Client, url string) (string, error) {
	const enough = 256
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, enough))
	return string(body), err
}
