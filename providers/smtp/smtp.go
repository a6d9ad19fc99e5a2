// Package smtp sends email through a merchant's own mail server.
package smtp

import (
	"context"
	"crypto/tls"
	"net"
	"net/mail"
	"net/netip"
	"regexp"
	"strconv"

	"github.com/awda/awda/internal/base/netguard"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/email"
	"github.com/awda/awda/providers/internal/results"
	"github.com/awda/awda/providers/internal/setting"
	"github.com/awda/awda/shop"
)

var (
	errNotAMailHost         = shop.NewProblem("not_a_mail_host", "must be a host name or an IP address, without a scheme or a port")
	errRequiredWithPassword = shop.NewProblem("required_with_password", "is required with a password")
	errRequiredWithUsername = shop.NewProblem("required_with_username", "is required with a username")
)

// Config is one mail server and account. Its JSON form is what a merchant may set.
type Config struct {
	Host     string `json:"host"`
	Port     int    `json:"port"`
	TLS      string `json:"tls" enum:"starttls,implicit,none"`
	From     string `json:"from"` // an address, with or without a display name
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty" format:"password"`

	// Trusted lists the private networks that Host may resolve to. They are
	// also the only ones that may be reached without TLS.
	Trusted []netip.Prefix `json:"-"`
}

type security string

const (
	startTLS    security = "starttls"
	implicitTLS security = "implicit"
	noTLS       security = "none"
)

const service results.Service = "smtp"

var hostPattern = regexp.MustCompile(`^([\w-]{1,63}\.)*[\w-]{1,63}\.?$`)

// sender is one account. Each message has a connection of its own.
type sender struct {
	host     string
	address  string
	security security
	from     mail.Address
	username string
	password string
	dialer   *net.Dialer
	tls      *tls.Config
}

// These are what the account can do besides sending.
var _ interface {
	providers.Checker
} = (*sender)(nil)

// New makes no outside call. It refuses a merchant's settings with shop.FieldErrors.
func New(cfg Config) (providers.Sender, error) {
	var problems setting.Problems
	mode := security(cfg.TLS)
	problems.Require("host", isHost(cfg.Host), errNotAMailHost)
	problems.Require("port", cfg.Port >= 1 && cfg.Port <= 65535, shop.ErrOutOfRange(1, 65535))
	problems.Require("tls", mode == startTLS || mode == implicitTLS || mode == noTLS, shop.ErrNotAChoice("starttls, implicit or none"))
	from := email.From(&problems, cfg.From)
	problems.OptionalLine("username", cfg.Username)
	problems.Require("username", cfg.Username != "" || cfg.Password == "", errRequiredWithPassword)
	problems.OptionalLine("password", cfg.Password)
	problems.Require("password", cfg.Password != "" || cfg.Username == "", errRequiredWithUsername)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return &sender{
		host:     cfg.Host,
		address:  net.JoinHostPort(cfg.Host, strconv.Itoa(cfg.Port)),
		security: mode,
		from:     from,
		username: cfg.Username,
		password: cfg.Password,
		dialer:   netguard.Guard{Trusted: cfg.Trusted, TrustedOnly: mode == noTLS}.Dialer(),
		tls:      &tls.Config{ServerName: cfg.Host, MinVersion: tls.VersionTLS12},
	}, nil
}

// Send makes one attempt.
func (s *sender) Send(ctx context.Context, message providers.Message) providers.Result {
	if !email.IsAddress(string(message.To)) {
		return service.Result(providers.Unreachable, "not an email address")
	}
	content, err := s.compose(message)
	if err != nil {
		return service.Isolated(providers.Rejected, "malformed message")
	}
	if failed := s.deliver(ctx, message.To, content); failed != nil {
		return failed.result(message.To)
	}
	return providers.Result{Outcome: providers.Accepted, ProviderID: s.messageID(message)}
}

// Check runs a delivery up to the recipient, and sends no mail. Many servers wait until then to say that they need a
// sign-in, refuse the sender or will not relay.
func (s *sender) Check(ctx context.Context) providers.Result {
	if failed := s.dryRun(ctx); failed != nil {
		return failed.result(checkRecipient)
	}
	return providers.Result{Outcome: providers.Accepted}
}

func isHost(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil || len(text) <= 253 && hostPattern.MatchString(text)
}
