package resend

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/httpapi"
	"github.com/awda/awda/providers/internal/results"
)

// namePattern keeps anything but an error's name out of a result's code.
var namePattern = regexp.MustCompile(`^[a-z]+(_[a-z]+){1,5}$`)

// errorResult classes Resend's errors. The 409 for a first attempt that is still running
// proves nothing: as Retry, it would be sent under a new key.
func errorResult(reply *httpapi.Reply) providers.Result {
	outcome := providers.Unknown
	switch status, name := reply.Status, reply.Body.Get("name").Str; {
	case name == "invalid_idempotent_request" && status/100 == 4: // the key is this message's alone, so it has been taken
		outcome = providers.Accepted
	case name == "" || name == "concurrent_idempotent_requests" || !reply.Refused():
	case name == "daily_quota_exceeded", name == "monthly_quota_exceeded":
		return service.RateLimited(cause(reply), max(reply.RetryAfter, results.LongWait))
	case status == http.StatusTooManyRequests:
		return service.RateLimited(cause(reply), reply.RetryAfter)
	case status == http.StatusUnauthorized, strings.HasSuffix(name, "_api_key"):
		outcome = providers.BadCredential
	case status == http.StatusForbidden, name == "invalid_from_address": // the domain is not verified
		outcome = providers.BadConfig
	default:
		outcome = validationOutcome(reply.Body.Get("message").Str)
	}
	return service.Result(outcome, cause(reply))
}

// validationOutcome tells apart the other refusals. BadConfig pauses the channel for every
// shopper, so in doubt only this message fails.
func validationOutcome(explanation string) providers.Outcome {
	switch {
	case strings.HasPrefix(explanation, "Invalid `to` field"):
		return providers.Unreachable
	case strings.HasPrefix(explanation, "Invalid `from` field"):
		return providers.BadConfig
	case strings.HasPrefix(explanation, "API key is invalid"):
		return providers.BadCredential
	}
	return providers.Rejected
}

func cause(reply *httpapi.Reply) string {
	return strings.TrimSpace(reply.Cause() + " " + namePattern.FindString(reply.Body.Get("name").Str))
}
