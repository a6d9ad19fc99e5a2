package outgoing

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/awda/awda/internal/base/netguard"
)

const (
	maxReplyRunes    = 2000
	maxHeaderBytes   = 64 << 10
	replyBodyTimeout = time.Second     // short, because the status decides the attempt and the body is only logged
	idleTimeout      = 4 * time.Second // shorter than common servers keep an idle connection
	maxRetryAfter    = 24 * time.Hour
)

// Failure says why an attempt failed.
type Failure string

// The failures.
const (
	Refused     Failure = "status"
	Redirected  Failure = "redirect"
	TimedOut    Failure = "timeout"
	NoSuchHost  Failure = "dns"
	BadTLS      Failure = "tls"
	Forbidden   Failure = "address"
	Unreachable Failure = "connection"
)

// Explain says what went wrong. It quotes no error, which could describe the operator's network.
func (f Failure) Explain() string {
	return map[Failure]string{
		Refused:     "the endpoint answered with a status other than 2xx",
		Redirected:  "the endpoint redirected, and redirects are not followed; register the final URL",
		TimedOut:    "the endpoint did not answer in time",
		NoSuchHost:  "the endpoint's name does not resolve",
		BadTLS:      "the endpoint's certificate is not valid, or it does not speak TLS",
		Forbidden:   "the endpoint's address is not public",
		Unreachable: "the connection failed, or was closed without an answer",
	}[f]
}

// postResult is what came of one request.
type postResult struct {
	status     int // zero if there was none
	failure    Failure
	reply      string
	retryAfter time.Duration
	took       time.Duration
}

// client posts webhooks. It uses transports directly and not an http.Client, so it follows no redirect and uses no
// proxy.
type client struct {
	transports map[string]*http.Transport // by scheme
	timeout    time.Duration
}

func newClient(urls urlChecker, timeout time.Duration) client {
	c := client{transports: map[string]*http.Transport{}, timeout: timeout}
	for _, scheme := range []string{"http", "https"} {
		dialer := urls.guard(scheme).Dialer()
		dialer.Timeout = timeout // a transport lets a dial outlive its request
		c.transports[scheme] = &http.Transport{
			DialContext: dialer.DialContext, TLSHandshakeTimeout: timeout, DisableCompression: true,
			MaxIdleConnsPerHost: attemptsAtOnce, IdleConnTimeout: idleTimeout, MaxResponseHeaderBytes: maxHeaderBytes,
		}
	}
	return c
}

func (c client) closeIdle() {
	for _, transport := range c.transports {
		transport.CloseIdleConnections()
	}
}

func (c client) post(ctx context.Context, url string, header http.Header, body []byte) postResult {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return postResult{failure: Unreachable}
	}
	request.Header = header
	began := time.Now()
	response, err := c.transports[request.URL.Scheme].RoundTrip(request)
	if err != nil {
		return postResult{failure: classify(err), took: time.Since(began)}
	}
	defer response.Body.Close()
	a := postResult{status: response.StatusCode, retryAfter: retryAfter(response.Header), took: time.Since(began)}
	switch a.status / 100 {
	case 2:
	case 3:
		a.failure = Redirected
	default:
		a.failure = Refused
	}
	// The body is closed as well, because cancelling the context does not end a read from an upgraded connection.
	defer time.AfterFunc(replyBodyTimeout, func() { cancel(); response.Body.Close() }).Stop()
	start, _ := io.ReadAll(io.LimitReader(response.Body, maxReplyRunes*utf8.UTFMax)) // after an error, the part that arrived is still logged
	a.reply = printable(start)
	return a
}

func classify(err error) Failure {
	_, unresolved := errors.AsType[*net.DNSError](err)
	_, uncertified := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	network, _ := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, netguard.ErrForbidden):
		return Forbidden
	case unresolved:
		return NoSuchHost
	case uncertified, notTLS:
		return BadTLS
	case network != nil && network.Timeout():
		return TimedOut
	}
	return Unreachable
}

// retryAfter reads either form of the header, and gives zero for none.
func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	if at, err := http.ParseTime(text); err == nil {
		return min(time.Until(at), maxRetryAfter)
	}
	return 0
}

// printable turns the start of a reply into valid text, whatever its bytes.
func printable(reply []byte) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !unicode.IsSpace(r) {
			return utf8.RuneError
		}
		return r
	}, string(reply)))
	return string(runes[:min(len(runes), maxReplyRunes)])
}
