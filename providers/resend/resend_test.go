package resend_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/providertest"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/resend"
)

// The secret of the vector that Standard Webhooks publishes.
const webhookSecret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"

var message = providers.Message{Reference: "900000000000000001", To: "noura@example.com", Subject: "Your cart", Text: "It waits."}

var provider = providertest.Provider{
	Open:   (*fakeproviders.Providers).OpenResend,
	Secret: "api_key",
	Can:    providertest.Abilities{Replay: true, Listen: true, PerSecond: 2},
	New: func(site providertest.Site) (providers.Sender, error) {
		return resend.New(providertest.With(site, resend.Config{Origin: site.URL()}))
	},
}

func TestContract(t *testing.T) { providertest.Run(t, provider) }

// account is what these tests use of the sender.
type account interface {
	providers.Sender
	providers.Listener
	providers.Checker
}

func senderAt(t *testing.T, origin string) account {
	t.Helper()
	sender, err := resend.New(resend.Config{APIKey: "re_secret", From: "carts@shop.example", WebhookSecret: webhookSecret, Origin: origin})
	assert.NoError(t, err)
	return sender.(account)
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		status     int
		name, text string
		want       providers.Outcome
		wait       time.Duration
	}{
		{409, "concurrent_idempotent_requests", "", providers.Unknown, 0},
		{409, "invalid_idempotent_request", "", providers.Accepted, 0},
		{429, "rate_limit_exceeded", "", providers.Retry, 3 * time.Second},
		{429, "daily_quota_exceeded", "", providers.Retry, time.Hour},
		{429, "monthly_quota_exceeded", "", providers.Retry, time.Hour},
		{401, "missing_api_key", "", providers.BadCredential, 0},
		{401, "validation_error", "", providers.BadCredential, 0},
		{403, "invalid_api_key", "", providers.BadCredential, 0},
		{400, "validation_error", "API key is invalid", providers.BadCredential, 0},
		{403, "validation_error", "The domain is not verified.", providers.BadConfig, 0},
		{422, "invalid_from_address", "", providers.BadConfig, 0},
		{422, "validation_error", "Invalid `from` field.", providers.BadConfig, 0},
		{422, "validation_error", "Invalid `to` field: noura@example.com", providers.Unreachable, 0},
		{422, "missing_required_field", "", providers.Rejected, 0},
		{400, "validation_error", "", providers.Rejected, 0},
		{404, "not_found", "", providers.Rejected, 0},
		{408, "request_timeout", "", providers.Unknown, 0},
		{409, "something_new", "", providers.Unknown, 0},
		{500, "daily_quota_exceeded", "", providers.Unknown, 0},
	} {
		got := senderAt(t, providertest.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3")
			w.WriteHeader(c.status)
			fmt.Fprintf(w, `{"name":%q,"message":%q}`, c.name, c.text)
		})).Send(t.Context(), message)
		want := providers.Result{
			Outcome: c.want, Code: fmt.Sprintf("resend %d %s", c.status, c.name), RetryAfter: c.wait, RateLimited: c.wait > 0,
		}
		providertest.Same(t, c.text, got, want)
	}
}

func TestRepliesThatAreNotResendsProveNothing(t *testing.T) {
	for status, body := range map[int]string{200: `{}`, 400: ``, 403: `<html>`, 409: `{"name":"noura@example.com"}`} {
		want := providers.Result{Code: fmt.Sprint("resend ", status)}
		if status == http.StatusOK {
			want.Code = "resend unreadable reply"
		}
		providertest.Same(t, body, senderAt(t, providertest.Answering(t, status, body)).Send(t.Context(), message), want)
	}
}

func TestAChangedReplaySendsNothing(t *testing.T) {
	r := providertest.NewRig(t, provider)
	changed := message
	changed.Text = "It still waits."
	r.Send(message, providers.Accepted)
	r.Send(changed, providers.Accepted)
	r.WantAttempts(2, 1)
}

func TestSignatures(t *testing.T) {
	const signature = "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
	for _, c := range []struct {
		age        time.Duration
		signatures string
		want       bool
	}{
		{0, signature, true},
		{4 * time.Minute, "v1,b2xk " + signature, true},
		{0, "v1,b2xk", false},
		{6 * time.Minute, signature, false},
		{-6 * time.Minute, signature, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Until(time.Unix(1614265330, 0).Add(c.age)))
			got := senderAt(t, "http://127.0.0.1").Verify(providers.Callback{
				Header: http.Header{"Svix-Id": {"msg_p5jXN8AQM9LWM0D4loKWxJek"}, "Svix-Timestamp": {"1614265330"}, "Svix-Signature": {c.signatures}},
				Body:   []byte(`{"test": 2432232314}`),
			})
			providertest.Same(t, fmt.Sprint(c), got, c.want)
		})
	}
}

