package twilio

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/notice"
)

// Verify checks the signature of the URL and the body.
func (s *sender) Verify(callback providers.Callback) bool {
	address, err := url.Parse(callback.URL)
	if err != nil {
		return false
	}
	fields, ok := signedFields(address.Query(), callback.Body)
	return ok && slices.ContainsFunc([]string{callback.URL, withOtherPort(*address)}, func(spelling string) bool {
		mac := hmac.New(sha1.New, []byte(s.authToken))
		mac.Write([]byte(spelling + fields))
		return hmac.Equal([]byte(callback.Header.Get("X-Twilio-Signature")), base64.StdEncoding.AppendEncode(nil, mac.Sum(nil)))
	})
}

// signedFields returns what is signed after the URL: a form's names and values in
// order, or nothing if the URL holds the body's hash.
func signedFields(query url.Values, body []byte) (string, bool) {
	if query.Has("bodySHA256") {
		digest := sha256.Sum256(body)
		return "", query.Get("bodySHA256") == hex.EncodeToString(digest[:])
	}
	form, err := url.ParseQuery(string(body))
	var fields strings.Builder
	for _, name := range slices.Sorted(maps.Keys(form)) {
		for _, value := range slices.Sorted(slices.Values(form[name])) {
			fields.WriteString(name + value)
		}
	}
	return fields.String(), err == nil
}

// withOtherPort drops a URL's port, or adds its default one. Twilio signs either.
func withOtherPort(address url.URL) string {
	switch port := address.Port(); {
	case port != "":
		address.Host = strings.TrimSuffix(address.Host, ":"+port)
	case address.Scheme == "https":
		address.Host += ":443"
	default:
		address.Host += ":80"
	}
	return address.String()
}

// Notices reads a report on a message of ours, or a message to our number.
func (*sender) Notices(callback providers.Callback) ([]providers.Notice, error) {
	field := notice.Fields(callback.Body)
	sid, status := field("MessageSid"), field("MessageStatus")
	switch {
	case sid == "":
		return nil, errors.New("twilio: the callback names no message")
	case status == "" || status == "receiving" || status == "received":
		return inbound(sid, field), nil
	}
	to := notice.Phone(field("To"))
	result := statusResult(notice.MessageID(sid), status, field("ErrorCode"), to)
	return []providers.Notice{{
		Kind:      providers.Receipt,
		ID:        notice.ID(sid, status, result.Code),
		Reference: notice.ReferenceIn(callback.URL),
		Result:    result,
		Address:   to,
	}}, nil
}

func inbound(sid string, field func(string) string) []providers.Notice {
	n := providers.Notice{ID: notice.ID(sid), Address: notice.Phone(field("From"))}
	content := providers.Content{Kind: providers.ContentText, ID: notice.MessageID(sid)}
	if cmp.Or(field("NumMedia"), "0") != "0" { // Awda fetches no files from Twilio
		content.Kind = providers.ContentUnknown
	}
	switch {
	case n.Address == "":
		return nil
	case field("OptOutType") == "STOP": // the merchant may have set stop words in Twilio that Awda does not know
		n.Kind, n.Result = providers.OptOut, service.Result(providers.OptedOut, "stop")
	case field("Body") != "" || content.Kind == providers.ContentUnknown:
		n.Kind, n.Text, n.Content = providers.Reply, field("Body"), content
	default:
		return nil
	}
	return []providers.Notice{n}
}
