package twilio

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/httpapi"
	"github.com/awda/awda/workflow/shop"
)

const (
	tooManyRequests = 20429
	homeCallingCode = "+966"
)

// refusal classes the reply to a request that failed. A server error proves
// nothing, whatever its code.
func refusal(reply *httpapi.Reply, to shop.Address) providers.Result {
	switch code := int(reply.Body.Get("code").Int()); {
	case code == 0 || reply.Status/100 != 4:
		return service.Result(providers.Unknown, "http "+reply.Cause())
	case code == tooManyRequests:
		return service.Crowded(strconv.Itoa(code), reply.RetryAfter)
	default:
		return classify(code, to)
	}
}

// classify says what one of Twilio's codes proves. An unlisted one proves nothing.
func classify(code int, to shop.Address) providers.Result {
	outcome := providers.Unknown
	switch code {
	case 20003:
		outcome = providers.BadCredential
	case 21610:
		outcome = providers.OptedOut
	case 21211, 21614, 30005, 30006: // invalid, landline, unknown, landline or unreachable
		outcome = providers.Unreachable
	case 21608: // trial account
		outcome = providers.BadConfig
	case 21408, 21612: // the account or its sender cannot reach that country
		outcome = providers.Rejected // one shopper abroad must not pause the channel
		if strings.HasPrefix(string(to), homeCallingCode) {
			outcome = providers.BadConfig
		}
	case 30001, 30003, 30007, 30008, 30036: // queue full, phone off, filtered, undelivered, expired
		outcome = providers.Rejected
	}
	return service.Result(outcome, strconv.Itoa(code))
}

// fate says what a message's status and error code prove.
func fate(sid, status, errorCode string, to shop.Address) providers.Result {
	result := providers.Result{Outcome: providers.Accepted}
	switch status {
	case "delivered", "read":
		result.Outcome = providers.Delivered
	case "canceled":
		result = service.Result(providers.Rejected, status)
	case "failed", "undelivered":
		result = service.Result(providers.Unknown, status+" without a code")
		if code, err := strconv.Atoi(errorCode); err == nil {
			result = classify(code, to)
		}
	}
	result.ProviderID = sid
	return result
}

// recordedFate reads a message as the API shows it.
func recordedFate(record gjson.Result, to shop.Address) providers.Result {
	return fate(record.Get("sid").Str, record.Get("status").Str, record.Get("error_code").String(), to)
}
