// Package twilio sends SMS through Twilio. A callback that bears our reference
// settles an unknown outcome, and so does finding the message in Twilio's list.
package twilio

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/httpapi"
	"github.com/awda/awda/providers/internal/notice"
	"github.com/awda/awda/providers/internal/results"
	"github.com/awda/awda/providers/internal/setting"
	"github.com/awda/awda/shop"
)

var (
	errNotASID        = shop.NewProblem1[string]("not_a_sid", "must be $prefix and 32 hexadecimal digits")
	errFromAndService = shop.NewProblem("from_and_service", "cannot be given with messaging_service_sid")
)

const (
	service results.Service = "twilio"

	defaultOrigin   = "https://api.twilio.com"
	validitySeconds = "600"          // in Twilio's queue, where the default is ten hours
	callbackRetries = "#rc=3&rp=all" // by default Twilio retries once, and only if it cannot connect
	maxBodyUnits    = 1600
)

var (
	accountPattern = regexp.MustCompile(`^AC[0-9a-fA-F]{32}$`)
	servicePattern = regexp.MustCompile(`^MG[0-9a-fA-F]{32}$`)
)

// Config is one Twilio account. Its JSON form is what a merchant may set.
type Config struct {
	AccountSID string `json:"account_sid"`
	AuthToken  string `json:"auth_token" format:"password"`
	// Exactly one of From and MessagingServiceSID says who sends.
	From                string `json:"from,omitempty"`
	MessagingServiceSID string `json:"messaging_service_sid,omitempty"`

	// Origin is the API's scheme and host. Empty means Twilio's own.
	Origin string `json:"-"`
	// Client makes the calls, and must not repeat them. Nil means the default client.
	Client *http.Client `json:"-"`
	// CallbackURL is where Twilio reports on messages. Empty asks for no reports.
	CallbackURL string `json:"-"`
}

// sender is one account.
type sender struct {
	api         *httpapi.Client
	accountPath string
	authToken   string
	from        string
	serviceSID  string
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
	problems.Require("account_sid", accountPattern.MatchString(cfg.AccountSID), errNotASID("AC"))
	problems.Line("auth_token", cfg.AuthToken)
	if cfg.MessagingServiceSID == "" {
		problems.Line("from", cfg.From)
	} else {
		problems.Require("from", cfg.From == "", errFromAndService)
		problems.Require("messaging_service_sid", servicePattern.MatchString(cfg.MessagingServiceSID), errNotASID("MG"))
	}
	if err := cmp.Or(problems.Err(), notice.CheckURL(service, cfg.CallbackURL)); err != nil {
		return nil, err
	}
	api, err := httpapi.New(httpapi.Config{
		Service: service, Origin: cmp.Or(cfg.Origin, defaultOrigin), Client: cfg.Client,
		Authorization: "Basic " + base64.StdEncoding.EncodeToString([]byte(cfg.AccountSID+":"+cfg.AuthToken)),
	})
	if err != nil {
		return nil, err
	}
	return &sender{
		api:         api,
		accountPath: "/2010-04-01/Accounts/" + cfg.AccountSID,
		authToken:   cfg.AuthToken,
		from:        cfg.From,
		serviceSID:  cfg.MessagingServiceSID,
		callbackURL: cfg.CallbackURL,
	}, nil
}

// Send makes one attempt.
func (s *sender) Send(ctx context.Context, message providers.Message) providers.Result {
	if message.Text == "" || len(utf16.Encode([]rune(message.Text))) > maxBodyUnits {
		return service.Isolated(providers.Rejected, "text empty or too long")
	}
	form := url.Values{"To": {string(message.To)}, "Body": {message.Text}, "ValidityPeriod": {validitySeconds}}
	if s.serviceSID != "" {
		form.Set("MessagingServiceSid", s.serviceSID)
	} else {
		form.Set("From", s.from)
	}
	if s.callbackURL != "" {
		form.Set("StatusCallback", notice.WithReference(s.callbackURL, message.Reference)+callbackRetries)
	}
	reply, failure := s.api.PostForm(ctx, s.messagesPath(), form)
	switch {
	case reply == nil:
		return failure
	case reply.OK() && reply.Body.Get("sid").Str != "":
		return recordResult(reply.Body, message.To)
	}
	return errorResult(reply, message.To)
}

// Check tries the token, whether the account is active, and whether it owns its number.
func (s *sender) Check(ctx context.Context) providers.Result {
	reply, failure := s.api.Get(ctx, s.accountPath+".json", nil)
	if reply == nil {
		return failure
	}
	switch status := reply.Body.Get("status").Str; {
	case reply.OK() && status == "active":
		return s.checkSender(ctx)
	case reply.OK() && (status == "suspended" || status == "closed"):
		return service.Result(providers.BadCredential, "account "+status)
	}
	return errorResult(reply, "")
}

// checkSender tests the sender only if it is a phone number, because Twilio gives no list of sender names or services to
// compare with.
func (s *sender) checkSender(ctx context.Context) providers.Result {
	untried := service.WithCause(providers.Accepted, "", providers.SenderUntried)
	if !strings.HasPrefix(s.from, "+") {
		return untried
	}
	reply, failure := s.api.Get(ctx, s.accountPath+"/IncomingPhoneNumbers.json", url.Values{"PhoneNumber": {s.from}})
	if reply == nil {
		return failure
	}
	numbers := reply.Body.Get("incoming_phone_numbers")
	if !reply.OK() || !numbers.IsArray() {
		return untried
	}
	for _, number := range numbers.Array() {
		if number.Get("phone_number").Str == string(notice.Phone(s.from)) && number.Get("capabilities.sms").String() != "false" {
			return providers.Result{Outcome: providers.Accepted}
		}
	}
	return service.WithCause(providers.BadConfig, "", providers.SenderNotAllowed)
}

func (s *sender) messagesPath() string { return s.accountPath + "/Messages.json" }

// SenderName implements [providers.NamedSender].
func (s *sender) SenderName() string { return s.from }
