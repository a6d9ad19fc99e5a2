// Package results makes and weighs the results that providers report.
package results

import (
	"strings"
	"time"

	"github.com/awda/awda/providers"
)

// LongWait is the least wait after a limit that waiting a little will not lift,
// such as a day's quota.
const LongWait = time.Hour

// Service is a provider's name, which starts the code of each of its results.
type Service string

// Result returns an outcome with its cause, which must hold no address or secret.
func (s Service) Result(outcome providers.Outcome, cause string) providers.Result {
	return providers.Result{Outcome: outcome, Code: string(s) + " " + cause}
}

// WithCause is Result with a named cause after the service's own status, which may be empty.
func (s Service) WithCause(outcome providers.Outcome, status string, cause providers.Cause) providers.Result {
	return s.Result(outcome, strings.TrimSpace(status+" "+string(cause)))
}

// Isolated is Result for a failure that concerns one recipient or one message.
func (s Service) Isolated(outcome providers.Outcome, cause string) providers.Result {
	result := s.Result(outcome, cause)
	result.Isolated = true
	return result
}

// RateLimited returns a refusal by a limit on the whole account.
func (s Service) RateLimited(cause string, wait time.Duration) providers.Result {
	result := s.Result(providers.Retry, cause)
	result.RateLimited, result.RetryAfter = true, wait
	return result
}

// MaybeRateLimited returns what a 429 proves that may be a proxy's: nothing, but it is reason enough to slow down.
func (s Service) MaybeRateLimited(cause string, wait time.Duration) providers.Result {
	result := s.RateLimited(cause, wait)
	result.Outcome = providers.Unknown
	return result
}

// AsUnknown turns the failure of a lookup into what it says of the message: nothing.
func AsUnknown(failure providers.Result) providers.Result {
	return providers.Result{Outcome: providers.Unknown, Code: failure.Code, RetryAfter: failure.RetryAfter}
}

// Strongest returns what the hits of a lookup prove together. A failure allows
// another message, so it counts only if no other hit leaves room for doubt.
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
	if best.BlamesAccount() { // it is news of that message, and the account may have been mended since
		best.Outcome = providers.Rejected
	}
	return best
}
