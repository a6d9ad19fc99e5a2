// Package conversation keeps what shoppers write back to their reminders, and lets a store's team answer.
//
// A conversation is all that one address and the store have written to each other about one cart. A message that asks
// for an answer opens it. While it is open the workflow holds the shopper's reminders, and it stays open until someone
// closes it or it has been silent for 48 hours. A later question opens it again.
//
// The [Receiver] keeps what arrives by callback, in the inbox's transaction. The [Service] does everything else. Its
// answers go out through the outbox, under the gate in gate.go.
//
// Whoever changes a conversation or one of its answers locks the conversation's row first.
package conversation

import (
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

const (
	// maxSilence is how long a conversation stays open after its last question or answer.
	maxSilence = 48 * time.Hour

	// replyPeriod is how long after a reminder, or after a conversation's end, a message still belongs to it. A store may use
	// one number for all of its chats.
	replyPeriod = 7 * 24 * time.Hour

	whatsAppWindow = 24 * time.Hour
)

// Service reads conversations and acts on them.
type Service struct {
	Pool     *pgxpool.Pool
	Inbox    *inbox.Inbox
	Outbox   *outbox.Outbox
	Engine   *workflow.Engine
	Stores   *tenant.Stores
	Consents *consent.Ledger
	Carts    cartview.Views
	Composer message.Composer
	Hasher   shop.Hasher
	Sealer   shop.Sealer

	Now    func() time.Time
	Logger *slog.Logger
}

// ID names a conversation within its store.
type ID int64

// Conversation is where a conversation stands.
type Conversation struct {
	ID      ID
	Cart    shop.CartID
	Channel shop.Channel
	Address shop.Address

	Open         bool
	OpenedAt     time.Time // the first time; zero if nothing in it has asked for an answer
	OpenUntil    time.Time // when it ended, or will if it stays silent
	ClosedBy     string    // an actor, or "shopper" after a stop; empty if it is open or fell silent
	WaitingSince time.Time // zero unless it is open and a question has no answer
	Unanswered   bool      // it fell silent while a question had no answer
	WindowEndsAt time.Time // from then on it cannot be answered
	ActiveAt     time.Time

	LastEntry int      // its number
	Writers   []string // the actors who are writing an answer now
}

// Side says who wrote an entry.
type Side string

// The sides.
const (
	Shopper Side = "shopper"
	Phone   Side = "phone"    // the merchant, in the WhatsApp Business app
	Team    Side = "team"     // someone at the store, through Awda
	Awda    Side = "reminder" // one of the cart's reminders
)

// Kind says what an entry holds. It is a [providers.ContentKind], or one of the constants.
type Kind string

// The kinds that this package goes by.
const (
	Text    = Kind(providers.ContentText)
	Deleted = Kind(providers.ContentRevoke) // its writer deleted it

	Stop    Kind = "stop"    // the shopper asked for no more messages
	Omitted Kind = "omitted" // too many messages came, and some were not kept
)

// Entry is one message of a thread.
type Entry struct {
	Number   int // from 1; zero for a reminder
	At       time.Time
	From     Side
	Actor    string // who on the team wrote it
	Kind     Kind
	Text     string // or its caption; empty once it has been pruned. No link of Awda's in it works
	HasMedia bool   // Service.Media can be asked for its file

	Step     int            // of a reminder
	Reminder *message.Shown // what a reminder said, unless that has been pruned
	Delivery *Delivery      // of a reminder, or of the team's answer

	heardAt time.Time
}

// Delivery is how far an outgoing message has come.
type Delivery struct {
	Status      outbox.Status
	Refusal     Refusal // why an answer was cancelled, or failed for a closed window
	Code        string  // the provider's, if it failed or its outcome is unknown
	DeliveredAt time.Time
	ReadAt      time.Time
}

// window returns how long after a shopper's message she may be answered. Only WhatsApp has a rule of its own.
func window(channel shop.Channel) time.Duration {
	if channel == shop.WhatsApp {
		return whatsAppWindow
	}
	return replyPeriod
}
