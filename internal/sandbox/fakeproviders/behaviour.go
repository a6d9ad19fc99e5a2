package fakeproviders

import (
	"net/mail"
	"time"

	"github.com/awda/awda/shop"
)

// Attempt is one request to send a message.
type Attempt struct {
	At time.Time // by the wall clock
	ID string    // the provider's own
	// Reference is the sender's: the CorrelationID, the Message-ID before its @, the
	// callback data, the idempotency key or the callback's "ref". Taqnyat has none.
	Reference   string
	To          shop.Address
	Subject     string // decoded
	Text        string // for a WhatsApp template, its body filled in
	HTML        string
	Template    TemplateUse
	Picture     []byte            // above a WhatsApp message, as it was uploaded
	Headers     mail.Header       // of an email, as sent
	Tags        map[string]string // for Resend
	CallbackURL string            // where Twilio or Unifonic was told to report
	Replay      bool              // Resend knew its idempotency key, and sent nothing
	Accepted    bool              // whether the shopper gets it, whatever the sender was told

	FreeText      bool // a WhatsApp message without a template
	OutsideWindow bool // such a message came too late: it is answered with 200, and its only receipt is the failure 131047
}

// TemplateUse is the template that a WhatsApp message named, and its values.
type TemplateUse struct {
	Name        string
	Language    string
	Parameters  []string
	ButtonToken string
	CopyCode    string
	MediaID     string // of the picture in its header
}

// Behaviour is what a provider does with one attempt. The zero value accepts it.
type Behaviour struct {
	Reply Reply
	// Hidden keeps an accepted message out of lookups until Account.Reveal.
	Hidden bool
	// During runs after the attempt is recorded and before the reply.
	During func()
}

// Reply is a provider's answer. The mail server gives it at the final dot.
type Reply int

// The replies.
const (
	// Accept takes the message and says so.
	Accept Reply = iota
	// Busy refuses it for now, as a limit on the account's rate does.
	Busy
	// BadRecipient refuses the address.
	BadRecipient
	// ServerError loses the message: 500, or for SMTP a dropped connection.
	ServerError
	// AcceptAndHang takes it and stays silent until the client gives up, or Close.
	AcceptAndHang
	// AcceptAndDrop takes it and drops the connection.
	AcceptAndDrop
	// LoseAndHang is as silent as AcceptAndHang, but the request never takes effect.
	LoseAndHang
	// LoseAndDrop drops the connection, and the request never takes effect.
	LoseAndDrop
	// OptedOut refuses it because its recipient wants no more. Only WhatsApp and
	// Twilio can say so; the others answer as for BadRecipient.
	OptedOut
	// Restricted refuses it for an hour or more. Only WhatsApp can say so; the others
	// answer as for ServerError.
	Restricted
	// Unlisted refuses it in the provider's own error format, for a reason that no list of codes has.
	Unlisted
	// NoBalance refuses it because the account has used up its credit or its quota.
	NoBalance
	// BadPicture refuses it for its picture. Only WhatsApp can say so; the others answer as for ServerError.
	BadPicture
)

func (r Reply) accepts() bool { return r == Accept || r == AcceptAndHang || r == AcceptAndDrop }

func (r Reply) hangs() bool { return r == AcceptAndHang || r == LoseAndHang }

func (r Reply) drops() bool { return r == AcceptAndDrop || r == LoseAndDrop }

// Status is what a lookup or a receipt says of an accepted message.
type Status int

// The statuses.
const (
	Sent Status = iota
	Delivered
	// Failed means that the address cannot be reached.
	Failed
	// Read is known to WhatsApp and Twilio.
	Read
	// Refused means that it failed because its recipient had opted out. It is known
	// to WhatsApp, Twilio and Resend.
	Refused
	// Complained means that its recipient reported it as spam. It is known to Resend.
	Complained
)
