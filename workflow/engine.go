// Package workflow owns carts: their state machine, their history, and the gate
// that every message must pass.
//
// Every change takes the same path. A unit locks some of one store's people and
// carts and loads what is known of them; an event, a read, a provider's answer
// or an operator changes those facts in memory; advance moves each cart to where
// the facts and the policy put it; and the unit writes everything back, one
// statement for each table.
package workflow

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/batch"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// cartsPerUnit bounds a transaction's work and its advisory locks.
const cartsPerUnit = 100

// Config is what an Engine needs. Only Metrics may be nil.
type Config struct {
	Pool     *pgxpool.Pool
	Inbox    *inbox.Inbox
	Outbox   *outbox.Outbox
	Policies *policy.Versions

	Reader   Reader
	Stores   Stores
	Consents Consents
	OptIns   OptIns
	Composer Composer
	Enricher Enricher
	Coupons  Coupons
	Replies  Replies
	Hasher   shop.Hasher
	Sealer   shop.Sealer

	// CartErasers add to a batch the statements that delete what other packages keep under
	// some carts' ids. They run whenever a cart is deleted or emptied, under its locks.
	CartErasers []func(writes *pgx.Batch, store shop.StoreID, carts []shop.CartID)

	Now          func() time.Time
	Poll         time.Duration // between looks for carts that are due
	Lease        time.Duration // how long a dead process holds its claims
	RetryBase    time.Duration // the wait after a first failed read
	ReadFreshFor time.Duration // how old a read may be at the permit
	UnknownGrace time.Duration // how long an unknown outcome, or a contradiction, waits for evidence

	Logger  *slog.Logger
	Metrics prometheus.Registerer
}

// Reader asks a store for the truth. Each call sets its own deadline, and fails
// with a *shop.ThrottledError if it must wait for quota.
type Reader interface {
	// Allowance returns how many calls could be made now.
	Allowance(ctx context.Context, store shop.StoreID, purpose shop.Purpose) (int, error)

	// Cart returns shop.ErrNotFound only if the store says that the cart is gone.
	Cart(ctx context.Context, store shop.StoreID, id shop.CartID, purpose shop.Purpose) (shop.Cart, error)
	// Orders returns at least the person's orders since a time. It and HasOrdered
	// return shop.ErrUnsearchable if the store cannot search for the person.
	Orders(ctx context.Context, store shop.StoreID, person shop.Person, since time.Time) ([]shop.Order, error)
	HasOrdered(ctx context.Context, store shop.StoreID, person shop.Person) (bool, error)
	// StoreOrders returns everyone's orders since a time, or ever if it is zero. Only Order says whose one is.
	StoreOrders(ctx context.Context, store shop.StoreID, since time.Time) ([]shop.Order, error)
	Order(ctx context.Context, store shop.StoreID, id shop.OrderID, purpose shop.Purpose) (shop.Order, error)
}

// Stores keeps the stores' switches and accounts.
type Stores interface {
	// Store returns shop.ErrNotFound for an unknown store.
	Store(ctx context.Context, tx pgx.Tx, id shop.StoreID) (shop.Store, error)
	// Sending returns the accounts with which the stores may send now, if only a probe.
	Sending(ctx context.Context, ids []shop.StoreID) (map[shop.StoreID]map[shop.Channel]shop.Account, error)
	AccountPauses
}

// Consents is the consent ledger.
type Consents interface {
	InForce(ctx context.Context, tx pgx.Tx, store shop.StoreID, addresses []shop.Identifier) (map[shop.Identifier]shop.Consent, error)
	Object(ctx context.Context, tx pgx.Tx, store shop.StoreID, objections []shop.Objection) error
	// QueueErasures adds a query to a batch. The map is filled once the batch is closed.
	QueueErasures(reads *pgx.Batch, store shop.StoreID, ids []shop.Identifier) shop.Erasures
}

// Composer renders messages, and stores their links in the transaction.
type Composer interface {
	Compose(ctx context.Context, tx pgx.Tx, store shop.Store, drafts []Draft) ([]providers.Message, error)
	// Addressee returns whom a message was rendered for, or "" if it never was.
	Addressee(ctx context.Context, tx pgx.Tx, store shop.StoreID, cart shop.CartID, attempt int) (shop.Address, error)
}

// Enricher learns, in its own time, what makes a cart's messages better.
type Enricher interface {
	Want(ctx context.Context, tx pgx.Tx, store shop.StoreID, carts []shop.Cart) error
}

// Replies keeps what shoppers write back.
type Replies interface {
	Keep(ctx context.Context, tx pgx.Tx, store shop.StoreID, replies []IncomingReply) error
}

// IncomingReply is a message from a shopper that is not a request to stop.
type IncomingReply struct {
	Quoted  shop.MessageRef // zero if the reply quotes no message of Awda's
	From    []shop.Identifier
	Channel shop.Channel
	Text    string
}

// Draft is a permitted message that has yet to be rendered.
type Draft struct {
	Cart    shop.Cart // as just read
	Attempt int
	Wording policy.Message
	Coupon  shop.Coupon // zero for none
	UTM     policy.UTM
}

// Engine runs the workflow. Any number may share a database.
type Engine struct {
	config  Config
	metrics metrics

	verifications *batch.Group[shop.StoreID, verification, struct{}]
	permits       *batch.Group[shop.StoreID, permitRequest, *outbox.Permit]
	reports       *batch.Group[shop.StoreID, outbox.Answer, struct{}]

	// policies holds each store's document as last seen, for what the gate does
	// before the permit loads it.
	policies sync.Map
}

// New returns an engine.
func New(config Config) *Engine {
	e := &Engine{config: config, metrics: newMetrics(config.Metrics)}
	linger := config.Poll / 4 // so that reads and reports gather into larger units; a permit never waits
	e.verifications = batch.NewGroup(cartsPerUnit, e.applyVerifications).WithLinger(linger)
	e.permits = batch.NewGroup(cartsPerUnit, e.decidePermits)
	e.reports = batch.NewGroup(cartsPerUnit, e.recordReports).WithLinger(linger)
	return e
}

// Queues returns the engine's work: it verifies carts, keeps their timers, sends their messages and removes spent coupons.
func (e *Engine) Queues() []queue.Queue {
	return append(e.config.Outbox.Queues(newGate(e)), e.verificationQueue(), e.timerQueue(), e.couponRemovalQueue())
}
