package salla

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/awda/awda/shop"
)

// Refresh trades a refresh token for a new grant, in one attempt under the
// caller's deadline. A second use of the token would revoke the store's grant,
// so it may be tried again only after shop.ErrRefreshUnspent.
func (c *Client) Refresh(ctx context.Context, refreshToken string) (_ shop.Grant, err error) {
	defer wrap(&err, "refresh tokens")
	var dialling, connected atomic.Bool
	request, err := c.refreshRequest(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { dialling.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}), refreshToken)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return shop.Grant{}, unspent(err)
	}

	issued := c.now()
	reply, err := c.exchange(request)
	switch {
	case reply.status/100 == 2 && reply.bodyErr == nil:
		return readGrant(reply.body, issued)
	case reply.isOAuthError("invalid_grant"):
		return shop.Grant{}, shop.ErrGrantRevoked
	case reply.isOAuthError("invalid_client"):
		return shop.Grant{}, unspent(errors.New("the client id or secret was refused"))
	case reply.status == http.StatusTooManyRequests:
		return shop.Grant{}, unspent(statusError{status: reply.status})
	case err != nil && dialling.Load() && !connected.Load(): // a transport that reports neither proves nothing
		return shop.Grant{}, unspent(err)
	case err != nil:
		return shop.Grant{}, err
	default:
		return shop.Grant{}, reply.failure()
	}
}

func (c *Client) refreshRequest(ctx context.Context, refreshToken string) (*http.Request, error) {
	if c.accounts == "" || c.clientID == "" || c.clientSecret == "" {
		return nil, errors.New("the accounts origin, client id and client secret are not all set")
	}
	form := url.Values{
		"grant_type":    {"refresh_token"},
		"refresh_token": {refreshToken},
		"client_id":     {c.clientID},
		"client_secret": {c.clientSecret},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.accounts+"/oauth2/token", strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.GetBody = nil // without it, net/http cannot send the request again
	request.Close = true  // a kept connection could go stale, and leave the next result unknown
	return request, nil
}

func unspent(cause error) error { return fmt.Errorf("%w: %w", shop.ErrRefreshUnspent, cause) }
