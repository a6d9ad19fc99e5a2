package providers

import (
	"context"
	"crypto/rand"
	"math/big"
	"strconv"
	"time"

	"github.com/awda/awda/shop"
)

// Sender hands messages to one account of one service. It is safe for
// concurrent use.
type Sender interface {
	// Send makes at most one attempt, and returns by the context's deadline.
	// Unless it has proof of what happened, it reports Unknown.
	Send(ctx context.Context, message Message) Result
}

// Finder is a Sender whose service can be asked about an earlier attempt.
type Finder interface {
	// Find reports Accepted, Delivered or a failure of the message if the service
	// knows it, and otherwise Unknown: neither an empty answer nor a failed lookup
	// proves anything.
	Find(ctx context.Context, message Message) Result
}

// Replayer is a Sender whose service recognises a repeat of a message, and delivers it only if the first attempt never
// arrived.
type Replayer interface {
	// ReplayWindow is how long after the first attempt Send may be given the same
	// Message again. A repeat that is refused proves nothing of the first attempt.
	ReplayWindow() time.Duration
}

// Pacer is a Sender whose service publishes a rate.
type Pacer interface {
	// PerSecond is how many messages the account may be given in a second.
	PerSecond() int
}

// Checker is a Sender whose account can be tried without sending anything.
type Checker interface {
	// Check reports Accepted if the service accepts the account and its sender, and BadCredential or BadConfig if it does
	// not. Any other outcome means that the service could not be asked. If only a real message can test the sender, the
	// result's code ends with SenderUntried.
	Check(ctx context.Context) Result
}

// DailyLimiter is a Sender whose service limits how many people it may reach in a day.
type DailyLimiter interface {
	// DailyLimit returns how many people may be written to in any 24 hours, or zero for no limit.
	DailyLimit(ctx context.Context) (int, error)
}

// TemplateLister is a Sender whose service holds the wording of messages.
type TemplateLister interface {
	// Templates lists the account's templates in Awda's languages. It returns
	// errors.ErrUnsupported if the account's settings do not say where they are.
	Templates(ctx context.Context) ([]StoredTemplate, error)
}

// StoredTemplate is a template in one language, as its service stores it. The inbox keeps it as JSON under these field
// names.
type StoredTemplate struct {
	Name       string
	Language   shop.Language
	Status     string // the service's word, in lower case
	Approved   bool
	Category   Category
	Parameters int    // how many its body has
	LinkButton string // the URL of its first button up to its variable, or "" if it has no such button
	Picture    bool   // it has an image header, which every message must fill
	Obstacle   string // a feature of it that Awda cannot fill, such as named parameters
	Reason     string // why the service rejected it
}

// Message is a reminder or an answer, rendered and addressed.
type Message struct {
	Reference      string        `json:"reference"` // ours, 18 decimal digits, new for each attempt
	To             shop.Address  `json:"to"`
	Language       shop.Language `json:"language"`
	StoreName      string        `json:"store_name,omitempty"`
	Subject        string        `json:"subject,omitempty"`
	Text           string        `json:"text,omitempty"`
	HTML           string        `json:"html,omitempty"`     // of an email, beside its Text
	Preheader      string        `json:"-"`                  // the line that its HTML has for the inbox; a preview shows it apart
	ReplyTo        shop.Address  `json:"reply_to,omitempty"` // of an email; without one, replies go to its sender
	Template       Template      `json:"template,omitzero"`
	Answer         bool          `json:"answer,omitempty"` // it answers a reply, so even WhatsApp takes its Text as it is
	UnsubscribeURL string        `json:"unsubscribe_url,omitempty"`
	Segments       int           `json:"-"` // how many parts an SMS has; the outbox keeps this after it has dropped the text
}

// NewReference returns an unguessable Reference.
func NewReference() string {
	const least = 100_000_000_000_000_000
	n, _ := rand.Int(rand.Reader, big.NewInt(9*least)) // the default source never fails
	return strconv.FormatInt(least+n.Int64(), 10)
}

// Result is what a service said, or failed to say, about a message.
type Result struct {
	Outcome     Outcome
	ProviderID  string        // the service's own id for the message
	Code        string        // a short cause such as "unifonic 482"; never an address or a secret
	RetryAfter  time.Duration // the wait that the service asked for
	RateLimited bool          // the account is over a limit, so its other messages should wait
	Isolated    bool          // the cause lies with this recipient or this message, so others may well go through
	Malformed   bool          // with BadConfig: the service found fault with the request, and did not say with which part

	Recipient shop.RecipientIDs // with Accepted: the service's other ids for the address
}

// BlamesAccount reports whether the service says that the account is at fault.
func (r Result) BlamesAccount() bool { return r.Outcome == BadCredential || r.Outcome == BadConfig }

// WindowClosed reports whether an answer came too long after its recipient last wrote. The service may say so in its
// reply or in a later receipt.
func (r Result) WindowClosed() bool { return CauseIn(r.Code) == WindowClosed }

// Unexplained reports whether the message certainly failed, for a cause that is blamed on neither the account nor the
// recipient. Several such failures in a row suggest that the account is at fault.
func (r Result) Unexplained() bool {
	return (r.Outcome == Retry || r.Outcome == Rejected) && !r.Isolated
}

// Outcome classes a result by what it proves.
type Outcome int

// The outcomes. The zero value is the safe one. The inbox stores their numbers, so add new ones at the end.
const (
	// Unknown means that the message may have gone out.
	Unknown Outcome = iota
	// Accepted means that the service took the message.
	Accepted
	// Delivered means that the message reached the shopper.
	Delivered
	// Retry means that the service certainly did not take the message, but may take it later.
	Retry
	// Unreachable means that this address cannot be reached on this channel.
	Unreachable
	// OptedOut means that it was refused because its recipient wants no more.
	OptedOut
	// Rejected means that this message was refused for good.
	Rejected
	// BadCredential means that the service refuses the account.
	BadCredential
	// BadConfig means that the account's sender, template or settings are wrong.
	BadConfig
)

func (o Outcome) String() string {
	switch o {
	case Accepted:
		return "accepted"
	case Delivered:
		return "delivered"
	case Retry:
		return "retry"
	case Unreachable:
		return "unreachable"
	case OptedOut:
		return "opted_out"
	case Rejected:
		return "rejected"
	case BadCredential:
		return "bad_credential"
	case BadConfig:
		return "bad_config"
	default:
		return "unknown"
	}
}
