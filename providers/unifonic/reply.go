package unifonic

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/awda/awda/providers"
)

type envelope[Data any] struct {
	Success   scalar `json:"success"`
	ErrorCode scalar `json:"errorCode"`
	Data      Data   `json:"data"`
}

func (e envelope[Data]) succeeded() bool {
	return e.Success == "true" && (e.ErrorCode == "ER-00" || e.ErrorCode == "")
}

// page is the answer to a lookup.
type page struct {
	Messages []record `json:"messages"`
}

// record is what Unifonic knows of one message.
type record struct {
	MessageID     scalar `json:"MessageID"`
	CorrelationID scalar `json:"CorrelationID"`
	Status        string `json:"Status"`
	Receipt       string `json:"DLR"`
}

func (r record) result() providers.Result {
	found := providers.Result{Outcome: providers.Accepted}
	switch status, receipt := strings.ToLower(r.Status), strings.ToLower(r.Receipt); {
	case receipt == "delivered":
		found.Outcome = providers.Delivered
	case receipt == "undeliverable":
		found = result(providers.Unreachable, receipt)
	case status == "rejected", status == "failed":
		found = result(providers.Rejected, status)
	}
	found.ProviderID = string(r.MessageID)
	return found
}

// scalar is the text of a value that Unifonic may or may not put in quotes.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if strings.ContainsRune(`"n[{`, rune(data[0])) { // a string, null, or no scalar at all
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

// refusal classes one of Unifonic's own statuses. Any other proves nothing,
// 409 (a duplicate) included.
//
//nolint:usestdlibvars // these numbers do not mean what they do in HTTP
func refusal(response *http.Response) providers.Result {
	refused := result(providers.Unknown, strconv.Itoa(response.StatusCode))
	switch response.StatusCode {
	case 429:
		refused.Outcome = providers.Retry
		refused.RetryAfter = retryAfter(response.Header.Get("Retry-After"))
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

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}

func result(outcome providers.Outcome, cause string) providers.Result {
	return providers.Result{Outcome: outcome, Code: "unifonic " + cause}
}
