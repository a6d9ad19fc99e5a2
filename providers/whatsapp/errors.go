package whatsapp

import (
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/httpapi"
	"github.com/awda/awda/providers/internal/results"
)

// recipientInterval is how often one number may write to one person.
const recipientInterval = 6 * time.Second

// errorResult classifies an error by Meta's code, because rate limits come as 400 and some faults of the account as 500.
// An unlisted code counts as a failure only if the HTTP status is a refusal too.
func errorResult(reply *httpapi.Reply) providers.Result {
	code := reply.Body.Get("error.code")
	if code.Type != gjson.Number {
		return service.Result(providers.Unknown, "http "+reply.Cause())
	}
	refused, listed := classify(code.Int())
	if !reply.Refused() && (!listed || reply.Status/100 == 4) {
		return service.Result(providers.Unknown, strconv.FormatInt(code.Int(), 10))
	}
	if refused.Outcome == providers.Retry {
		refused.RetryAfter = max(refused.RetryAfter, reply.RetryAfter)
	}
	return refused
}

// classify says whose fault a failure is. A code that is not listed is blamed on nobody.
func classify(code int64) (result providers.Result, listed bool) {
	cause := strconv.FormatInt(code, 10)
	result = service.Result(providers.Rejected, cause)
	switch code {
	case 1, 2, 131000, 131016, 131057, 133004: // outages and unknown errors, of which Meta never says that nothing was sent
		result.Outcome = providers.Unknown
	case 4, 80007, 130429: // the app's calls, the account's calls, the number's throughput
		result = service.RateLimited(cause, 0)
	case 131048: // over the messaging limit, or restricted after reports of spam
		result = service.RateLimited(cause, results.LongWait)
	case 131056: // too many to this one person
		result.Outcome, result.RetryAfter, result.Isolated = providers.Retry, recipientInterval, true
	case 131049: // Meta's cap on marketing to one person, who has not opted out
		result.Isolated = true
	case 131053: // the picture
		result = service.WithCause(providers.Rejected, cause, providers.BadPicture)
		result.Isolated = true
	case 131047:
		result = service.WithCause(providers.Rejected, cause, providers.WindowClosed)
		result.Isolated = true
	case 131050:
		result.Outcome = providers.OptedOut
	case 131026, 130472, 131021, 130497, 130403: // not on WhatsApp, in an experiment, our own number, country, blocked by us
		result.Outcome = providers.Unreachable
	case 0, 190, // token
		3, 10, 131005, // permission
		368, 131031, 131042, // account restricted, locked or unpaid
		33, 131045, 133010: // number deleted or unregistered
		result.Outcome = providers.BadCredential
	case 100, 131008, 131009, 135000: // request
		result.Outcome, result.Malformed = providers.BadConfig, true
	case 131030, 131037, 131063, 131064: // test number, display name, marketing off, misclassified templates
		result.Outcome = providers.BadConfig
	case 132000, 132001, 132005, 132007, 132008, 132012, 132015, 132016, 132018: // this message's template
		result.Outcome, result.Isolated = providers.BadConfig, true
	default:
		if code < 200 || code > 299 {
			return result, false
		}
		result.Outcome = providers.BadCredential // permission
	}
	return result, true
}

// failedResult classifies the code of a "failed" status. Meta had already accepted the message, so even a rate limit
// ends it and is not retried. The account must still slow down.
func failedResult(code gjson.Result) providers.Result {
	if code.Type != gjson.Number {
		return service.Result(providers.Rejected, "failed without a code")
	}
	result, _ := classify(code.Int())
	if result.Outcome == providers.Retry {
		result.Outcome = providers.Rejected
	}
	return result
}
