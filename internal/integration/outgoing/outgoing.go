// Package outgoing delivers a store's events to its merchant's endpoints as webhooks, signed as Standard Webhooks
// specifies. It reads the feed after the events are committed, so the workflow never waits for it.
package outgoing

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/semaphore"

	"github.com/awda/awda/internal/base/batch"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/integration/feed"
	"github.com/awda/awda/shop"
)

const (
	attemptsAtOnce = 16 // for each endpoint

	// Collecting and delivering may each use this many of the pool's connections. That leaves connections free for
	// reminders, and a backlog of events to collect cannot delay the recording of attempts.
	connections = 2
)

// The refusals.
var (
	ErrOff  = errors.New("the endpoint is switched off or deleted")
	ErrBusy = errors.New("an attempt at this delivery is under way")
)

// Config is what a Service needs. Only Trusted and Metrics may be nil.
type Config struct {
	Pool    *pgxpool.Pool
	Hasher  shop.Hasher
	Sealer  shop.Sealer
	Trusted []netip.Prefix // may be called although private, and without TLS

	Now     func() time.Time
	Poll    time.Duration
	Timeout time.Duration // of one attempt
	Lease   time.Duration

	Logger  *slog.Logger
	Metrics prometheus.Registerer
}

// Service manages endpoints and delivers webhooks to them. Any number may share a database.
type Service struct {
	config   Config
	feed     feed.Feed
	urls     urlChecker
	client   client
	results  *batch.Group[lane, result, Attempt]
	attempts *prometheus.CounterVec

	collecting, delivering *semaphore.Weighted
}

// lane identifies one endpoint of one store. Each has its own queue of deliveries.
type lane struct {
	Store    shop.StoreID
	Endpoint EndpointID
}

// New returns a service.
func New(config Config) *Service {
	s := &Service{
		config: config, feed: feed.Feed{Hasher: config.Hasher, Sealer: config.Sealer},
		urls:       urlChecker{trusted: config.Trusted, resolve: net.DefaultResolver.LookupNetIP},
		collecting: semaphore.NewWeighted(connections), delivering: semaphore.NewWeighted(connections),
		attempts: promauto.With(config.Metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "awda_webhook_attempts_total", Help: "Attempts to deliver a webhook to a merchant's endpoint.",
		}, []string{"status"}),
	}
	for _, status := range []Status{Success, Failed, Exhausted} {
		s.attempts.WithLabelValues(string(status))
	}
	s.client = newClient(s.urls, config.Timeout)
	s.results = batch.NewGroup(attemptsAtOnce, s.record)
	return s
}

// Queues returns the queue that turns the feed's events into deliveries, and the one that attempts those.
func (s *Service) Queues() []queue.Queue {
	c := s.config
	events := queue.Turns[lane]{
		Name: "webhook events", Backlog: `SELECT $1, NULL FROM webhook_endpoints WHERE feed_waits(store_id, feed_cursor)`,
		Logger: c.Logger, Poll: c.Poll, Due: (&endpointRound{pool: c.Pool}).next, Turn: s.collect,
	}
	deliveries := queue.Jobs[lane, job]{
		Name: "webhooks", Backlog: `SELECT due_at, NULL FROM webhook_deliveries`,
		Logger: c.Logger, Poll: c.Poll, PerLane: attemptsAtOnce, Busy: db.Busy(c.Pool),
		Due: db.Due[lane](c.Pool, c.Now, dueSQL), Claim: s.claim, Do: s.attempt,
	}
	return []queue.Queue{events, deliveries}
}

// RunPruning deletes old deliveries, until the context ends.
func (s *Service) RunPruning(ctx context.Context) {
	queue.Chore{Name: "webhook log", Logger: s.config.Logger, Now: s.config.Now, Poll: s.config.Poll, Every: time.Hour, Do: s.prune}.Run(ctx)
}

// CloseIdleConnections is for after the queues have stopped.
func (s *Service) CloseIdleConnections() { s.client.closeIdle() }

// Events reads a store's feed, or returns feed.ErrBadCursor.
func (s *Service) Events(ctx context.Context, store shop.StoreID, query feed.Query) (page feed.Page, err error) {
	err = db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		if page, err = s.feed.Read(ctx, tx, store, query); err != nil {
			return err
		}
		// The cursor has passed transactions that a crash or a failover could forget. Their ids would then be given out
		// again, and the reader would skip the events that got them.
		return db.AwaitStandby(ctx, tx)
	})
	return page, err
}

// withSemaphore runs background work once it has one of the few connections that such work may use.
func withSemaphore(ctx context.Context, share *semaphore.Weighted, work func() error) error {
	if err := share.Acquire(ctx, 1); err != nil {
		return err
	}
	defer share.Release(1)
	return work()
}
