package salla_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

// verdict says what a refresh's error proves about its token.
func verdict(err error) string {
	switch {
	case err == nil:
		return "refreshed"
	case strings.Contains(err.Error(), "SECRET"):
		return "leaked"
	case errors.Is(err, shop.ErrRefreshUnspent):
		return "unspent"
	case errors.Is(err, shop.ErrGrantRevoked):
		return "revoked"
	default:
		return "unknown"
	}
}

func TestRefreshTokenWorksOnce(t *testing.T) {
	dates := connect(t)
	first := dates.grant
	dates.skip(15 * 24 * time.Hour)
	dates.SetTokenLifetime(time.Hour)
	var err error
	if dates.grant, err = dates.client.Refresh(t.Context(), first.RefreshToken); err != nil {
		t.Fatal(err)
	}
	assert.Equal(t, "expiry", dates.grant.ExpiresAt, dates.now().Add(time.Hour))
	assert.Equal(t, "scopes", dates.grant.Scopes, fakesalla.AllScopes())
	if err := dates.profile(t.Context()); err != nil {
		t.Errorf("the new token: %v", err)
	}

	for _, token := range []string{first.RefreshToken, dates.grant.RefreshToken} {
		assert.Equal(t, "after a reuse", verdict(errorOf(dates.client.Refresh(t.Context(), token))), "revoked")
	}
	if dates.profile(t.Context()) == nil {
		t.Error("the access token outlived the reuse")
	}
	assert.Equal(t, "refreshes",
		dates.Refreshes(), []fakesalla.RefreshResult{fakesalla.Refreshed, fakesalla.InvalidGrant, fakesalla.InvalidGrant})
}

func TestUnspentTokenStillWorks(t *testing.T) {
	unreachable := &http.Client{Transport: &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed },
	}}
	for name, arrange := range map[string]func(*connection, context.CancelFunc){
		"no client id":  func(c *connection, _ context.CancelFunc) { c.config.ClientID = "" },
		"no secret":     func(c *connection, _ context.CancelFunc) { c.config.ClientSecret = "" },
		"wrong secret":  func(c *connection, _ context.CancelFunc) { c.config.ClientSecret = "stale" },
		"no connection": func(c *connection, _ context.CancelFunc) { c.config.HTTP = unreachable },
		"cancelled":     func(_ *connection, cancel context.CancelFunc) { cancel() },
		"throttled": func(c *connection, _ context.CancelFunc) {
			c.BeforeRefresh(func() *fakesalla.Fault { return &fakesalla.Fault{Status: http.StatusTooManyRequests} })
		},
	} {
		t.Run(name, func(t *testing.T) {
			dates := connect(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			arrange(dates, cancel)
			assert.Equal(t, "first try", verdict(errorOf(salla.NewClient(dates.config).Refresh(ctx, dates.grant.RefreshToken))), "unspent")
			dates.BeforeRefresh(nil)
			assert.Equal(t, "second try", verdict(errorOf(dates.client.Refresh(t.Context(), dates.grant.RefreshToken))), "refreshed")
		})
	}
}

func TestLostRefreshReply(t *testing.T) {
	dates := connect(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	dates.OnCall(func(fakesalla.Call) *fakesalla.Fault {
		cancel()
		return &fakesalla.Fault{Hang: true}
	})
	assert.Equal(t, "verdict", verdict(errorOf(dates.client.Refresh(ctx, dates.grant.RefreshToken))), "unknown")
	assert.Equal(t, "refreshes", dates.Refreshes(), []fakesalla.RefreshResult{fakesalla.Refreshed})
	assert.Equal(t, "calls", dates.Calls(), []fakesalla.Call{{Kind: fakesalla.Refresh, At: sent}})
	dates.OnCall(nil)
	if err := dates.profile(t.Context()); err != nil {
		t.Errorf("the old access token: %v", err)
	}
}

func TestRefreshWithUnknownResultIsSentOnce(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"dropped connection": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"redirect":           func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/oauth2/again", http.StatusFound) },
		"echo": func(w http.ResponseWriter, r *http.Request) {
			replying(400, fmt.Sprintf(`{"error":%q}`, r.PostFormValue("refresh_token")))(w, r)
		},
		"server error":    replying(500, `{"error":"invalid_client"}`),
		"a proxy's 401":   replying(401, "Unauthorized"),
		"cut short":       replying(200, `{"access_token":"SECRET-2","refresh_token":"SECR`),
		"no access token": replying(200, `{"success":true}`),
	} {
		t.Run(name, func(t *testing.T) {
			var attempts atomic.Int32
			client := clientOf(t, new(books), func(w http.ResponseWriter, r *http.Request) {
				if strings.HasPrefix(r.URL.Path, "/oauth2/") {
					attempts.Add(1)
					handler(w, r)
				}
			})
			_, _ = client.Profile(t.Context(), store) // net/http repeats only on a connection that it has used
			assert.Equal(t, "verdict", verdict(errorOf(client.Refresh(t.Context(), "SECRET"))), "unknown")
			assert.Equal(t, "attempts", attempts.Load(), 1)
		})
	}
}

type silentTransport struct{}

func (silentTransport) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, io.ErrUnexpectedEOF
}

func TestTransportThatReportsNothingProvesNothing(t *testing.T) {
	dates := connect(t)
	dates.config.HTTP = &http.Client{Transport: silentTransport{}}
	assert.Equal(t, "verdict", verdict(errorOf(salla.NewClient(dates.config).Refresh(t.Context(), "SECRET"))), "unknown")
}

func TestRefreshExpiry(t *testing.T) {
	for fields, lifetime := range map[string]time.Duration{
		`{"expires_in":3600}`: time.Hour,
		`{"expires":"3600"}`:  time.Hour,
		fmt.Sprintf(`{"expires":%d}`, sent.Add(time.Hour).Unix()):    time.Hour,
		fmt.Sprintf(`{"expires_in":%d}`, sent.Add(time.Hour).Unix()): time.Hour,
		`{"expires":"soon","expires_in":3600}`:                       time.Hour,
		`{"expires_in":-1,"scope":{"a":1}}`:                          14 * 24 * time.Hour,
		`{}`:                                                         14 * 24 * time.Hour,
	} {
		client := clientOf(t, new(books), replying(200, with(`{"access_token":"a","refresh_token":"r"}`, fields)))
		grant, err := client.Refresh(t.Context(), "SECRET")
		if err != nil || grant.AccessToken != "a" || grant.RefreshToken != "r" || !grant.ExpiresAt.Equal(sent.Add(lifetime)) {
			t.Errorf("%s: got %+v, %v; want the pair for %v", fields, grant, err, lifetime)
		}
	}
}
