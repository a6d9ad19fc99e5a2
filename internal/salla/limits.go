package salla

import (
	"net/http"
	"strconv"
	"time"

	"github.com/awda/awda/internal/salla/quota"
)

const (
	minThrottle     = time.Second
	defaultThrottle = time.Minute // Salla counts calls by the minute
	maxThrottle     = time.Hour
)

// limits reads the rate-limit headers. It measures from the reply's own date
// where it has one, so that a difference between the two clocks does not count.
func (r reply) limits(now time.Time) quota.Reply {
	if date, err := http.ParseTime(r.header.Get("Date")); err == nil {
		now = date
	}
	var limits quota.Reply
	limit, hasLimit := r.headerInt("X-RateLimit-Limit")
	remaining, hasRemaining := r.headerInt("X-RateLimit-Remaining")
	if hasLimit && hasRemaining && limit > 0 {
		limits.Limit, limits.Remaining = limit, min(max(remaining, 0), limit)
	}
	wait := defaultThrottle
	if reset, err := strconv.ParseInt(r.header.Get("X-RateLimit-Reset"), 10, 64); err == nil {
		limits.Reset = min(max(time.Unix(reset, 0).Sub(now), 0), maxThrottle)
		wait = limits.Reset
	}
	asked, hasAsked := r.retryAfter(now)
	if hasAsked {
		wait = asked
	}
	if r.status == http.StatusTooManyRequests || hasAsked && r.status >= http.StatusBadRequest {
		limits.RetryAfter = min(max(wait, minThrottle), maxThrottle)
	}
	return limits
}

func (r reply) retryAfter(now time.Time) (time.Duration, bool) {
	if seconds, ok := r.headerInt("Retry-After"); ok {
		return time.Duration(seconds) * time.Second, true
	}
	until, err := http.ParseTime(r.header.Get("Retry-After"))
	return until.Sub(now), err == nil
}

func (r reply) headerInt(name string) (int, bool) {
	n, err := strconv.ParseInt(r.header.Get(name), 10, 32)
	return int(n), err == nil
}
