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

// errorResult classifies an error from Resend. A 409 because the first attempt is still running is Unknown. If it were
// Retry, the message would be sent again under a new key.
func errorResult(reply *httpapi.Reply) providers.Result {
	outcome := providers.Unknown
	switch status, name := reply.Status, reply.Body.Get("name").Str; {
	// Only this message has ever used the key, so Resend has already taken it.
	case name == "invalid_idempotent_request" && status/100 == 4:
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

// validationOutcome classifies the remaining errors by their text. When in doubt it fails only this message, because
// BadConfig would pause the channel for every shopper.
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
