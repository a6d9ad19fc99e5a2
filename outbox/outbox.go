package outbox

import (
	"context"
	"log/slog"
	"math"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/awda/awda/internal/base/batch"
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
	Lease     time.Duration // how long a dead process's claims last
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

// Gate decides whether each message may be sent. It owns the transactions in which messages change, so that a message
// and its cart always change together.
type Gate interface {
	// Admit returns the lanes that may send now, each with its account. It leaves out a paused account, unless a probe of
	// that account is due.
	Admit(ctx context.Context, lanes []Lane) (map[Lane]shop.Account, error)

	// Room returns how many of a store's messages the gate could decide on now: the spare ones, or the others.
	Room(ctx context.Context, store shop.StoreID, spare bool) (Room, error)

	// Expect announces a claim before its lane asks for Room again, so that the same room is not given out twice. The outbox
	// calls the returned function once Permit has answered.
	Expect(claim Claim) (answered func())

	// Permit decides on a claimed message. It returns a permit only after it has committed the message as Sending, and nil
	// if the message must not go now. A permit to replay a message leaves it Unknown and needs no content, since a replay
	// sends what was stored.
	Permit(ctx context.Context, claim Claim) (*Permit, error)

	// LookAgain checks for stops once more, because time has passed since the permit and the shopper may have paid
	// meanwhile. It changes nothing, and gives up at about the deadline.
	LookAgain(ctx context.Context, claim Claim, deadline time.Time) (Look, error)

	// TakeBack records that a permit was not used, and why. If the permit was for a replay, the message stays Unknown and
	// claimed.
	TakeBack(ctx context.Context, claim Claim, reason string) error

	// Record commits what a provider said.
	Record(ctx context.Context, answer Answer) error
}

// Room is how many messages a gate could decide on now.
type Room struct {
	Messages int
	Ample    int // if more than this are claimed at once, their claims are marked as thrifty
}

// Unlimited is the Room of a gate that reads nothing.
func Unlimited() Room { return Room{Messages: math.MaxInt, Ample: math.MaxInt} }

// Claim is one process's lease on a message.
type Claim struct {
	Store   shop.StoreID
	Cart    shop.CartID
	Attempt int
	Channel shop.Channel
	Account shop.AccountID
	Replay  bool // the message is Unknown, and is sent again to a provider that recognises a repeat
	Probe   bool // the message tests whether a paused account works again
	Spare   bool // the message is expected to be withheld
	Thrifty bool // the gate is short of room, so it should read as little as it safely can

	token int64
}

func (c Claim) lane() Lane { return Lane{Store: c.Store, Channel: c.Channel} }

// Permit allows one call to a provider.
type Permit struct {
	Content providers.Message
	Issued  time.Time // the real time just before the gate's last check; the call's deadline counts from here
}

// Answer is what a provider said about a claimed message, when it was sent or when it was looked up.
type Answer struct {
	Claim
	Reference string
	To        shop.Address
	Result    providers.Result
	Lookup    bool // the result of asking afterwards, not of sending
	Paused    bool // the account is paused; the gate sets it

	canAskAgain bool // if the outcome stays unknown, a later lookup or replay may still settle it
}

// Outbox is the queue of messages. Any number may share a database.
type Outbox struct {
	config Config
	calls  *prometheus.HistogramVec

	reservations *batch.Group[laneAccount, Claim, *sendJob]
}

// New returns an outbox.
func New(config Config) *Outbox {
	o := &Outbox{config: config, calls: promauto.With(config.Metrics).NewHistogramVec(prometheus.HistogramOpts{
		Name: "awda_provider_call_seconds", Help: "Calls to providers, by what they proved.",
		Buckets: []float64{0.1, 0.3, 1, 3, 10},
	}, []string{"provider", "call", "outcome"})}
	o.reservations = batch.NewGroup(reminderTable.sendsPerLane, o.bookReserved)
	return o
}
