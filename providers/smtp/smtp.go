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
	"strings"
	"unicode"

	"github.com/awda/awda/internal/netguard"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/workflow/shop"
)

// Config is one mail server and account. Its JSON form is what a merchant may set.
type Config struct {
	Host     string `json:"host"`
	Port     int    `json:"port"`
	TLS      string `json:"tls"`  // "starttls", "implicit" or "none"
	From     string `json:"from"` // an address, with or without a display name
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`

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

const maxSettingBytes = 1024

var hostPattern = regexp.MustCompile(`^([\w-]{1,63}\.)*[\w-]{1,63}\.?$`)

// Sender is a providers.Sender. Each message has a connection of its own.
type Sender struct {
	host     string
	address  string
	security security
	from     mail.Address
	username string
	password string
	dialer   *net.Dialer
	tls      *tls.Config
}

// New makes no outside call. It refuses a merchant's settings with shop.FieldErrors.
func New(cfg Config) (*Sender, error) {
	var problems shop.FieldErrors
	require := func(field string, ok bool, problem string) {
		if !ok {
			problems = append(problems, shop.FieldError{Field: field, Problem: problem})
		}
	}
	mode := security(cfg.TLS)
	from, fromOK := parseFrom(cfg.From)
	require("host", isHost(cfg.Host), "must be a host name or an IP address, without a scheme or a port")
	require("port", cfg.Port >= 1 && cfg.Port <= 65535, "must be from 1 to 65535")
	require("tls", mode == startTLS || mode == implicitTLS || mode == noTLS, "must be starttls, implicit or none")
	require("from", fromOK, "must be one email address in Latin letters, such as Store <hello@example.com>")
	require("username", isLine(cfg.Username), "must be one line of at most 1024 bytes")
	require("username", cfg.Username != "" || cfg.Password == "", "is required with a password")
	require("password", isLine(cfg.Password), "must be one line of at most 1024 bytes")
	require("password", cfg.Password != "" || cfg.Username == "", "is required with a username")
	if problems != nil {
		return nil, problems
	}
	return &Sender{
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
func (s *Sender) Send(ctx context.Context, message providers.Message) providers.Result {
	if !isEmail(string(message.To)) {
		return result(providers.Unreachable, "not an email address")
	}
	content, err := s.compose(message)
	if err != nil {
		return result(providers.Rejected, "malformed message")
	}
	if failed := s.deliver(ctx, message.To, content); failed != nil {
		return failed.result(message.To)
	}
	return providers.Result{Outcome: providers.Accepted, ProviderID: s.messageID(message)}
}

func parseFrom(text string) (mail.Address, bool) {
	from, err := mail.ParseAddress(text)
	if err != nil {
		return mail.Address{}, false
	}
	return *from, isLine(text) && isEmail(from.Address) && isASCII(from.Address)
}

func isHost(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil || len(text) <= 253 && hostPattern.MatchString(text)
}

func isEmail(text string) bool {
	normal, err := shop.ParseEmail(text)
	return err == nil && strings.EqualFold(string(normal), text)
}

func isLine(text string) bool {
	return len(text) <= maxSettingBytes && !strings.ContainsFunc(text, unicode.IsControl)
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}
