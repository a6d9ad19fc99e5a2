package tenant_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

const (
	day           = 24 * time.Hour
	tokenLifetime = 14 * day
	refreshAge    = 11 * day
)

type refreshFunc func(ctx context.Context, token string) (shop.Grant, error)

func (f refreshFunc) Refresh(ctx context.Context, token string) (shop.Grant, error) {
	return f(ctx, token)
}

// tokenRig has a store a with the token "first", and an issuer that fails the test
// if it sees a refresh token twice. The successor of token x is x+.
type tokenRig struct {
	*rig
	mu   sync.Mutex
	used []string
}

func newTokenRig(t *testing.T) *tokenRig {
	r := &tokenRig{rig: newRig(t)}
	r.apply("a", r.authorization("first"))
	return r
}

// authorization is an event that is dated now.
func (r *tokenRig) authorization(token string) shop.Authorized {
	return shop.Authorized{At: r.Now(), Grant: shop.Grant{
		AccessToken: token, RefreshToken: "refresh-" + token, ExpiresAt: r.Now().Add(tokenLifetime), Scopes: []string{"carts.read"},
	}}
}

func (r *tokenRig) issue(_ context.Context, token string) (shop.Grant, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Contains(r.used, token) {
		r.Errorf("%s was used twice", token)
		return shop.Grant{}, shop.ErrGrantRevoked
	}
	r.used = append(r.used, token)
	return shop.Grant{AccessToken: token[len("refresh-"):] + "+", RefreshToken: token + "+", ExpiresAt: r.Now().Add(tokenLifetime)}, nil
}

func (r *tokenRig) uses() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.used)
}

func neverDown(context.Context) (bool, error) { return false, nil }

// keepTokens starts a process, and returns what stops it.
func (r *tokenRig) keepTokens(config tenant.Config, refresh refreshFunc, down func(context.Context) (bool, error)) (stop func()) {
	return r.RunQueues(tenant.New(config).RefreshQueue(refresh, down))
}

// startBlockedRefresh returns once a refresh is in flight. It ends as finish is told.
func (r *tokenRig) startBlockedRefresh() (finish func(error)) {
	began, result := make(chan struct{}), make(chan error)
	r.Advance(refreshAge)
	stop := r.keepTokens(r.config, func(ctx context.Context, token string) (shop.Grant, error) {
		if token != "refresh-first" {
			return r.issue(ctx, token)
		}
		close(began)
		select {
		case err := <-result:
			if err != nil {
				return shop.Grant{}, err
			}
		case <-r.Context().Done():
		}
		return r.issue(ctx, token)
	}, neverDown)
	<-began
	return func(err error) { result <- err; stop() }
}

// pass moves the clock and waits until no refresh is due.
func (r *tokenRig) pass(d time.Duration) {
	r.Helper()
	r.Advance(d)
	assert.Eventually(r, "the refreshes", func() bool { return r.Count(`stores WHERE refresh_due_at <= $1`, r.Now()) == 0 })
}

func (r *tokenRig) refuse(token string, why shop.Refusal) {
	r.Helper()
	assert.NoError(r, r.stores.Refused(r.Context(), "a", token, why))
}

// wantState checks store a as "connection(cause) token", with "wait" or "none"
// where Grant gives no token.
func (r *tokenRig) wantState(state string) {
	r.Helper()
	grant, err := r.stores.Grant(r.Context(), "a")
	token := grant.AccessToken
	switch _, throttled := errors.AsType[*shop.ThrottledError](err); {
	case throttled:
		token = "wait"
	case errors.Is(err, tenant.ErrNoGrant):
		token = "none"
	default:
		assert.NoError(r, err)
	}
	authorization, err := r.stores.Authorization(r.Context(), "a")
	assert.NoError(r, err)
	connection := r.get("a").Connection
	want(r.rig, "the state", fmt.Sprintf("%s(%s) %s", connection, authorization.Cause, token), state)

	usable, err := r.stores.Usable(r.Context(), "a")
	assert.NoError(r, err)
	want(r.rig, "usable", usable, connection == shop.Connected && grant.AccessToken != "")
}
