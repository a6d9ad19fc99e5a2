// Package notice holds what providers share in reading callbacks.
package notice

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/results"
	"github.com/awda/awda/providers/internal/setting"
	"github.com/awda/awda/shop"
)

const referenceParameter = "ref"

var referencePattern = regexp.MustCompile(`^[0-9]{18}$`)

// ID names a notice by the parts that tell it from others. It is a digest,
// because they may hold an address.
func ID(parts ...string) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(digest[:16])
}

// KindOf returns Receipt, or Hint for news of a message that proves nothing.
func KindOf(result providers.Result) providers.NoticeKind {
	if result.Outcome == providers.Unknown {
		return providers.Hint
	}
	return providers.Receipt
}

// Reference returns the text if it can be a reference of ours, and otherwise "":
// other software may use the same account.
func Reference(text string) string { return referencePattern.FindString(text) }

// MessageID returns a service's id for a message, or "" if it could not be stored.
func MessageID(text string) string {
	const mostRunes = 200
	if !shop.IsText(text, mostRunes) {
		return ""
	}
	return text
}

// Time returns a service's time in UTC, or zero if it is none that a clock could show.
func Time(at time.Time) time.Time {
	if seconds := at.Unix(); seconds <= 0 || seconds > math.MaxUint32 {
		return time.Time{}
	}
	return at.UTC()
}

// Phone reads an international number, with or without its +. It returns "" for
// anything else.
func Phone(text string) shop.Address {
	address, _ := shop.ParsePhone("+" + strings.TrimPrefix(text, "+"))
	return address
}

// CheckURL refuses a callback URL that WithReference could not extend. None is allowed.
func CheckURL(service results.Service, callbackURL string) error {
	if callbackURL != "" && !setting.IsBaseURL(callbackURL) {
		return fmt.Errorf("%s: the callback URL must be an http or https URL without a query", service)
	}
	return nil
}

// WithReference returns the URL for the callbacks about one message.
func WithReference(callbackURL, reference string) string {
	return callbackURL + "?" + url.Values{referenceParameter: {reference}}.Encode()
}

// ReferenceIn returns the reference that WithReference put in a URL, or "".
func ReferenceIn(callbackURL string) string {
	parsed, err := url.Parse(callbackURL)
	if err != nil {
		return ""
	}
	return Reference(parsed.Query().Get(referenceParameter))
}

// Fields returns a reader of the fields of a body that is a JSON object or a form.
func Fields(body []byte) func(name string) string {
	if json.Valid(body) {
		return func(name string) string { return gjson.GetBytes(body, name).String() }
	}
	form, _ := url.ParseQuery(string(body)) // it keeps the pairs that it can read
	return form.Get
}
