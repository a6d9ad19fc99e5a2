package unifonic

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/httpapi"
)

// succeeded reads "success" as text, because Unifonic may or may not quote it.
func succeeded(reply *httpapi.Reply) bool {
	code := reply.Body.Get("errorCode").String()
	return reply.Status == http.StatusOK && reply.Body.Get("success").String() == "true" && (code == "ER-00" || code == "")
}

// fate reads what Unifonic knows of one message.
func fate(record gjson.Result) providers.Result {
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

// refusal classes one of Unifonic's own statuses. Any other proves nothing,
// 409 (a duplicate) included.
func refusal(reply *httpapi.Reply) providers.Result {
	refused := service.Result(providers.Unknown, reply.Cause())
	switch reply.Status {
	case 200:
		return service.Result(providers.Unknown, "200 without success")
	case 429:
		return service.Crowded(reply.Cause(), reply.RetryAfter)
	case 401, 402, 403, 459: // authentication, no AppSid, IP address, base64
		refused.Outcome = providers.BadCredential
	case 410, 481, 482, 483: // number, country, operator
		refused.Outcome = providers.Unreachable
	case 440, 480, // sender
		406, 412, 417, 421, 422, 449, 456, 460: // parameter, body, CorrelationID, encoding
		refused.Outcome = providers.BadConfig
	}
	return refused
}
