// Package outbox keeps the messages that are to be sent, and hands each to its
// provider at most once.
//
// Messages are made and changed in the caller's transaction, between Lock and
// Save. Run claims the due ones, asks a Gate for a permit, calls the provider and
// gives the Gate the result to record.
package outbox

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Config is what an Outbox needs. Only Metrics may be nil.
type Config struct {
	Pool     *pgxpool.Pool
	Sealer   shop.Sealer
	Accounts Accounts

	Now       func() time.Time
	Poll      time.Duration // between looks for due messages
	Lease     time.Duration // how long a dead process holds its claims
	RetryBase time.Duration // the first wait before another try or lookup

	Logger  *slog.Logger
	Metrics prometheus.Registerer
}

// Accounts finds provider accounts, replaced ones too.
type Accounts interface {
	Account(ctx context.Context, store shop.StoreID, id shop.AccountID) (Account, error)
}

// Account is a provider account that is ready for calls.
type Account struct {
	Provider string
	Sender   providers.Sender
	Timeout  time.Duration // of one call; shorter than the lease
}

// Lane is one channel of one store. No lane waits for another.
type Lane struct {
	Store   shop.StoreID
	Channel shop.Channel
}

// Gate has the last word on each message, and owns the transactions in which
// messages change.
type Gate interface {
	// Admit returns the lanes that may send now, each with its account. An account
	// that is paused is among them only while a probe of it is due.
	Admit(ctx context.Context, lanes []Lane) (map[Lane]shop.Account, error)

	// Room returns how many of a store's messages the gate could decide on now.
	Room(ctx context.Context, store shop.StoreID) (int, error)

	// Permit decides on a claimed message. It returns a permit only after it has
	// committed the message as Sending, and nil if the message must not go now. The
	// permit for a replay leaves the message Unknown, and needs no content.
	Permit(ctx context.Context, claim Claim) (*Permit, error)

	// LookAgain looks for stops once more, for a permit that has grown old before its
	// call. It changes nothing, and gives up at about the deadline.
	LookAgain(ctx context.Context, claim Claim, deadline time.Time) (Look, error)

	// TakeBack commits that a permit was not used, and why. After a replay's permit the
	// message stays Unknown and claimed.
	TakeBack(ctx context.Context, claim Claim, reason string) error

	// Record commits what a provider said.
	Record(ctx context.Context, answer Answer) error
}

// Claim is one process's lease on a message.
type Claim struct {
	Store   shop.StoreID
	Cart    shop.CartID
	Attempt int
	Account shop.AccountID
	Replay  bool // of an unknown message, to a provider that knows a repeat
	Probe   bool // of an account that is paused

	token int64
}

// Permit allows one call to a provider.
type Permit struct {
	Content providers.Message
	Issued  time.Time // by time.Now, before the gate's last check; the call's deadline counts from here
}

// Answer is the result of a call or a lookup.
type Answer struct {
	Claim
	Reference string
	To        shop.Address
	Result    providers.Result
	Lookup    bool // the result of asking afterwards, not of sending
	Paused    bool // the account is paused; the gate sets it

	canAskAgain bool
}

// Outbox is the queue of messages. Any number may share a database.
type Outbox struct {
	config Config
	calls  *prometheus.HistogramVec
}

// New returns an outbox.
func New(config Config) *Outbox {
	return &Outbox{config: config, calls: promauto.With(config.Metrics).NewHistogramVec(prometheus.HistogramOpts{
		Name: "awda_provider_call_seconds", Help: "Calls to providers, by what they proved.",
		Buckets: []float64{0.1, 0.3, 1, 3, 10},
	}, []string{"provider", "call", "outcome"})}
}
