package app

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/report"
)

// callsPerLease is how many call timeouts must fit in a lease: a send needs time for two reads of the store, the
// permit, and the call to the provider.
const callsPerLease = 4

// Settings is what the host sets. The tags make each field a flag and an environment variable.
type Settings struct {
	DatabaseURL string `env:"AWDA_DATABASE_URL" placeholder:"URL" help:"PostgreSQL 15 or later. Without it, Awda runs its own under the data directory."`
	DataDir     string `env:"AWDA_DATA_DIR" placeholder:"DIR" help:"Where the embedded database and its secrets live (default: ~/.local/share/awda)."`
	Listen      string `env:"AWDA_LISTEN" default:"127.0.0.1:8080" help:"The address to serve plain HTTP on."`
	PublicURL   string `env:"AWDA_PUBLIC_URL" placeholder:"URL" help:"The base of links, callbacks and subscriptions (default: from the listening address)."`

	SecretKey    []string `env:"AWDA_SECRET_KEY" placeholder:"KEY" help:"The encryption key: base64 of 32 bytes. A list rotates, newest first."`
	AdminToken   string   `env:"AWDA_ADMIN_TOKEN" placeholder:"TOKEN" help:"The bearer token for every store's API, and for /metrics."`
	MetricsToken string   `env:"AWDA_METRICS_TOKEN" placeholder:"TOKEN" help:"A bearer token for /metrics alone."`

	SallaAppID         string   `env:"AWDA_SALLA_APP_ID" name:"salla-app-id" placeholder:"ID" help:"The app's id, from the Partners portal."`
	SallaClientID      string   `env:"AWDA_SALLA_CLIENT_ID" name:"salla-client-id" placeholder:"ID" help:"The app's OAuth client id, for refreshing tokens."`
	SallaClientSecret  string   `env:"AWDA_SALLA_CLIENT_SECRET" placeholder:"SECRET" help:"The app's OAuth client secret."`
	SallaWebhookSecret []string `env:"AWDA_SALLA_WEBHOOK_SECRET" placeholder:"SECRET" help:"The app's webhook secret. A list rotates."`
	SallaAPIURL        string   `env:"AWDA_SALLA_API_URL" name:"salla-api-url" default:"https://api.salla.dev" help:"The origin of Salla's API."`
	SallaAccountsURL   string   `env:"AWDA_SALLA_ACCOUNTS_URL" name:"salla-accounts-url" default:"https://accounts.salla.sa" help:"The origin of Salla's accounts service."`
	SallaDashboardURL  string   `env:"AWDA_SALLA_DASHBOARD_URL" name:"salla-dashboard-url" default:"https://s.salla.sa" help:"The origin of Salla's dashboard, which alone may frame the console."`

	UnifonicAPIURL  string         `env:"AWDA_UNIFONIC_API_URL" name:"unifonic-api-url" default:"https://el.cloud.unifonic.com" help:"The origin of Unifonic's API."`
	WhatsAppAPIURL  string         `env:"AWDA_WHATSAPP_API_URL" name:"whatsapp-api-url" default:"https://graph.facebook.com" help:"The origin of WhatsApp's Cloud API."`
	TwilioAPIURL    string         `env:"AWDA_TWILIO_API_URL" name:"twilio-api-url" default:"https://api.twilio.com" help:"The origin of Twilio's API."`
	TaqnyatAPIURL   string         `env:"AWDA_TAQNYAT_API_URL" name:"taqnyat-api-url" default:"https://api.taqnyat.sa" help:"The origin of Taqnyat's API."`
	ResendAPIURL    string         `env:"AWDA_RESEND_API_URL" name:"resend-api-url" default:"https://api.resend.com" help:"The origin of Resend's API."`
	TrustedNetworks []netip.Prefix `env:"AWDA_TRUSTED_NETWORKS" placeholder:"CIDR" help:"Private networks that merchants' hosts may resolve to, and in which the public URL may lie."`

	ReconcileSchedule string `env:"AWDA_RECONCILE_SCHEDULE" default:"@every 10m" help:"When each store is swept: a cron spec of five fields, or a descriptor such as @hourly."`

	CallTimeout  time.Duration `env:"AWDA_CALL_TIMEOUT" default:"10s" help:"The time limit on one call to a store or an HTTP provider."`
	Lease        time.Duration `env:"AWDA_LEASE" default:"60s" help:"How long a dead process holds its claims; at least four call timeouts."`
	RetryBase    time.Duration `env:"AWDA_RETRY_BASE" default:"30s" help:"The first wait before a retry. It doubles, up to an hour."`
	UnknownGrace time.Duration `env:"AWDA_UNKNOWN_GRACE" default:"1h" help:"How long an unknown outcome waits for evidence before review."`

	KeepEvents            time.Duration `env:"AWDA_KEEP_EVENTS" default:"720h" help:"How long applied events and rendered messages are kept; at least four days."`
	KeepCarts             time.Duration `env:"AWDA_KEEP_CARTS" default:"9528h" help:"How long closed carts and orders are kept; at least 90 days."`
	GuardWindow           time.Duration `env:"AWDA_GUARD_WINDOW" default:"24h" help:"How far back the guard looks."`
	GuardMessages         int           `env:"AWDA_GUARD_MESSAGES" default:"200" help:"The fewest messages on which the guard judges a store or a channel."`
	GuardEvents           int           `env:"AWDA_GUARD_EVENTS" default:"10" help:"The fewest events of one kind for which the guard pauses anything."`
	GuardStalePercent     float64       `env:"AWDA_GUARD_STALE_PERCENT" default:"3" help:"The most stale messages in a hundred; 0 for no limit."`
	GuardUnknownPercent   float64       `env:"AWDA_GUARD_UNKNOWN_PERCENT" default:"4" help:"The most unknown outcomes in a hundred; 0 for no limit."`
	GuardOptOutPercent    float64       `env:"AWDA_GUARD_OPT_OUT_PERCENT" default:"4" help:"The most opt-outs, for every hundred messages of a channel; 0 for no limit."`
	GuardComplaintPercent float64       `env:"AWDA_GUARD_COMPLAINT_PERCENT" default:"0.3" help:"The most complaints, for every hundred messages of a channel; 0 for no limit."`
	MetaSettings
	MailSettings
	HostSettings

	LogLevel slog.Level `env:"AWDA_LOG_LEVEL" default:"info" help:"One of debug, info, warn and error."`
}

