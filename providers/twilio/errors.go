package twilio

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/httpapi"
	"github.com/awda/awda/shop"
)

const (
	tooManyRequests = 20429
	homeCallingCode = "+966"
)

// errorResult classifies the reply to a failed request. After a server error the outcome is unknown, whatever Twilio's
// code.
func errorResult(reply *httpapi.Reply, to shop.Address) providers.Result {
	switch code := int(reply.Body.Get("code").Int()); {
	case code == 0 || !reply.Refused():
		return service.Result(providers.Unknown, "http "+reply.Cause())
	case code == tooManyRequests:
		return service.RateLimited(strconv.Itoa(code), reply.RetryAfter)
	default:
		return classify(code, to)
	}
}

// classify says whose fault a failure is. A code that is not listed is blamed on nobody.
func classify(code int, to shop.Address) providers.Result {
	cause := strconv.Itoa(code)
	switch code {
	case 20003, 30002: // authentication; account suspended
		return service.Result(providers.BadCredential, cause)
	case 21610:
		return service.Result(providers.OptedOut, cause)
	case 21211, 21614, 30005, 30006: // invalid, landline, unknown, landline or unreachable
		return service.Result(providers.Unreachable, cause)
	case 21212, 21606, 21661, 21608: // the sender is invalid or cannot send SMS; trial account
		return service.Result(providers.BadConfig, cause)
	case 21408, 21612: // the account or its sender cannot reach that country
		if strings.HasPrefix(string(to), homeCallingCode) {
			return service.Result(providers.BadConfig, cause)
		}
		return service.Isolated(providers.Rejected, cause) // shoppers abroad must not pause the channel
	case 30003: // the phone is off
		return service.Isolated(providers.Rejected, cause)
	}
	return service.Result(providers.Rejected, cause)
}

// statusResult says what a message's status and error code prove.
func statusResult(sid, status, errorCode string, to shop.Address) providers.Result {
	result := providers.Result{Outcome: providers.Accepted}
	switch status {
	case "delivered", "read":
		result.Outcome = providers.Delivered
	case "canceled":
		result = service.Isolated(providers.Rejected, status)
	case "failed", "undelivered":
		result = service.Result(providers.Rejected, status+" without a code")
		if code, err := strconv.Atoi(errorCode); err == nil {
			result = classify(code, to)
		}
	}
	result.ProviderID = sid
	return result
}

// recordResult reads a message as the API shows it.
func recordResult(record gjson.Result, to shop.Address) providers.Result {
	return statusResult(record.Get("sid").Str, record.Get("status").Str, record.Get("error_code").String(), to)
}
