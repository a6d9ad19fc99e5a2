package salla

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

const (
	maxTokenBytes = 8 << 10
	tokenLifetime = 14 * 24 * time.Hour

	// An expiry is a Unix time in some places and a number of seconds in others.
	longestLifetimeSeconds = 1_000_000_000
)

// readGrant reads tokens that were issued at the given time. There is no
// refresh token without the offline_access scope. An unreadable expiry gives way
// to the documented lifetime, since Salla sends the tokens only once.
func readGrant(data gjson.Result, issued time.Time) (shop.Grant, error) {
	grant := shop.Grant{
		AccessToken:  scalar(data.Get("access_token")),
		RefreshToken: scalar(data.Get("refresh_token")),
		ExpiresAt:    cmp.Or(readExpiry(data.Get("expires"), issued), readExpiry(data.Get("expires_in"), issued), issued.Add(tokenLifetime)),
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

// readExpiry returns the zero time for an expiry that is unreadable.
func readExpiry(v gjson.Result, issued time.Time) time.Time {
	seconds, err := strconv.ParseInt(scalar(v), 10, 64)
	switch {
	case err == nil && 0 <= seconds && seconds <= longestLifetimeSeconds:
		return issued.Add(time.Duration(seconds) * time.Second)
	case err == nil && isPlausible(time.Unix(seconds, 0)):
		return time.Unix(seconds, 0).UTC()
	default:
		return time.Time{}
	}
}
