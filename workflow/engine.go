package workflow

import (
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/batch"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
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
	Catalog  Catalog
	Clicks   LastClicks
	Coupons  Coupons
	Hasher   shop.Hasher
	Sealer   shop.Sealer

	Conversations Conversations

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

// Engine runs the workflow. Any number may share a database.
type Engine struct {
	config  Config
	metrics metrics

	// Each of these gathers one store's concurrent calls into one.
	verifications *batch.Group[shop.StoreID, verification, *reservation]
	sharedOrders  *batch.Group[shop.StoreID, ordersWanted, bool]
	looks         *batch.Group[shop.StoreID, lookRequest, outbox.Look]
	unused        *batch.Group[shop.StoreID, unusedPermit, struct{}]
	permits       *batch.Group[shop.StoreID, permitRequest, *outbox.Permit]
	drafts        *batch.Group[shop.StoreID, permitRequest, prepared]
	answers       *batch.Group[shop.StoreID, outbox.Answer, struct{}]

	lastReads *batch.Group[struct{}, outbox.Claim, shop.Cart] // of any stores

	// Each of these lets the stores' units of one stage share a transaction.
	verifying, waking, preparing, permitting, recording *db.Sharer

	// policies holds each store's document as last seen, for what the gate does
	// before the permit loads it.
	policies sync.Map

	codes      ownCodes
	orderLists orderLists
	owed       owedCalls
}

// New returns an engine.
func New(config Config) *Engine {
	e := &Engine{config: config, metrics: newMetrics(config.Metrics), owed: owedCalls{byStore: map[shop.StoreID]int{}}}
	sharer := func() *db.Sharer { return db.NewSharer(config.Pool, config.Logger, cartsPerUnit) }
	e.verifying, e.waking, e.preparing, e.permitting, e.recording = sharer(), sharer(), sharer(), sharer(), sharer()
	linger := config.Poll / 4 // reads and results wait this long to share a transaction; a permit never waits
	e.verifications = batch.NewGroup(cartsPerUnit, e.applyVerifications).WithLinger(linger)
	e.permits = batch.NewGroup(cartsPerUnit, e.decidePermits)
	e.sharedOrders = batch.NewGroup(verificationsPerLane, e.readSharedOrders).WithLinger(2 * config.Poll)
	e.looks = batch.NewGroup(cartsPerUnit, e.lookAgain)
	e.unused = batch.NewGroup(cartsPerUnit, e.takeBack)
	e.drafts = batch.NewGroup(cartsPerUnit, e.draftAll)
	e.lastReads = batch.NewGroup(cartsPerUnit, e.loadLastReads).WithLinger(batch.Moment)
	e.answers = batch.NewGroup(cartsPerUnit, e.recordAnswers).WithLinger(linger)
	return e
}

// Queues returns the engine's work: it verifies carts, keeps their timers, sends their messages and removes spent coupons.
func (e *Engine) Queues() []queue.Queue {
	return append(e.config.Outbox.Queues(gate{Engine: e}), e.verificationQueue(), e.timerQueue(), e.couponRemovalQueue())
}
