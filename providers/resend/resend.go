// Package resend sends email through Resend, which recognises a repeat of a message by its idempotency key.
package resend

import (
	"cmp"
	"context"
	"net/http"
	"net/mail"
	"net/url"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/email"
	"github.com/awda/awda/providers/internal/httpapi"
	"github.com/awda/awda/providers/internal/results"
	"github.com/awda/awda/providers/internal/setting"
	"github.com/awda/awda/shop"
)

var errNotASigningSecret = shop.NewProblem("not_a_signing_secret", "must be the webhook's signing secret, which starts with whsec_")

const (
	service results.Service = "resend"

	defaultOrigin = "https://api.resend.com"
	perSecond     = 2              // the lower of the two rates that Resend publishes
	replayWindow  = 23 * time.Hour // Resend remembers a key for 24
)

// Config is one Resend account. Its JSON form is what a merchant may set.
type Config struct {
	APIKey        string `json:"api_key" format:"password"`
	From          string `json:"from"` // an address, with or without a display name
	WebhookSecret string `json:"webhook_secret" format:"password"`

	// Origin is the API's scheme and host. Empty means Resend's own.
	Origin string `json:"-"`
	// Client makes the calls, and must not repeat them. Nil means the default client.
	Client *http.Client `json:"-"`
}

// sender is one account.
type sender struct {
	api     *httpapi.Client
	from    mail.Address
	webhook *standardwebhooks.Webhook
}

// These are what the account can do besides sending.
var _ interface {
	providers.Replayer
	providers.Listener
	providers.Checker
	providers.Pacer
} = (*sender)(nil)

// New makes no outside call. It refuses a merchant's settings with shop.FieldErrors.
func New(cfg Config) (providers.Sender, error) {
	var problems setting.Problems
	problems.Line("api_key", cfg.APIKey)
	from := email.From(&problems, cfg.From)
	webhook, err := standardwebhooks.NewWebhook(cfg.WebhookSecret)
	problems.Require("webhook_secret", err == nil && setting.IsLine(cfg.WebhookSecret) && strings.HasPrefix(cfg.WebhookSecret, "whsec_"),
		errNotASigningSecret)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	api, err := httpapi.New(httpapi.Config{
		Service: service, Origin: cmp.Or(cfg.Origin, defaultOrigin), Client: cfg.Client, Authorization: "Bearer " + cfg.APIKey,
	})
	if err != nil {
		return nil, err
	}
	return &sender{api: api, from: from, webhook: webhook}, nil
}

// Send makes one attempt, under the message's reference as its idempotency key.
func (s *sender) Send(ctx context.Context, message providers.Message) providers.Result {
	switch {
	case !email.IsAddress(string(message.To)):
		return service.Result(providers.Unreachable, "not an email address")
	case message.Reference == "" || !email.FitsBrackets(message.Reference+message.UnsubscribeURL) || !email.CanReplyTo(message.ReplyTo):
		return service.Isolated(providers.Rejected, "malformed message")
	}
	reply, failure := s.api.PostJSON(ctx, "/emails", http.Header{"Idempotency-Key": {message.Reference}}, s.compose(message))
	if reply == nil {
		return failure
	}
	if id := reply.Body.Get("id").Str; reply.OK() && id != "" {
		return providers.Result{Outcome: providers.Accepted, ProviderID: id}
	}
	return errorResult(reply)
}

// Check looks for the sender's domain among the verified ones. A key that may only send cannot list domains, but
// Resend's error then shows that the key is valid.
func (s *sender) Check(ctx context.Context) providers.Result {
	reply, failure := s.api.Get(ctx, "/domains", url.Values{"limit": {"100"}})
	switch {
	case reply == nil:
		return failure
	case reply.OK() && reply.Body.IsObject():
		return s.checkDomain(reply.Body)
	case reply.Status == http.StatusUnauthorized && reply.Body.Get("name").Str == "restricted_api_key":
		return service.WithCause(providers.Accepted, "", providers.SenderUntried)
	case reply.Status == http.StatusBadRequest: // only the key can be wrong in this request
		return service.Result(providers.BadCredential, cause(reply))
	}
	return errorResult(reply)
}

func (s *sender) checkDomain(list gjson.Result) providers.Result {
	for _, domain := range list.Get("data").Array() {
		if !strings.EqualFold(domain.Get("name").Str, shop.Address(s.from.Address).Domain()) {
			continue
		}
		switch domain.Get("status").Str {
		case "verified":
			return providers.Result{Outcome: providers.Accepted}
		case "not_started", "pending", "failed":
			return service.WithCause(providers.BadConfig, "", providers.SenderNotAllowed)
		}
		return service.WithCause(providers.Accepted, "", providers.SenderUntried) // the other statuses may allow sending
	}
	if !list.Get("data").IsArray() || list.Get("has_more").Bool() {
		return service.WithCause(providers.Accepted, "", providers.SenderUntried)
	}
	return service.WithCause(providers.BadConfig, "", providers.SenderNotAllowed)
}

// ReplayWindow stops short of the time for which Resend remembers a key.
func (*sender) ReplayWindow() time.Duration { return replayWindow }

// PerSecond is the rate of requests that Resend allows a team.
func (*sender) PerSecond() int { return perSecond }
