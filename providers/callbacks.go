package providers

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/awda/awda/shop"
)

// Listener is a Sender whose service calls back.
type Listener interface {
	// Verify reports whether the service signed the callback for this account. A
	// service that signs nothing passes, and its notices are all of kind Hint.
	Verify(callback Callback) bool
	// Notices reads a verified callback, leaving out what Awda has no use for. If
	// part of it is unreadable, it returns the rest with an error that quotes no
	// name, address or text.
	Notices(callback Callback) ([]Notice, error)
}

// UnreadableError is an error of [Listener.Notices] that says what to keep for an operator to look at. After any other
// error the whole body is kept, which will not do for a service that also reports the merchant's private chats.
type UnreadableError struct {
	Problem string
	Keep    []byte // may be empty
}

func (e *UnreadableError) Error() string { return e.Problem }

// Handshaker is a Listener whose service tests the callback URL with a GET before it uses it.
type Handshaker interface {
	// Handshake returns the answer to that GET, and reports whether the query really comes from the service.
	Handshake(query url.Values) (answer string, ok bool)
}

// Callback is a POST from a service.
type Callback struct {
	URL    string // the URL that the service was given, with the request's query
	Header http.Header
	Body   []byte
}

// Notice is one event that a callback reports.
type Notice struct {
	Kind NoticeKind
	ID   string    // equal for repeats of one notice, and for no two different ones
	At   time.Time // zero if the service does not say

	// For a Receipt or a Hint, Reference and Result.ProviderID identify the message, and one of them may be empty. For a
	// Reply or an OptOut, they may identify the message that it answers. They always do if it has no Address and no
	// Recipient.
	Reference string
	Result    Result
	Read      bool    // a Receipt of delivery also says that the person has read the message
	Pricing   Pricing // of a Receipt

	Address   shop.Address      // whom it concerns, if the service says; for an Echo, to whom the merchant wrote
	Recipient shop.RecipientIDs // the service's other ids for them

	// These belong to a Reply, an Echo, and an OptOut that was a reply. Their At is when the message was written.
	Text    string
	Content Content

	Template StoredTemplate // of a Review: its name, status and reason
}

// Complaint ends the code of an OptOut that is a report of spam.
const Complaint = "complaint"

// IsComplaint reports whether someone reported a message as spam.
func (n Notice) IsComplaint() bool {
	return n.Kind == OptOut && strings.HasSuffix(n.Result.Code, Complaint)
}

// NoticeKind says what a notice proves.
type NoticeKind string

// The kinds of notice.
const (
	// Receipt says what became of a message. Its outcome is Accepted, Delivered, or
	// a proof that the message failed; it is never Unknown.
	Receipt NoticeKind = "receipt"
	// Hint says that a message is worth looking up, and proves nothing.
	Hint NoticeKind = "hint"
	// Reply is what someone wrote back, or the button that they pressed.
	Reply NoticeKind = "reply"
	// Echo is what the merchant wrote to someone from a phone that shares the account's number. It is never a stop.
	Echo NoticeKind = "echo"
	// History is a Reply from before the account was connected. Awda keeps none, unless it is a recent stop.
	History NoticeKind = "history"
	// OptOut says that the owner of an address wants no more messages, by a preference or a complaint.
	OptOut NoticeKind = "opt_out"
	// Review says what the service has decided about a template.
	Review NoticeKind = "review"
	// Disconnection says that the account can no longer send. Its result's code says why, and ends with Disconnected.
	Disconnection NoticeKind = "disconnection"
	// Reconnection says that the account can send again after a Disconnection.
	Reconnection NoticeKind = "reconnection"
)
