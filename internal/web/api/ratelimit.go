package api

import (
	"errors"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/awda/awda/internal/base/throttle"
	"github.com/awda/awda/internal/merchant/access"
)

var keyRateLimit = throttle.Limit{What: "calls with this key", Max: 600, Per: time.Minute}

// limitRate counts the calls of each API key. The admin token has no limit.
func (s *server) limitRate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller := callerOf(r.Context())
		if caller.Role == access.Host {
			next.ServeHTTP(w, r)
			return
		}
		balance, err := keyRateLimit.TakeWithBalance(r.Context(), s.Pool, caller.Store, caller.Actor(), s.Now())
		_, exceeded := errors.AsType[*throttle.ExceededError](err)
		reset := strconv.Itoa(int(math.Ceil(balance.Ends.Seconds())))
		if err == nil || exceeded {
			w.Header().Set("X-RateLimit-Limit", strconv.Itoa(keyRateLimit.Max))
			w.Header().Set("X-RateLimit-Remaining", strconv.Itoa(balance.Left))
			w.Header().Set("X-RateLimit-Reset", reset)
		}
		if exceeded {
			w.Header().Set("Retry-After", reset)
		}
		if err != nil {
			problem := s.problem(r.Context(), "limit-rate", err)
			problem.header = nil // Retry-After is set above, so that it equals X-RateLimit-Reset
			sendProblem(w, problem)
			return
		}
		next.ServeHTTP(w, r)
	})
}
