// Package whatsapp sends templates and free-text answers through Meta's WhatsApp Cloud API. Only a callback that
// carries Awda's reference can settle an unknown outcome.
package whatsapp

import (
	"cmp"
	"context"
	"net/http"
	"regexp"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/httpapi"
	"github.com/awda/awda/providers/internal/results"
	"github.com/awda/awda/providers/internal/setting"
	"github.com/awda/awda/shop"
)

var errNotAnEnglishCode = shop.NewProblem("not_an_english_code", "must be a code for English, such as en or en_US")

const (
	service results.Service = "whatsapp"

	defaultOrigin    = "https://graph.facebook.com"
	versionPath      = "/v26.0/"
	defaultPerSecond = 80
)

var (
	idPattern      = regexp.MustCompile(`^[0-9]{1,32}$`)
	englishPattern = regexp.MustCompile(`^en(_[A-Z]{2})?$`)
)

// Config is one business phone number. Its JSON form is what a merchant may set.
type Config struct {
	PhoneNumberID string `json:"phone_number_id"`
	// BusinessAccountID is optional. With it, Awda can list the account's templates and subscribe the app to it.
	BusinessAccountID string `json:"business_account_id,omitempty"`
	AccessToken       string `json:"access_token" format:"password"`
	AppSecret         string `json:"app_secret" format:"password"` // Meta signs callbacks with it
	VerifyToken       string `json:"verify_token"`                 // Meta sends it when it tests the callback URL
	// EnglishCode is the language of the English templates, such as "en_US". Empty means "en".
	EnglishCode string `json:"english_code,omitempty"`

	// Origin is the API's scheme and host. Empty means Meta's own.
	Origin string `json:"-"`
	// Client makes the calls, and must not repeat them. Nil means the default client.
	Client *http.Client `json:"-"`
}

// sender is one account.
type sender struct {
	api         *httpapi.Client
	numberID    string
	businessID  string
	appSecret   string
	verifyToken string
	englishCode string
	perSecond   int
}

// These are what the account can do besides sending.
var _ interface {
	providers.Listener
	providers.Handshaker
	providers.Checker
	providers.Pacer
	providers.DailyLimiter
	providers.TemplateSubmitter
	providers.PictureUploader
	providers.MediaFetcher
} = (*sender)(nil)

// New makes no outside call. It refuses a merchant's settings with shop.FieldErrors.
func New(cfg Config) (providers.Sender, error) { return newSender(cfg, defaultPerSecond) }

func newSender(cfg Config, perSecond int) (providers.Sender, error) {
	english := cmp.Or(cfg.EnglishCode, string(shop.English))
	var problems setting.Problems
	problems.Require("phone_number_id", idPattern.MatchString(cfg.PhoneNumberID), shop.ErrNotAMetaID)
	problems.Line("access_token", cfg.AccessToken)
	problems.Line("app_secret", cfg.AppSecret)
	problems.Line("verify_token", cfg.VerifyToken)
	problems.Require("business_account_id", cfg.BusinessAccountID == "" || idPattern.MatchString(cfg.BusinessAccountID), shop.ErrNotAMetaID)
	problems.Require("english_code", englishPattern.MatchString(english), errNotAnEnglishCode)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	api, err := httpapi.New(httpapi.Config{
		Service: service, Origin: cmp.Or(cfg.Origin, defaultOrigin), Client: cfg.Client, Authorization: "Bearer " + cfg.AccessToken,
	})
	if err != nil {
		return nil, err
	}
	return &sender{
		api:         api,
		numberID:    cfg.PhoneNumberID,
		businessID:  cfg.BusinessAccountID,
		appSecret:   cfg.AppSecret,
		verifyToken: cfg.VerifyToken,
		englishCode: english,
		perSecond:   perSecond,
	}, nil
}

// Send makes one attempt. A message that Meta holds back for assessment counts
// as accepted, since it may yet be released.
func (s *sender) Send(ctx context.Context, message providers.Message) providers.Result {
	body, err := s.compose(message)
	if err != nil {
		return service.Isolated(providers.Rejected, err.Error())
	}
	reply, failure := s.api.PostJSON(ctx, versionPath+s.numberID+"/messages", nil, body)
	if reply == nil {
		return failure
	}
	if id := reply.Body.Get("messages.0.id").Str; reply.OK() && id != "" {
		recipient := contactIn(reply.Body.Get("contacts.0")).idsBeside(message.To)
		return providers.Result{Outcome: providers.Accepted, ProviderID: id, Recipient: recipient}
	}
	failure = errorResult(reply)
	if message.Answer && failure.Malformed { // someone typed it, and one odd text must not pause the reminders
		return service.Isolated(providers.Rejected, reply.Body.Get("error.code").String())
	}
	return message.Template.Blame(failure)
}

// PerSecond is the number's throughput.
func (s *sender) PerSecond() int { return s.perSecond }

// languageCode returns the code of the account's templates in a language.
func (s *sender) languageCode(language shop.Language) string {
	if language == shop.English {
		return s.englishCode
	}
	return string(shop.Arabic)
}
