// Package verdict makes and weighs the results that providers report.
package verdict

import (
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

// Crowded returns a refusal by a limit on the whole account.
func (s Service) Crowded(cause string, wait time.Duration) providers.Result {
	result := s.Result(providers.Retry, cause)
	result.Crowded, result.RetryAfter = true, wait
	return result
}

// Unproven turns the failure of a lookup into what it says of the message: nothing.
func Unproven(failure providers.Result) providers.Result {
	return providers.Result{Outcome: providers.Unknown, Code: failure.Code, RetryAfter: failure.RetryAfter}
}

// Weigh returns what the hits of a lookup prove together. A failure allows
// another message, so it counts only if no other hit leaves room for doubt.
func (s Service) Weigh(hits []providers.Result) providers.Result {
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
	return best
}
