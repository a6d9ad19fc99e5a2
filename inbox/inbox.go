package inbox

import (
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"github.com/awda/awda/internal/base/batch"
	"github.com/awda/awda/shop"
)

// Config is what an Inbox needs. Only Metrics may be nil.
type Config struct {
	Pool     *pgxpool.Pool
	Sealer   shop.Sealer
	Hasher   shop.Hasher
	Decoders map[string]Decoder // by name; each stored event keeps the name of its decoder

	Now       func() time.Time
	Poll      time.Duration // between looks for due events
	RetryBase time.Duration // the wait after an event's first failure

	Logger  *slog.Logger
	Metrics prometheus.Registerer
}

// Inbox is the durable queue of events. Any number may share a database.
type Inbox struct {
	waitingBytes *semaphore.Weighted // bytes of requests that wait for a commit
	config       Config
	commits      *batch.Group[struct{}, []record, struct{}]
	metrics      metrics

	lastBurstAt atomic.Pointer[time.Time] // when burstSize requests or more last shared one commit
}

// New returns an inbox.
func New(config Config) *Inbox {
	in := &Inbox{config: config, waitingBytes: semaphore.NewWeighted(maxWaitingBytes), metrics: newMetrics(config)}
	in.commits = batch.NewGroup(requestsPerCommit, in.commit)
	return in
}
