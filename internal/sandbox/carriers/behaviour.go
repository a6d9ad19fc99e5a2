package carriers

import (
	"net/mail"
	"time"

	"github.com/awda/awda/workflow/shop"
)

// Attempt is one request to send a message.
type Attempt struct {
	At        time.Time // by the wall clock
	ID        string    // the carrier's own
	Reference string    // the sender's: the CorrelationID, or the Message-ID before its @
	To        shop.Address
	Subject   string // decoded
	Text      string
	Headers   mail.Header // of an email, as sent
	Accepted  bool        // whether the shopper gets it, whatever the sender was told
}

// Behaviour is what a carrier does with one attempt. The zero value accepts it.
type Behaviour struct {
	Reply Reply
	// Hidden keeps an accepted message out of lookups until Account.Reveal.
	Hidden bool
	// During runs after the attempt is recorded and before the reply.
	During func()
}

// Reply is a carrier's answer. The mail server gives it at the final dot.
type Reply int

// The replies.
const (
	// Accept takes the message and says so.
	Accept Reply = iota
	// Busy refuses it for now: 429, or SMTP's 451.
	Busy
	// BadRecipient refuses the address: 482, or SMTP's 550 5.1.1.
	BadRecipient
	// ServerError loses the message: 500, or for SMTP a dropped connection.
	ServerError
	// AcceptAndHang takes it and stays silent until the client gives up, or Close.
	AcceptAndHang
	// AcceptAndDrop takes it and drops the connection.
	AcceptAndDrop
)

func (r Reply) accepts() bool { return r == Accept || r == AcceptAndHang || r == AcceptAndDrop }

// Status is what a lookup says of an accepted message.
type Status int

// The statuses.
const (
	Sent Status = iota
	Delivered
	Failed
)
