// Package results builds the results that providers report.
package results

import (
	"strings"
	"time"

	"github.com/awda/awda/providers"
)

// LongWait is the shortest wait after a limit that lasts long, such as a daily quota.
const LongWait = time.Hour

// Service is a provider's name, which starts the code of each of its results.
type Service string

// Result returns an outcome with its cause, which must hold no address or secret.
func (s Service) Result(outcome providers.Outcome, cause string) providers.Result {
	return providers.Result{Outcome: outcome, Code: string(s) + " " + cause}
}

// WithCause is Result for a named cause, which follows the service's own status. The status may be empty.
func (s Service) WithCause(outcome providers.Outcome, status string, cause providers.Cause) providers.Result {
	return s.Result(outcome, strings.TrimSpace(status+" "+string(cause)))
}

// Isolated is Result for a failure that concerns one recipient or one message.
func (s Service) Isolated(outcome providers.Outcome, cause string) providers.Result {
	result := s.Result(outcome, cause)
	result.Isolated = true
	return result
}

// RateLimited is the result when the service refuses a message because the whole account is over a limit.
func (s Service) RateLimited(cause string, wait time.Duration) providers.Result {
	result := s.Result(providers.Retry, cause)
	result.RateLimited, result.RetryAfter = true, wait
	return result
}

// MaybeRateLimited is the result of a 429 that may come from a proxy. The message may have gone out, so the outcome is
// Unknown, but the account still slows down.
func (s Service) MaybeRateLimited(cause string, wait time.Duration) providers.Result {
	result := s.RateLimited(cause, wait)
	result.Outcome = providers.Unknown
	return result
}

// AsUnknown turns a failed lookup into an Unknown result, because that failure says nothing about the message.
func AsUnknown(failure providers.Result) providers.Result {
	return providers.Result{Outcome: providers.Unknown, Code: failure.Code, RetryAfter: failure.RetryAfter}
}

// Strongest combines the records that a lookup found for one message. It reports a failure only if every record failed,
// because a failure allows another message to be sent.
func (s Service) Strongest(hits []providers.Result) providers.Result {
	if len(hits) == 0 {
		return s.Result(providers.Unknown, "not found")
	}
	weights := map[providers.Outcome]int{providers.Delivered: 3, providers.Accepted: 2, providers.Unknown: 1}
	best := hits[0]
	for _, hit := range hits[1:] {
		if weights[hit.Outcome] > weights[best.Outcome] {
			best = hit
		}
	}
	// The record is about an old message, and the account may have been repaired since, so it must not pause the account.
	if best.BlamesAccount() {
		best.Outcome = providers.Rejected
	}
	return best
}
