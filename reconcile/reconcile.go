package reconcile

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/robfig/cron/v3"

	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Config is what a Reconciler needs. Only Metrics may be nil.
type Config struct {
	Pool          *pgxpool.Pool
	Engine        *workflow.Engine
	Stores        Stores
	Lists         Lists
	Subscriptions SubscriptionAPI

	WebhookURL string // where stores should send their events
	Schedule   cron.Schedule

	Now       func() time.Time
	Poll      time.Duration // between looks for due work
	Lease     time.Duration // how long a dead process's claim on a store lasts
	RetryBase time.Duration // the wait after a failed check of subscriptions

	Logger  *slog.Logger
	Metrics prometheus.Registerer
}

// Stores knows the stores.
type Stores interface {
	Get(ctx context.Context, id shop.StoreID) (shop.Store, error)
}

// Lists reads a store's carts and orders from its platform. Carts are listed in no known order. A call that must wait
// for quota fails with a *shop.ThrottledError.
type Lists interface {
	Carts(ctx context.Context, store shop.StoreID, page int) (shop.Page[shop.Cart], error)
	FindCarts(ctx context.Context, store shop.StoreID, person shop.Person) (shop.Page[shop.Cart], error)
	// RecentOrders lists at least the orders between two times, newest first; a zero until
	// sets no end. Its pages must be read in order, and within the limits that OrderListLimits gives.
	RecentOrders(ctx context.Context, store shop.StoreID, since, until time.Time, page int) (shop.Page[shop.Order], error)
	OrderListLimits() shop.ListLimits
	Order(ctx context.Context, store shop.StoreID, id shop.OrderID, purpose shop.Purpose) (shop.Order, error)
}

// Reconciler sweeps stores and keeps their subscriptions. Any number may share a
// database.
type Reconciler struct {
	config   Config
	findings *prometheus.CounterVec
}

// New returns a reconciler.
func New(config Config) *Reconciler {
	findings := promauto.With(config.Metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "awda_findings_total", Help: "Differences that sweeps found between a store and Awda.",
	}, []string{"kind"})
	findings.WithLabelValues(string(workflow.MissingLocally)) // so that it is served from the start
	return &Reconciler{config: config, findings: findings}
}

// Queues returns the queues of sweeps and of subscription checks. A sweep that a
// shutdown interrupts goes on from its checkpoint, in this process or another.
func (r *Reconciler) Queues() []queue.Queue {
	return []queue.Queue{r.sweepQueue(), r.subscriptionQueue()}
}
