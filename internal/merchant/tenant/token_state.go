package tenant

import (
	"time"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/backoff"
	"github.com/awda/awda/shop"
)

const (
	refreshAhead = 3 * 24 * time.Hour

	// freshFor is how long after a refresh a rejected token is given up, and not refreshed again. It is longer
	// than any backoff, so that a call which keeps being retried cannot cause one refresh after another.
	freshFor = 2 * time.Hour
)

// tokens is a store's grant and what is known of its health. The zero value is
// that of a store with no grant.
type tokens struct {
	grant    shop.Grant
	rejected bool         // the store has called the access token invalid
	refusal  shop.Refusal // why the store must reauthorize

	refreshedAt     time.Time // zero if the grant came in an event
	refreshUnknown  bool      // the refresh token was sent, and nothing came of it
	refreshFailures int       // in a row; none of them spent the refresh token
	refreshDueAt    time.Time
	leaseUntil      time.Time // of a refresh in flight, by the database's clock
}

func newTokens(grant shop.Grant, now time.Time) tokens {
	t := tokens{grant: grant, refreshDueAt: grant.ExpiresAt}
	if life := grant.ExpiresAt.Sub(now); life > 0 && t.refreshable() {
		t.refreshDueAt = grant.ExpiresAt.Add(-min(refreshAhead, life/2))
	}
	return t
}

func (t *tokens) live(now time.Time) bool { return !t.rejected && now.Before(t.grant.ExpiresAt) }

func (t *tokens) refreshable() bool { return t.grant.RefreshToken != "" && !t.refreshUnknown }

// dead reports whether only a new authorization can restore the grant. An inactive
// user's grant is not dead: it is kept refreshed in case they become active again.
func (t *tokens) dead() bool { return t.refusal != "" && t.refusal != shop.UserInactive }

// refuse records why the store must reauthorize. Once a cause has killed the grant, later causes do not replace it.
func (t *tokens) refuse(why shop.Refusal) {
	if !t.dead() {
		t.refusal = why
	}
	if t.dead() {
		t.refreshDueAt, t.refreshFailures = time.Time{}, 0
	}
}

// reject notes that the store has called the access token invalid.
func (t *tokens) reject(now time.Time) {
	if t.dead() || !t.live(now) {
		return
	}
	t.rejected, t.refreshDueAt = true, now
	if !t.refreshable() || now.Before(t.refreshedAt.Add(freshFor)) {
		t.refuse(shop.TokenInvalid)
	}
}

// renew stores the tokens that a refresh returned. That clears a refusal for an invalid token, but no other kind of refusal.
func (t *tokens) renew(grant shop.Grant, now time.Time) {
	old := *t
	if len(grant.Scopes) == 0 {
		grant.Scopes = old.grant.Scopes
	}
	if grant.RefreshToken == old.grant.RefreshToken {
		grant.RefreshToken = ""
	}
	*t = newTokens(grant, now)
	t.refreshedAt = now
	if old.refusal != shop.TokenInvalid {
		t.refuse(old.refusal)
	}
	if !t.live(now) {
		t.refuse(shop.TokenInvalid)
	}
}

// retryRefresh backs off after a refresh that certainly spent nothing.
func (t *tokens) retryRefresh(now time.Time, retryBase time.Duration) {
	if t.refreshUnknown && t.refusal == shop.TokenInvalid {
		t.refusal = "" // another process gave the token up while this refresh seemed lost
	}
	t.refreshUnknown = false
	if t.dead() {
		return
	}
	t.refreshFailures++
	t.refreshDueAt = now.Add(backoff.Delay(retryBase, t.refreshFailures))
	if t.live(now) && t.refreshDueAt.After(t.grant.ExpiresAt) {
		t.refreshDueAt = t.grant.ExpiresAt
	}
}

// stopRefreshing gives up on refreshing the tokens. The access token is still used until it expires.
func (t *tokens) stopRefreshing(now time.Time) {
	t.refreshDueAt, t.refreshFailures, t.leaseUntil = t.grant.ExpiresAt, 0, time.Time{}
	if t.dead() || !t.live(now) {
		t.refuse(shop.TokenInvalid)
	}
}

// alerts returns the detail of each alert that should be open.
func (t *tokens) alerts() map[alert.Kind]shop.Explanation {
	details := map[alert.Kind]shop.Explanation{alert.Reauthorize: remedies[t.refusal]}
	if t.refreshFailures > 0 {
		details[alert.RefreshFailing] = sayRefreshFailing
	}
	if t.refreshUnknown {
		details[alert.RefreshUnknown] = sayRefreshUnknown(t.grant.ExpiresAt)
	}
	return details
}
