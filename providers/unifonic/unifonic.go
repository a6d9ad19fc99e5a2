// Package unifonic sends SMS through Unifonic, and looks them up afterwards.
package unifonic

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/httpapi"
	"github.com/awda/awda/providers/internal/notice"
	"github.com/awda/awda/providers/internal/results"
	"github.com/awda/awda/providers/internal/setting"
)

const (
	service results.Service = "unifonic"

	defaultOrigin = "https://el.cloud.unifonic.com"
	sendPath      = "/rest/SMS/messages"
	lookupPath    = "/rest/SMS/Messages/GetMessagesDetails"
)

// Config is one Unifonic account. Its JSON form is what a merchant may set.
type Config struct {
	AppSID   string `json:"app_sid" format:"password"`
	SenderID string `json:"sender_id"`

	// Origin is the API's scheme and host. Empty means Unifonic's own.
	Origin string `json:"-"`
	// Client makes the calls, and must not repeat them. Nil means the default client.
	Client *http.Client `json:"-"`
	// CallbackURL is where Unifonic reports on messages. Empty asks for no reports.
	CallbackURL string `json:"-"`
}

// sender is one account.
type sender struct {
	api         *httpapi.Client
	appSID      string
	senderID    string
	callbackURL string
}

// These are what the account can do besides sending.
var _ interface {
	providers.Finder
	providers.Listener
	providers.Checker
	providers.NamedSender
} = (*sender)(nil)

// New makes no outside call. It refuses a merchant's settings with shop.FieldErrors.
func New(cfg Config) (providers.Sender, error) {
	var problems setting.Problems
	problems.Line("app_sid", cfg.AppSID)
	problems.Line("sender_id", cfg.SenderID)
	if err := cmp.Or(problems.Err(), notice.CheckURL(service, cfg.CallbackURL)); err != nil {
		return nil, err
	}
	api, err := httpapi.New(httpapi.Config{Service: service, Origin: cmp.Or(cfg.Origin, defaultOrigin), Client: cfg.Client})
	if err != nil {
		return nil, err
	}
	return &sender{api: api, appSID: cfg.AppSID, senderID: cfg.SenderID, callbackURL: cfg.CallbackURL}, nil
}

// Send makes one attempt.
func (s *sender) Send(ctx context.Context, message providers.Message) providers.Result {
	if message.Text == "" { // Unifonic's refusal would be taken for a fault of the account
		return service.Isolated(providers.Rejected, "empty text")
	}
	form := url.Values{
		"SenderID":      {s.senderID},
		"Recipient":     {strings.TrimPrefix(string(message.To), "+")},
		"Body":          {message.Text},
		"CorrelationID": {message.Reference},
		"async":         {"false"},
	}
	if s.callbackURL != "" {
		form.Set("statusCallback", notice.WithReference(s.callbackURL, message.Reference))
	}
	sent, failure := s.call(ctx, sendPath, form)
	if sent == nil {
		return failure
	}
	return recordResult(*sent)
}

// Find looks a message up by the reference that it was sent with.
func (s *sender) Find(ctx context.Context, message providers.Message) providers.Result {
	if message.Reference == "" { // a lookup without a filter would match every message
		return service.Strongest(nil)
	}
	found, failure := s.call(ctx, lookupPath, url.Values{"CorrelationID": {message.Reference}})
	if found == nil {
		return results.AsUnknown(failure)
	}
	var hits []providers.Result
	for _, record := range found.Get("messages").Array() {
		if record.Get("CorrelationID").String() == message.Reference {
			hits = append(hits, recordResult(record))
		}
	}
	return service.Strongest(hits)
}

// Check tries the AppSid by looking up a message that does not exist. Only
// sending can try the sender's name.
func (s *sender) Check(ctx context.Context) providers.Result {
	found, failure := s.call(ctx, lookupPath, url.Values{"CorrelationID": {"1"}})
	switch {
	case found != nil, failure.Outcome == providers.Rejected: // how Unifonic says "no match" is not published
		return service.WithCause(providers.Accepted, "", providers.SenderUntried)
	case failure.Outcome == providers.BadCredential:
		return failure
	}
	return results.AsUnknown(failure) // any other error concerns the lookup, and not the account
}

// call returns the data of a clear success, or else nil and what the failure proves.
func (s *sender) call(ctx context.Context, path string, form url.Values) (*gjson.Result, providers.Result) {
	form.Set("AppSid", s.appSID)
	form.Set("responseType", "JSON")
	reply, failure := s.api.PostForm(ctx, path, form)
	switch {
	case reply == nil:
		return nil, failure
	case !succeeded(reply):
		return nil, errorResult(reply)
	}
	return new(reply.Body.Get("data")), providers.Result{}
}

// SenderName implements [providers.NamedSender].
func (s *sender) SenderName() string { return s.senderID }
