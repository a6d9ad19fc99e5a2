package resend

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/notice"
	"github.com/awda/awda/providers/internal/results"
	"github.com/awda/awda/shop"
)

// Verify checks the signature of the raw bytes, and that it is recent. The scheme
// is Standard Webhooks under other header names.
func (s *sender) Verify(callback providers.Callback) bool {
	header := http.Header{}
	header.Set(standardwebhooks.HeaderWebhookID, callback.Header.Get("Svix-Id"))
	header.Set(standardwebhooks.HeaderWebhookTimestamp, callback.Header.Get("Svix-Timestamp"))
	header.Set(standardwebhooks.HeaderWebhookSignature, callback.Header.Get("Svix-Signature"))
	return s.webhook.Verify(callback.Body, header) == nil
}

// Notices reads an event about mail that bears our tag. The notice always has the
// reference, since one account may serve several stores.
func (*sender) Notices(callback providers.Callback) ([]providers.Notice, error) {
	event := gjson.ParseBytes(callback.Body)
	name, data := event.Get("type").Str, event.Get("data")
	if !json.Valid(callback.Body) || name == "" {
		return nil, errors.New("resend: the callback is not an event")
	}
	reference := notice.Reference(data.Get("tags." + referenceTag).Str)
	result := eventResult(name, data)
	if reference == "" || result.Outcome == providers.Unknown {
		return nil, nil
	}
	result.ProviderID = notice.MessageID(data.Get("email_id").Str)
	address, _ := shop.ParseEmail(data.Get("to.0").Str) // the reference names it too
	n := providers.Notice{
		Kind:      providers.Receipt,
		ID:        notice.ID(reference, name, result.Code),
		At:        notice.Time(event.Get("created_at").Time()),
		Reference: reference,
		Result:    result,
		Address:   address,
	}
	if name == "email.complained" { // the mail itself arrived
		n.Kind = providers.OptOut
	}
	return []providers.Notice{n}, nil
}

// eventResult says what an event proves, or Unknown if Awda has no use for it.
func eventResult(event string, data gjson.Result) providers.Result {
	switch event {
	case "email.sent", "email.scheduled", "email.delivery_delayed":
		return providers.Result{Outcome: providers.Accepted}
	case "email.delivered":
		return providers.Result{Outcome: providers.Delivered}
	case "email.complained":
		return service.Result(providers.OptedOut, providers.Complaint)
	case "email.failed":
		return failedResult(data.Get("failed.reason").Str)
	case "email.bounced":
		return bounceResult(data.Get("bounce.type").Str, data.Get("bounce.subType").Str)
	case "email.suppressed":
		return suppressionResult(data.Get("suppressed.reason").Str)
	}
	return providers.Result{}
}

// failedResult reads why Resend gave up on mail that it had accepted.
func failedResult(reason string) providers.Result {
	result := service.Result(providers.Rejected, strings.TrimSpace("failed "+namePattern.FindString(reason)))
	if strings.HasSuffix(reason, "_quota") {
		result.RateLimited, result.RetryAfter = true, results.LongWait
	}
	return result
}

// bounceResult treats a soft bounce as a failure only if it names why the mail was refused. Any other soft bounce may be
// an automatic reply from a mailbox that did get the mail.
func bounceResult(kind, detail string) providers.Result {
	if kind == "Permanent" {
		return service.Result(providers.Unreachable, "hard bounce")
	}
	switch detail {
	case "MailboxFull", "MessageTooLarge", "ContentRejected", "AttachmentRejected":
		return service.Isolated(providers.Rejected, "soft bounce "+detail)
	}
	return service.Result(providers.Accepted, "soft bounce")
}

func suppressionResult(reason string) providers.Result {
	switch reason {
	case "previous_bounce":
		return service.Result(providers.Unreachable, reason)
	case "previous_complaint":
		return service.Result(providers.OptedOut, reason)
	}
	return service.Isolated(providers.Rejected, "suppressed")
}
