package fakesalla

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"
)

const (
	defaultTokenLifetime = 14 * 24 * time.Hour

	invalidToken = "The access token is invalid"
)

// UserRefusal is the message with which Salla refuses a call because of the user who installed the app.
type UserRefusal string

// The refusals, in Salla's words.
const (
	NoRefusal    UserRefusal = ""
	UserDeleted  UserRefusal = "The User is not exists."
	UserInactive UserRefusal = "عفوا لا يمكنك تسجيل الدخول, حسابك غير مفعل"
)

// access is who may call a shop's API, and for what.
type access struct {
	scopes       []string
	user         UserRefusal
	lifetime     time.Duration
	expiries     map[string]time.Time // by access token
	accessToken  string               // the last one issued
	refreshToken string               // the only one that works
}

// AllScopes lists the scopes that a new shop grants.
func AllScopes() []string {
	return []string{
		"carts.read", "orders.read", "products.read", "categories.read", "customers.read",
		"marketing.read_write", "webhooks.read_write", "offline_access",
	}
}

// SetScopes sets the scopes that later grants list. The API enforces them at
// once, for earlier tokens too.
func (s *Shop) SetScopes(scopes ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.access.scopes = slices.Clone(scopes)
}

// RefuseUser makes the API refuse every call for the given reason, until NoRefusal.
func (s *Shop) RefuseUser(why UserRefusal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.access.user = why
}

// SetTokenLifetime sets how long later access tokens last, in place of 14 days.
func (s *Shop) SetTokenLifetime(lifetime time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.access.lifetime = lifetime
}

// AccessToken returns the token that was issued last, or "".
func (s *Shop) AccessToken() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.access.accessToken
}

// ExpireTokens ends every access token early. The refresh token still works.
func (s *Shop) ExpireTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.access.expiries)
}

// RevokeTokens ends every access and refresh token, as an uninstall does.
func (s *Shop) RevokeTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.access.revoke()
}

func (a *access) revoke() {
	clear(a.expiries)
	a.refreshToken = ""
}

// authError returns the message with which a call is refused as unauthorised, or "" if it is allowed.
func (a *access) authError(token, scope string, now time.Time) string {
	switch {
	case !now.Before(a.expiries[token]):
		return invalidToken
	case a.user != NoRefusal:
		return string(a.user)
	case scope != "" && !slices.Contains(a.scopes, scope) && !slices.Contains(a.scopes, scope+"_write"):
		return "The access token should have access to one of those scopes: " + scope
	default:
		return ""
	}
}

type grantJSON struct {
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`
	Expires      int64  `json:"expires,omitempty"`    // in a webhook
	ExpiresIn    int64  `json:"expires_in,omitempty"` // in the reply to a refresh
	Scope        string `json:"scope"`
	TokenType    string `json:"token_type"`
}

// issue makes a pair of tokens, and leaves it to the caller to state their
// expiry. The caller holds s.mu.
func (s *Shop) issue(at time.Time) (grant grantJSON, lifetime time.Duration) {
	a := &s.access
	a.accessToken, a.refreshToken = "access-"+rand.Text(), "refresh-"+rand.Text()
	a.expiries[a.accessToken] = at.Add(a.lifetime)

	s.salla.mu.Lock()
	defer s.salla.mu.Unlock()
	s.salla.owners[a.accessToken], s.salla.owners[a.refreshToken] = s, s
	grant = grantJSON{AccessToken: a.accessToken, RefreshToken: a.refreshToken, Scope: strings.Join(a.scopes, " "), TokenType: "bearer"}
	return grant, a.lifetime
}

func (s *Salla) owner(token string) *Shop {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.owners[token]
}
