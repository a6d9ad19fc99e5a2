package providertest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Site has what is needed to build a sender under test: the stand-ins, and the URL for their callbacks.
type Site struct {
	*fakeproviders.Providers
	CallbackURL string

	t        *testing.T
	settings json.RawMessage
}

// With returns the config with the account's settings added.
func With[Config any](site Site, cfg Config) Config {
	assert.NoError(site.t, json.Unmarshal(site.settings, &cfg))
	return cfg
}

// Rig is one sender on one fresh account.
type Rig struct {
	*testing.T
	Account *fakeproviders.Account
	Sender  providers.Sender

	provider    Provider
	standIns    *fakeproviders.Providers
	secret      string
	callbackURL string
	callbacks   chan providers.Callback
}

// NewRig starts the stand-ins, and a server for their callbacks.
func NewRig(t *testing.T, provider Provider) *Rig {
	t.Helper()
	c, err := fakeproviders.Start()
	assert.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	r := &Rig{T: t, Account: provider.Open(c), provider: provider, standIns: c, callbacks: make(chan providers.Callback, 1)}
	r.callbackURL = Serve(t, func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body) // a truncated body fails the test later
		r.callbacks <- providers.Callback{URL: "http://" + request.Host + request.RequestURI, Header: request.Header, Body: body}
	}) + "/callbacks/token"
	r.Sender, err = provider.New(Site{Providers: c, CallbackURL: r.callbackURL, t: t, settings: r.Account.Settings()})
	assert.NoError(t, err)
	r.secret = gjson.GetBytes(r.Account.Settings(), provider.Secret).Str
	return r
}

// Serve returns the origin of a server that lasts as long as the test.
func Serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	// server.Close would also close the default client's idle connections, which can break a request of a parallel test.
	t.Cleanup(func() { assert.NoError(t, server.Config.Close()) })
	return server.URL
}

// Message returns a message to the nth shopper.
func (r *Rig) Message(n int) providers.Message {
	message := providers.Message{
		Reference:      fmt.Sprintf("9%017d", n),
		To:             shop.Address(fmt.Sprintf("+9665500%05d", n)),
		Language:       shop.Arabic,
		StoreName:      "متجر التمور",
		Text:           fmt.Sprintf("أهلًا نورة 🌴\n.\nسلتك بـ ١٢٠ ر.س + خصم 5%% & شحن=0\nhttps://example.com/c/Cart%08d?a=1&b=2", n),
		UnsubscribeURL: fmt.Sprintf("https://example.com/u/Stop%08d", n),
	}
	switch r.Account.Channel {
	case shop.Email:
		message.To, message.Subject = shop.Address(fmt.Sprintf("shopper%d@example.com", n)), "نسيت شيئًا؟"
		message.HTML = `<p dir="rtl">` + strings.Repeat("تمر &amp; قهوة = ", 100) + "</p>"
	case shop.WhatsApp:
		message.Text = ""
		message.Template = providers.Template{Name: "cart_reminder", Parameters: []string{"نورة 🌴"}, ButtonToken: fmt.Sprintf("Cart%08d", n)}
	}
	return message
}

// arrivedIntact reports whether the provider got the message intact.
func (r *Rig) arrivedIntact(got fakeproviders.Attempt, message providers.Message) bool {
	if got.To != message.To || got.Reference != message.Reference && !r.provider.NoReference {
		return false
	}
	if want := message.Template; want.Name != "" {
		return got.Template.Name == want.Name && got.Template.Language == string(message.Language) &&
			slices.Equal(got.Template.Parameters, want.Parameters) && got.Template.ButtonToken == want.ButtonToken
	}
	return got.Subject == message.Subject && got.Text == message.Text && got.HTML == message.HTML
}

// Send sends the message, and requires the outcome.
func (r *Rig) Send(message providers.Message, want providers.Outcome) providers.Result {
	r.Helper()
	return r.sendWithin(r.Context(), message, want)
}

func (r *Rig) sendWithin(ctx context.Context, message providers.Message, want providers.Outcome) providers.Result {
	r.Helper()
	result := r.Sender.Send(ctx, message)
	r.checkResult(result, message, want)
	if result.Code == "" && want != providers.Accepted {
		r.Errorf("%v came without a cause", result.Outcome)
	}
	return result
}

// sendWithReply sends a message that the provider answers with reply.
func (r *Rig) sendWithReply(reply fakeproviders.Reply, message providers.Message, want providers.Outcome) {
	r.Helper()
	r.Account.Script(message.To, fakeproviders.Behaviour{Reply: reply})
	r.Send(message, want)
}

// Find looks the message up, and requires the outcome.
func (r *Rig) Find(message providers.Message, want providers.Outcome) providers.Result {
	r.Helper()
	result := r.Sender.(providers.Finder).Find(r.Context(), message)
	r.checkResult(result, message, want)
	return result
}

// receive has the provider post a callback, and returns it as it arrived.
func (r *Rig) receive(callback fakeproviders.Callback) providers.Callback {
	r.Helper()
	_, err := callback.Post(r.Context(), http.DefaultClient, r.callbackURL)
	assert.NoError(r.T, err)
	return <-r.callbacks
}

// Notices returns the notices of a callback, which must be genuine and readable.
func (r *Rig) Notices(callback fakeproviders.Callback) []providers.Notice {
	r.Helper()
	listener, received := r.Sender.(providers.Listener), r.receive(callback)
	if !listener.Verify(received) {
		r.Fatalf("a genuine callback was refused: %s", received.Body)
	}
	notices, err := listener.Notices(received)
	assert.NoError(r.T, err)
	return notices
}

// Notice returns the only notice of a callback.
func (r *Rig) Notice(callback fakeproviders.Callback) providers.Notice {
	r.Helper()
	notices := r.Notices(callback)
	if len(notices) != 1 {
		r.Fatalf("got %+v, want one notice", notices)
	}
	return notices[0]
}

// WantAttempts requires that the provider had so many attempts, and accepted so many.
func (r *Rig) WantAttempts(attempts, accepted int) {
	r.Helper()
	if got := len(r.Account.Attempts()); got != attempts || r.Account.Count() != accepted {
		r.Fatalf("the provider saw %d attempts and accepted %d, want %d and %d", got, r.Account.Count(), attempts, accepted)
	}
}

// checkResult requires a result to have the wanted outcome, and to reveal neither the secret nor the address.
func (r *Rig) checkResult(result providers.Result, message providers.Message, want providers.Outcome) {
	r.Helper()
	if result.Outcome != want {
		r.Errorf("got %v (%s), want %v", result.Outcome, result.Code, want)
	}
	for _, private := range []string{r.secret, strings.TrimPrefix(string(message.To), "+")} {
		if strings.Contains(result.Code+result.ProviderID, private) {
			r.Errorf("%+v reveals %q", result, private)
		}
	}
}