func notices(t *testing.T, event, tags, detail string) []providers.Notice {
	t.Helper()
	body := fmt.Appendf(nil, `{"type":"email.%s","created_at":"2026-03-01T12:00:05.000Z",
		"data":{"email_id":"e1","to":["Noura@example.com"],"tags":{%s}%s}}`, event, tags, detail)
	got, err := senderAt(t, "http://127.0.0.1").Notices(providers.Callback{Body: body})
	assert.NoError(t, err)
	return got
}

const ourTag = `"awda_ref":"900000000000000001"`

func TestEvents(t *testing.T) {
	for _, c := range []struct {
		event, detail string
		want          providers.Outcome
		code          string
	}{
		{"sent", "", providers.Accepted, ""},
		{"scheduled", "", providers.Accepted, ""},
		{"delivery_delayed", "", providers.Accepted, ""},
		{"delivered", "", providers.Delivered, ""},
		{"complained", "", providers.OptedOut, "resend complaint"},
		{"failed", `,"failed":{"reason":"reached_daily_quota"}`, providers.Rejected, "resend failed reached_daily_quota"},
		{"failed", `,"failed":{"reason":"No route to noura@example.com"}`, providers.Rejected, "resend failed"},
		{"bounced", `,"bounce":{"type":"Permanent","subType":"NoEmail"}`, providers.Unreachable, "resend hard bounce"},
		{"bounced", `,"bounce":{"type":"Transient","subType":"MailboxFull"}`, providers.Rejected, "resend soft bounce MailboxFull"},
		{"bounced", `,"bounce":{"type":"Transient","subType":"General"}`, providers.Accepted, "resend soft bounce"},
		{"bounced", `,"bounce":{"type":"Undetermined"}`, providers.Accepted, "resend soft bounce"},
		{"suppressed", `,"suppressed":{"reason":"previous_bounce"}`, providers.Unreachable, "resend previous_bounce"},
		{"suppressed", `,"suppressed":{"reason":"previous_complaint"}`, providers.OptedOut, "resend previous_complaint"},
		{"suppressed", "", providers.Rejected, "resend suppressed"},
	} {
		want := providers.Notice{
			Kind: providers.Receipt, At: time.Date(2026, 3, 1, 12, 0, 5, 0, time.UTC), Reference: message.Reference, Address: message.To,
			Result: providers.Result{Outcome: c.want, Code: c.code, ProviderID: "e1"},
		}
		want.Result.Isolated = c.want == providers.Rejected && c.event != "failed"
		if strings.HasSuffix(c.code, "quota") {
			want.Result.RateLimited, want.Result.RetryAfter = true, time.Hour
		}
		if c.event == "complained" {
			want.Kind = providers.OptOut
		}
		providertest.Same(t, c.event+c.detail, notices(t, c.event, ourTag, c.detail), []providers.Notice{want})
	}
	providertest.Same(t, "an event of no use", notices(t, "opened", ourTag, ""), nil)
	providertest.Same(t, "mail from other software", notices(t, "complained", `"ref":"900000000000000001"`, ""), nil)
}

func TestCheck(t *testing.T) {
	for status, want := range map[int]providers.Outcome{200: providers.BadConfig, 400: providers.BadCredential, 500: providers.Unknown} {
		got := senderAt(t, providertest.Answering(t, status, `{"data":[]}`)).Check(t.Context())
		providertest.Same(t, fmt.Sprint(status), got.Outcome, want)
	}
}

func TestCheckLooksForTheDomain(t *testing.T) {
	for list, want := range map[string]providers.Outcome{
		`{"data":[{"name":"shop.example","status":"verified"}]}`:                  providers.Accepted,
		`{"data":[{"name":"shop.example","status":"pending"}]}`:                   providers.BadConfig,
		`{"data":[{"name":"other.example","status":"verified"}]}`:                 providers.BadConfig,
		`{"data":[{"name":"other.example","status":"verified"}],"has_more":true}`: providers.Accepted,
	} {
		providertest.Same(t, list, senderAt(t, providertest.Answering(t, http.StatusOK, list)).Check(t.Context()).Outcome, want)
	}
}

func TestSettings(t *testing.T) {
	good := resend.Config{APIKey: "re_a", From: "متجر <a@shop.example>", WebhookSecret: webhookSecret}
	providertest.Refuses(t, resend.New, good, map[string][]string{
		"api_key":        {`""`, `"a\r\nX-Added: 1"`},
		"from":           {`""`, `"shop"`, `"a@shop.example, b@shop.example"`, `"a@shop.example\r\nBcc: b@shop.example"`},
		"webhook_secret": {`""`, `"whsec_"`, `"whsec_!"`, `"c2VjcmV0"`},
	})
}
