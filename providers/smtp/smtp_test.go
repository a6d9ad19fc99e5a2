package smtp

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/providertest"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/email"
	"github.com/awda/awda/shop"
)

func TestContract(t *testing.T) {
	providertest.Run(t, providertest.Provider{
		Open:   (*fakeproviders.Providers).OpenSMTP,
		Secret: "password",
		New: func(site providertest.Site) (providers.Sender, error) {
			return New(providertest.With(site, Config{Trusted: fakeproviders.Networks()}))
		},
	})
}

// open returns an account with the stand-in, and the settings that reach it.
func open(t *testing.T) (*fakeproviders.Account, Config) {
	t.Helper()
	c, err := fakeproviders.Start()
	assert.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	account, cfg := c.OpenSMTP(), Config{Trusted: fakeproviders.Networks()}
	assert.NoError(t, json.Unmarshal(account.Settings(), &cfg))
	return account, cfg
}

func send(t *testing.T, cfg Config, message providers.Message, want providers.Outcome) {
	t.Helper()
	sender, err := New(cfg)
	assert.NoError(t, err)
	expect(t, sender.Send(t.Context(), message), want)
}

func senderName(t *testing.T, attempt fakeproviders.Attempt) string {
	t.Helper()
	from, err := attempt.Headers.AddressList("From")
	if err != nil || len(from) != 1 {
		t.Fatalf("From is %q: %v", attempt.Headers.Get("From"), err)
	}
	return from[0].Name
}

func TestHeaders(t *testing.T) {
	account, cfg := open(t)
	m := message
	m.StoreName, m.Language, m.UnsubscribeURL = "متجر التمور", shop.Arabic, "https://example.com/u/"+strings.Repeat("x", 80)
	send(t, cfg, m, providers.Accepted)
	cfg.From = "Dates <Carts@sandbox.example>"
	m.HTML = "<p>It waits.</p>"
	send(t, cfg, m, providers.Accepted)

	got := account.Attempts()
	if kind := got[1].Headers.Get("Content-Type"); !strings.HasPrefix(kind, "multipart/alternative;") {
		t.Errorf("text with HTML is %q", kind)
	}
	for name, want := range map[string]string{
		"Message-ID":       "<900000000000000001@sandbox.example>",
		"To":               "<noura@example.com>",
		"Content-Type":     "text/plain; charset=UTF-8",
		"List-Unsubscribe": "<" + m.UnsubscribeURL + ">",
	} {
		if value := got[0].Headers.Get(name); value != want {
			t.Errorf("%s is %q, want %q", name, value, want)
		}
	}
	if first, second := senderName(t, got[0]), senderName(t, got[1]); first != m.StoreName || second != "Dates" {
		t.Errorf("display names %q and %q", first, second)
	}
}

func TestTextStaysText(t *testing.T) {
	account, cfg := open(t)
	send(t, cfg, message, providers.Accepted)
	headers := slices.Sorted(maps.Keys(account.Attempts()[0].Headers))

	for text, want := range map[string]string{
		"Noura\r\nBcc: x@example.com":   "Noura Bcc: x@example.com",
		"نورة\nX-Added: 1\r\n\r\nbody":  "نورة X-Added: 1 body",
		`a" <x@example.com>, "b\`:       `a" <x@example.com>, "b\`,
		"a\r\n.\r\nMAIL FROM:<x@y.com>": "a . MAIL FROM:<x@y.com>",
		strings.Repeat("x", 3000):       strings.Repeat("x", email.MaxHeaderRunes),
		strings.Repeat("ع", 3000):       strings.Repeat("ع", email.MaxHeaderRunes),
	} {
		m := message
		m.Subject, m.StoreName, m.Text = text, text, text
		send(t, cfg, m, providers.Accepted)
		got := account.Attempts()[account.Count()-1]
		if diff := cmp.Diff(headers, slices.Sorted(maps.Keys(got.Headers))); diff != "" {
			t.Errorf("%.40q changed the headers:\n%s", text, diff)
		}
		if got.Subject != want || senderName(t, got) != want || got.Text != strings.ReplaceAll(text, "\r\n", "\n") {
			t.Errorf("%.40q arrived as %+v", text, got)
		}
	}
}

func TestPrivateHostsNeedTrust(t *testing.T) {
	account, cfg := open(t)
	cfg.Trusted = nil
	for _, cfg.Host = range []string{"127.0.0.1", "localhost"} {
		for _, cfg.TLS = range []string{"starttls", "implicit", "none"} {
			send(t, cfg, message, providers.BadConfig)
		}
	}
	if got := account.Attempts(); len(got) != 0 {
		t.Errorf("the server saw %+v", got)
	}
}

func TestPublicHostsNeedTLS(t *testing.T) {
	_, cfg := open(t)
	for mode, allowed := range map[string]bool{"starttls": true, "implicit": true, "none": false} {
		cfg.TLS = mode
		opened, err := New(cfg)
		assert.NoError(t, err)
		// Control is the check alone: nothing is dialled.
		if err := opened.(*sender).dialer.Control("tcp4", "93.184.1.1:25", nil); (err == nil) != allowed {
			t.Errorf("%s: got %v", mode, err)
		}
	}
}

func TestSettings(t *testing.T) {
	good := Config{Host: "mail.example", Port: 587, TLS: "starttls", From: "متجر <a@shop.example>", Username: "u", Password: "p"}
	providertest.Refuses(t, New, good, map[string][]string{
		"host":     {`""`, `"smtp://mail.example"`, `"mail.example:25"`, `"mail example"`},
		"port":     {`0`, `-1`, `65536`},
		"tls":      {`""`, `"ssl"`},
		"from":     {`""`, `"shop"`, `"a@shop.example, b@shop.example"`, `"a@shop.example\r\nBcc: b@shop.example"`, `"متجر@shop.example"`},
		"username": {`""`, `"a\u0000b"`},
		"password": {`""`, `"a\nb"`},
	})
}
