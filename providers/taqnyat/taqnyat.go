// Package taqnyat sends SMS through Taqnyat. The service has no lookup, no
// idempotency key and no documented callback, so an unknown outcome stays unknown.
package taqnyat

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/httpapi"
	"github.com/awda/awda/providers/internal/results"
	"github.com/awda/awda/providers/internal/setting"
)

const (
	service results.Service = "taqnyat"

	defaultOrigin = "https://api.taqnyat.sa"
	sendPath      = "/v1/messages"
	sendersPath   = "/v1/messages/senders"
	balancePath   = "/account/balance"
)

// Config is one Taqnyat account. Its JSON form is what a merchant may set.
type Config struct {
	Token  string `json:"token" format:"password"`
	Sender string `json:"sender"`

	// Origin is the API's scheme and host. Empty means Taqnyat's own.
	Origin string `json:"-"`
	// Client makes the calls, and must not repeat them. Nil means the default client.
	Client *http.Client `json:"-"`
}

// sender is one account.
type sender struct {
	api  *httpapi.Client
	name string
}

// These are what the account can do besides sending.
var _ interface {
	providers.Checker
	providers.NamedSender
} = (*sender)(nil)

// New makes no outside call. It refuses a merchant's settings with shop.FieldErrors.
func New(cfg Config) (providers.Sender, error) {
	var problems setting.Problems
	problems.Line("token", cfg.Token)
	problems.Line("sender", cfg.Sender)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	api, err := httpapi.New(httpapi.Config{
		Service: service, Origin: cmp.Or(cfg.Origin, defaultOrigin), Client: cfg.Client, Authorization: "Bearer " + cfg.Token,
	})
	if err != nil {
		return nil, err
	}
	return &sender{api: api, name: cfg.Sender}, nil
}

type request struct {
	Recipients []uint64 `json:"recipients"`
	Body       string   `json:"body"`
	Sender     string   `json:"sender"`
}

// Send makes one attempt.
func (s *sender) Send(ctx context.Context, message providers.Message) providers.Result {
	digits := strings.TrimPrefix(string(message.To), "+")
	number, err := strconv.ParseUint(digits, 10, 64)
	if err != nil {
		return service.Result(providers.Unreachable, "not a phone number")
	}
	if message.Text == "" {
		return service.Isolated(providers.Rejected, "empty text")
	}
	reply, failure := s.api.PostJSON(ctx, sendPath, nil, request{[]uint64{number}, message.Text, s.name})
	if reply == nil {
		return failure
	}
	// A success may still reject the number. The lists are text, such as "[966500000001,]".
	lists := func(name string) bool { return strings.Contains(reply.Body.Get(name).String(), digits) }
	switch {
	case reply.OK() && (lists("accepted") || reply.Body.Get("totalCount").Int() > 0):
		return providers.Result{Outcome: providers.Accepted, ProviderID: reply.Body.Get("messageId").String()}
	case reply.OK() && lists("rejected"):
		return service.Result(providers.Unreachable, "number rejected")
	}
	return errorResult(reply)
}

// Check tries the token, the sender's name and the balance.
func (s *sender) Check(ctx context.Context) providers.Result {
	result := s.checkSender(ctx)
	if result.Outcome == providers.Accepted && s.hasNoBalance(ctx) {
		return service.WithCause(providers.BadCredential, "", providers.NoBalance)
	}
	return result
}

func (s *sender) checkSender(ctx context.Context) providers.Result {
	reply, failure := s.api.Get(ctx, sendersPath, nil)
	switch {
	case reply == nil:
		return failure
	case !reply.OK() || !reply.Body.IsObject():
		return errorResult(reply)
	}
	senders := reply.Body.Get("senders")
	if !senders.IsArray() {
		return service.WithCause(providers.Accepted, "", providers.SenderUntried)
	}
	for _, listed := range senders.Array() { // a name is listed once for each destination
		status := listed.Get("status").Str
		if listed.Get("senderName").Str == s.name && (status == "" || strings.EqualFold(status, "active")) {
			return providers.Result{Outcome: providers.Accepted}
		}
	}
	return service.WithCause(providers.BadConfig, "", providers.SenderNotAllowed)
}

// hasNoBalance reports true only if Taqnyat says so.
func (s *sender) hasNoBalance(ctx context.Context) bool {
	reply, _ := s.api.Get(ctx, balancePath, nil)
	if reply == nil || !reply.OK() {
		return false
	}
	balance, err := strconv.ParseFloat(reply.Body.Get("balance").String(), 64)
	return err == nil && balance <= 0
}

// SenderName implements [providers.NamedSender].
func (s *sender) SenderName() string { return s.name }
