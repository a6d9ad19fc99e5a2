// Package unifonic sends SMS through Unifonic, and looks them up afterwards.
package unifonic

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/workflow/shop"
)

const (
	defaultOrigin   = "https://el.cloud.unifonic.com"
	sendPath        = "/rest/SMS/messages"
	lookupPath      = "/rest/SMS/Messages/GetMessagesDetails"
	maxSettingBytes = 256
)

// Config is one Unifonic account. Its JSON form is what a merchant may set.
type Config struct {
	AppSID   string `json:"app_sid"`
	SenderID string `json:"sender_id"`

	// Origin is the API's scheme and host. Empty means Unifonic's own.
	Origin string `json:"-"`
	// Client makes the calls, and must not repeat them. Nil means the default client.
	Client *http.Client `json:"-"`
}

// Sender is a providers.Sender and a providers.Finder.
type Sender struct {
	appSID   string
	senderID string
	origin   string
	client   http.Client
}

// New makes no outside call. It refuses a merchant's settings with shop.FieldErrors.
func New(cfg Config) (*Sender, error) {
	var problems shop.FieldErrors
	check := func(field, value string) {
		switch {
		case strings.TrimSpace(value) == "":
			problems = append(problems, shop.FieldError{Field: field, Problem: "is required"})
		case len(value) > maxSettingBytes || strings.ContainsFunc(value, unicode.IsControl):
			problems = append(problems, shop.FieldError{Field: field, Problem: "must be one line of at most 256 bytes"})
		}
	}
	check("app_sid", cfg.AppSID)
	check("sender_id", cfg.SenderID)
	if problems != nil {
		return nil, problems
	}

	origin := strings.TrimSuffix(cmp.Or(cfg.Origin, defaultOrigin), "/")
	if parsed, err := url.Parse(origin); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("unifonic: the API's origin must be an http or https URL")
	}
	client := *cmp.Or(cfg.Client, http.DefaultClient)
	// A redirect could repeat the message, and would take the secret elsewhere.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Sender{appSID: cfg.AppSID, senderID: cfg.SenderID, origin: origin, client: client}, nil
}

// Send makes one attempt.
func (s *Sender) Send(ctx context.Context, message providers.Message) providers.Result {
	if message.Text == "" { // Unifonic's refusal would be taken for a fault of the account
		return result(providers.Rejected, "empty text")
	}
	sent, failure := call[record](ctx, s, sendPath, url.Values{
		"SenderID":      {s.senderID},
		"Recipient":     {strings.TrimPrefix(string(message.To), "+")},
		"Body":          {message.Text},
		"CorrelationID": {message.Reference},
		"async":         {"false"},
	})
	if sent == nil {
		return failure
	}
	return sent.result()
}

// Find looks a message up by the reference that it was sent with.
func (s *Sender) Find(ctx context.Context, message providers.Message) providers.Result {
	reference := message.Reference
	best := result(providers.Unknown, "not found")
	if reference == "" { // no filter would match every message
		return best
	}
	found, failure := call[page](ctx, s, lookupPath, url.Values{"CorrelationID": {reference}})
	if found == nil {
		return providers.Result{Outcome: providers.Unknown, Code: failure.Code, RetryAfter: failure.RetryAfter}
	}
	for _, hit := range found.Messages {
		if candidate := hit.result(); hit.CorrelationID == scalar(reference) && weight(candidate) > weight(best) {
			best = candidate
		}
	}
	return best
}

// weight orders the hits for one reference. A failure allows another message,
// so it counts only if nothing says otherwise.
func weight(r providers.Result) int {
	switch r.Outcome {
	case providers.Delivered:
		return 3
	case providers.Accepted:
		return 2
	case providers.Unreachable, providers.Rejected:
		return 1
	default:
		return 0
	}
}
