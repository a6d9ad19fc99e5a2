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

// ID makes a notice's id from the parts that distinguish it. It hashes them, because they may hold an address.
func ID(parts ...string) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(digest[:16])
}

// KindOf returns Hint if the result's outcome is unknown, and otherwise Receipt.
func KindOf(result providers.Result) providers.NoticeKind {
	if result.Outcome == providers.Unknown {
		return providers.Hint
	}
	return providers.Receipt
}

// Reference returns the text if it has the form of Awda's references, and otherwise "". Other software may send through
// the same account, with references of its own.
func Reference(text string) string { return referencePattern.FindString(text) }

// MessageID returns a service's id for a message, or "" if it could not be stored.
func MessageID(text string) string {
	const mostRunes = 200
	if !shop.IsText(text, mostRunes) {
		return ""
	}
	return text
}

// Time returns a service's time in UTC, or the zero time if it is implausibly early or late.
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

// CheckURL refuses a callback URL to which WithReference could not add a query. It allows an empty one.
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
