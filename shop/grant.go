package shop

import (
	"errors"
	"time"
)

// Grant is a store's permission to call its API.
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
	TokenInvalid Refusal = "token_invalid" // a refresh may mend it
	ScopeMissing Refusal = "scope_missing" // of a call that Awda cannot do without
	UserDeleted  Refusal = "user_deleted"  // the one who installed the app
	UserInactive Refusal = "user_inactive" // it ends if they are made active again
	GrantRevoked Refusal = "grant_revoked" // the refresh token was refused
)

// What a failed refresh proves. After any other error the refresh token may or
// may not be spent.
var (
	ErrGrantRevoked   = errors.New("the store refused the refresh token")
	ErrRefreshUnspent = errors.New("the refresh token was certainly not used")
)
