package shop

import (
	"errors"
	"time"
)

// Grant is the OAuth grant with which Awda calls a store's API.
type Grant struct {
	AccessToken  string    `json:"access_token"`
	RefreshToken string    `json:"refresh_token"`
	ExpiresAt    time.Time `json:"expires_at"`
	Scopes       []string  `json:"scopes"` // empty if the store did not say
}

// Refusal is a store's reason for turning a grant down.
type Refusal string

// The refusals.
const (
	TokenInvalid Refusal = "token_invalid" // a refresh may fix it
	ScopeMissing Refusal = "scope_missing" // of a call that Awda cannot do without
	UserDeleted  Refusal = "user_deleted"  // the one who installed the app
	UserInactive Refusal = "user_inactive" // it ends if they are made active again
	GrantRevoked Refusal = "grant_revoked" // the refresh token was refused
)

// These errors say what became of the refresh token when a refresh failed. After any other error, the token may or may
// not have been used up.
var (
	ErrGrantRevoked   = errors.New("the store refused the refresh token")
	ErrRefreshUnspent = errors.New("the refresh token was certainly not used")
)
