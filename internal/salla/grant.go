package salla

import (
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/workflow/shop"
)

const (
	maxTokenBytes = 8 << 10
	tokenLifetime = 14 * 24 * time.Hour

	// An expiry is a Unix time in some places and a number of seconds in others.
	longestLifetimeSeconds = 1_000_000_000
)

// readGrant reads tokens that were issued at the given time. There is no
// refresh token without the offline_access scope.
func readGrant(data gjson.Result, issued time.Time) (shop.Grant, error) {
	grant := shop.Grant{
		AccessToken:  scalar(data.Get("access_token")),
		RefreshToken: scalar(data.Get("refresh_token")),
		ExpiresAt:    readExpiry(first(data, "expires", "expires_in"), issued),
		Scopes:       strings.Fields(cleanText(scalar(data.Get("scope")), maxTokenBytes)),
	}
	if grant.AccessToken == "" || !fitsHeader(grant.AccessToken) {
		return shop.Grant{}, unreadableError("access_token")
	}
	if !fitsHeader(grant.RefreshToken) {
		return shop.Grant{}, unreadableError("refresh_token")
	}
	return grant, nil
}

func fitsHeader(token string) bool {
	return len(token) <= maxTokenBytes && !strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' })
}

// readExpiry falls back to the documented lifetime: Salla sends the tokens only once.
func readExpiry(v gjson.Result, issued time.Time) time.Time {
	seconds, err := strconv.ParseInt(scalar(v), 10, 64)
	switch {
	case err == nil && 0 <= seconds && seconds <= longestLifetimeSeconds:
		return issued.Add(time.Duration(seconds) * time.Second)
	case err == nil && isPlausible(time.Unix(seconds, 0)):
		return time.Unix(seconds, 0).UTC()
	default:
		return issued.Add(tokenLifetime)
	}
}
