package whatsapp

import (
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/httpapi"
	"github.com/awda/awda/providers/internal/verdict"
)

// recipientInterval is how often one number may write to one person.
const recipientInterval = 6 * time.Second

// refusal goes by Meta's code and never by the status: rate limits come as 400.
func refusal(reply *httpapi.Reply) providers.Result {
	code := reply.Body.Get("error.code")
	if code.Type != gjson.Number {
		return service.Result(providers.Unknown, "http "+reply.Cause())
	}
	refused := classify(code.Int())
	if refused.Outcome == providers.Retry {
		refused.RetryAfter = max(refused.RetryAfter, reply.RetryAfter)
	}
	return refused
}

// classify says what one of Meta's codes proves. An unlisted one proves nothing,
// nor do those for outages and unknown errors (1, 2, 131000, 131016, 131057 and
// 133004): Meta never says of them that nothing was sent.
func classify(code int64) providers.Result {
	cause := strconv.FormatInt(code, 10)
	result := service.Result(providers.Unknown, cause)
	switch code {
	case 4, 80007, 130429: // the app's calls, the account's calls, the number's throughput
		return service.Crowded(cause, 0)
	case 131048: // restricted after reports of spam
		return service.Crowded(cause, verdict.LongWait)
	case 131056: // too many to this one person
		result.Outcome, result.RetryAfter = providers.Retry, recipientInterval
	case 131049: // Meta's cap on marketing to one person, who has not opted out
		result.Outcome = providers.Rejected
	case 131050:
		result.Outcome = providers.OptedOut
	case 131026, 130472, 131021, 130497: // not on WhatsApp, in an experiment, our own number, country
		result.Outcome = providers.Unreachable
	case 0, 190, // token
		3, 10, 131005, // permission
		368, 131031, 131042, // account restricted, locked or unpaid
		33, 131045, 133010: // number deleted or unregistered
		result.Outcome = providers.BadCredential
	case 100, 131008, 131009, 131047, 135000, // request
		132000, 132001, 132005, 132007, 132012, 132015, 132016, 132018: // template
		result.Outcome = providers.BadConfig
	default:
		if code >= 200 && code <= 299 { // permission
			result.Outcome = providers.BadCredential
		}
	}
	return result
}

// failure says what the code of a "failed" status proves. The message has been
// accepted by then, so even a rate limit ends it. A code that would prove nothing
// in a reply proves nothing here, as another message may follow a failure.
func failure(code gjson.Result) providers.Result {
	if code.Type != gjson.Number {
		return service.Result(providers.Unknown, "failed without a code")
	}
	result := classify(code.Int())
	if result.Outcome == providers.Retry {
		return providers.Result{Outcome: providers.Rejected, Code: result.Code}
	}
	return result
}
