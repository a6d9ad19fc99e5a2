package taqnyat

import (
	"net/http"
	"strings"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/httpapi"
)

// Taqnyat answers 400 to most faults, and only its words tell them apart.
var knownErrors = []struct {
	words   string
	outcome providers.Outcome
	cause   providers.Cause
}{
	{"balance", providers.BadCredential, providers.NoBalance},
	{"sender name", providers.BadConfig, providers.SenderNotAllowed},
	{"api is disabled", providers.BadCredential, providers.APIDisabled},
	{"not authorized to us", providers.BadCredential, providers.HostNotListed}, // the server's address, or its country
	{"stopped from support", providers.BadCredential, providers.AccountStopped},
	{"invalid credentials", providers.BadCredential, ""},
	{"mobile(s) number(s)", providers.Unreachable, ""},
	// Its gateway got no answer from the service behind it, which may have taken the message.
	{"not responding", providers.Unknown, ""},
}

// errorResult classifies a reply that is not a success.
func errorResult(reply *httpapi.Reply) providers.Result {
	explanation := strings.ToLower(reply.Body.Get("message").Str)
	own := reply.Refused() && reply.Body.Get("statusCode").Exists() && reply.Body.Get("message").Exists()
	switch {
	case !own && reply.Status == http.StatusTooManyRequests:
		return service.MaybeRateLimited(reply.Cause(), reply.RetryAfter)
	case !own:
		return service.Result(providers.Unknown, reply.Cause())
	case reply.Status == http.StatusTooManyRequests:
		return service.RateLimited(reply.Cause(), reply.RetryAfter)
	}
	for _, known := range knownErrors {
		if strings.Contains(explanation, known.words) {
			return service.WithCause(known.outcome, reply.Cause(), known.cause)
		}
	}
	switch reply.Status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return service.Result(providers.BadCredential, reply.Cause())
	case http.StatusMethodNotAllowed:
		return service.Result(providers.BadConfig, reply.Cause())
	}
	return service.Result(providers.Rejected, reply.Cause())
}
