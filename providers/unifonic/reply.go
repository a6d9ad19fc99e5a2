package unifonic

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/httpapi"
)

const badNumber = "ER-04"

var (
	codePattern = regexp.MustCompile(`^ER-[0-9]{1,4}$`)
	// Unifonic does not publish its code for an empty balance.
	noBalancePattern = regexp.MustCompile(`(?i)\b(balance|credits?|funds?)\b`)
)

// succeeded reads "success" as text, because Unifonic may or may not quote it.
func succeeded(reply *httpapi.Reply) bool {
	code := reply.Body.Get("errorCode").String()
	return reply.Status == http.StatusOK && reply.Body.Get("success").String() == "true" && (code == "ER-00" || code == "")
}

// recordResult reads what Unifonic knows of one message.
func recordResult(record gjson.Result) providers.Result {
	id := record.Get("MessageID")
	if id.Type == gjson.JSON {
		return service.Result(providers.Unknown, "unreadable reply")
	}
	found := providers.Result{Outcome: providers.Accepted}
	switch status, receipt := strings.ToLower(record.Get("Status").Str), strings.ToLower(record.Get("DLR").Str); {
	case receipt == "delivered":
		found.Outcome = providers.Delivered
	case receipt == "undeliverable":
		found = service.Result(providers.Unreachable, receipt)
	case status == "rejected", status == "failed":
		found = service.Result(providers.Rejected, status)
	}
	found.ProviderID = id.String()
	return found
}

// errorResult classifies a reply that is not a success. Unifonic uses HTTP statuses of its own, and also answers 400
// with an error code.
func errorResult(reply *httpapi.Reply) providers.Result {
	own := reply.Refused() && reply.Body.Get("success").String() == "false"
	cause, code := reply.Cause(), codePattern.FindString(reply.Body.Get("errorCode").Str)
	if code != "" && code != "ER-"+cause {
		cause += " " + code
	}
	switch {
	case reply.Status == http.StatusOK:
		return service.Result(providers.Unknown, "200 without success")
	case !own && reply.Status == http.StatusTooManyRequests:
		return service.MaybeRateLimited(cause, reply.RetryAfter)
	case !own:
		return service.Result(providers.Unknown, cause)
	case code == badNumber:
		return service.Result(providers.Unreachable, cause)
	case noBalancePattern.MatchString(reply.Body.Get("message").Str):
		return service.WithCause(providers.BadCredential, cause, providers.NoBalance)
	}
	switch reply.Status {
	case 429:
		return service.RateLimited(cause, reply.RetryAfter)
	case 401, 402, 403, 459: // authentication, no AppSid, IP address, base64
		return service.Result(providers.BadCredential, cause)
	case 410, 481, 482, 483: // number, country, operator
		return service.Result(providers.Unreachable, cause)
	case 440, 480, // sender
		406, 412, 417, 421, 422, 449, 456, 460: // parameter, body, CorrelationID, encoding
		return service.Result(providers.BadConfig, cause)
	}
	return service.Result(providers.Rejected, cause)
}