// check names every setting that is wrong, before anything is started or stored.
func (s Settings) check() error {
	var problems []error
	require := func(ok bool, name, problem string) {
		if !ok {
			problems = append(problems, fmt.Errorf("%s: %s", name, problem))
		}
	}
	const notURL = "must be an http or https URL with no query"
	_, _, err := net.SplitHostPort(s.Listen)
	require(err == nil, "AWDA_LISTEN", "must be a host and port, such as 127.0.0.1:8080")
	require(s.PublicURL == "" || isBaseURL(s.PublicURL), "AWDA_PUBLIC_URL", notURL)
	require(isBaseURL(s.SallaAPIURL), "AWDA_SALLA_API_URL", notURL)
	require(isBaseURL(s.SallaAccountsURL), "AWDA_SALLA_ACCOUNTS_URL", notURL)
	require(isBaseURL(s.SallaDashboardURL), "AWDA_SALLA_DASHBOARD_URL", notURL)
	require(isBaseURL(s.UnifonicAPIURL), "AWDA_UNIFONIC_API_URL", notURL)
	require(isBaseURL(s.WhatsAppAPIURL), "AWDA_WHATSAPP_API_URL", notURL)
	require(isBaseURL(s.TwilioAPIURL), "AWDA_TWILIO_API_URL", notURL)
	require(isBaseURL(s.TaqnyatAPIURL), "AWDA_TAQNYAT_API_URL", notURL)
	require(isBaseURL(s.ResendAPIURL), "AWDA_RESEND_API_URL", notURL)
	_, err = parseSchedule(s.ReconcileSchedule)
	require(err == nil, "AWDA_RECONCILE_SCHEDULE", fmt.Sprint(err))
	require(s.CallTimeout > 0, "AWDA_CALL_TIMEOUT", "must be more than zero")
	require(s.Lease/callsPerLease >= s.CallTimeout, "AWDA_LEASE", "must be at least four times AWDA_CALL_TIMEOUT")
	require(s.RetryBase > 0, "AWDA_RETRY_BASE", "must be more than zero")
	require(s.UnknownGrace >= 0, "AWDA_UNKNOWN_GRACE", "must not be negative")
	require(s.KeepEvents >= 96*time.Hour, "AWDA_KEEP_EVENTS", "must be at least 96h, for late receipts and lookups")
	require(s.KeepCarts >= 2160*time.Hour, "AWDA_KEEP_CARTS", "must be at least 2160h, since a forgotten cart could be reminded again")
	require(s.GuardWindow >= 0, "AWDA_GUARD_WINDOW", "must not be negative")
	require(s.GuardMessages >= 0, "AWDA_GUARD_MESSAGES", "must not be negative")
	require(s.GuardEvents >= 0, "AWDA_GUARD_EVENTS", "must not be negative")
	percent := func(name string, value float64) { require(value >= 0 && value <= 100, name, "must be from 0 to 100") }
	percent("AWDA_GUARD_STALE_PERCENT", s.GuardStalePercent)
	percent("AWDA_GUARD_UNKNOWN_PERCENT", s.GuardUnknownPercent)
	percent("AWDA_GUARD_OPT_OUT_PERCENT", s.GuardOptOutPercent)
	percent("AWDA_GUARD_COMPLAINT_PERCENT", s.GuardComplaintPercent)
	s.checkMeta(require)
	s.checkHost(require)
	_, err = s.mailSender()
	require(err == nil, "AWDA_SMTP_URL", fmt.Sprint(err))
	_, err = s.hostAddresses()
	require(err == nil, "AWDA_HOST_EMAIL", fmt.Sprint(err))

	embedded := s.DatabaseURL == ""
	if !embedded || len(s.SecretKey) > 0 {
		_, err := seal.ParseKeys(s.SecretKey)
		require(err == nil, "AWDA_SECRET_KEY", fmt.Sprint(err))
	}
	require(embedded || s.AdminToken != "", "AWDA_ADMIN_TOKEN", "missing; make one with `openssl rand -hex 24`")
	return errors.Join(problems...)
}

func (s Settings) guardLimits() report.Limits {
	return report.Limits{
		Window: s.GuardWindow, Messages: s.GuardMessages, Events: s.GuardEvents,
		StalePercent: s.GuardStalePercent, UnknownPercent: s.GuardUnknownPercent,
	}
}

func isBaseURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && !strings.ContainsAny(text, "?# ")
}
