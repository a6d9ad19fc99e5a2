package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/embeddedpg"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/spawn"
	"github.com/awda/awda/internal/sandbox/world"
)

const (
	processCount = 3
	callTimeout  = 4 * time.Second
	lease        = 4 * callTimeout
	unknownGrace = 5 * time.Second
)

// chaosRun is one chaos run: its database, processes, stores and carts, and the record of the faults injected.
type chaosRun struct {
	options
	host  *world.Runner
	began time.Time

	dir, binary string
	log         *os.File
	database    *embeddedpg.Pair
	directURL   string // the database's own URL, which bypasses PgBouncer
	world       *world.World
	stores      []*store
	carts       []*cart
	processes   []*process
	closers     []func() error

	deliveries sync.WaitGroup // webhook deliveries, each retried until it is acknowledged
	left       atomic.Int64   // the index of the cart that was left last
	faultsOff  atomic.Bool    // set once no more faults may be injected

	mu           sync.Mutex
	faultCounts  map[string]int
	outages      []outage
	late         lateness // as of the drain's latest check
	acknowledged []fakesalla.Webhook
}

type span struct{ from, to time.Time }

// process is one Awda process. It is restarted on the same address whenever it is killed.
type process struct {
	url     string
	current *spawn.Process
}

func (p *process) URL() string { return p.url }

func (p *process) Stop() error { return p.current.Stop() }

func (c *chaosRun) must(err error) {
	if err != nil {
		c.host.Fatalf("%w", err)
	}
}

func (c *chaosRun) logProgress(text string) {
	fmt.Printf("%6s  %s\n", time.Since(c.began).Round(time.Second), text)
}

// countFault counts an injected fault for the final report.
func (c *chaosRun) countFault(fault string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faultCounts[fault]++
}

func (c *chaosRun) setUp() {
	var err error
	c.faultCounts = map[string]int{}
	c.dir, err = os.MkdirTemp("", "awda-chaos-")
	c.must(err)
	c.closers = append(c.closers, func() error { return os.RemoveAll(c.dir) })
	c.log, err = os.CreateTemp("", "awda-chaos-*.log")
	c.must(err)
	c.closers = append(c.closers, c.log.Close)
	c.binary = filepath.Join(c.dir, "awda")
	c.must(build(c.host.Context(), c.binary, c.Without))
	c.startDatabase()
	url := c.directURL
	if c.PgBouncer {
		url = c.startPgBouncer(url)
	}
	c.world, err = world.Start(c.host, world.Config{DatabaseURL: url, Start: time.Now(), Logger: slog.Default(), Launch: c.launch, Tune: tune})
	c.must(err)
	c.closers = append(c.closers, c.world.Close)
	c.world.Config.PublicURL = c.world.URL()
	for range processCount - 1 {
		c.world.AddProcess()
	}
	c.logProgress("the processes are up")
	c.installStalls()
	c.openStores()
	c.logProgress("the stores are open")
}

func tune(c *app.Config) {
	c.CallTimeout, c.Lease, c.UnknownGrace = callTimeout, lease, unknownGrace
	c.RetryBase, c.ReconcileSchedule = 500*time.Millisecond, "@every 3m"
	c.GuardStalePercent, c.GuardUnknownPercent, c.GuardOptOutPercent = 100, 100, 100
}

func (c *chaosRun) launch(config app.Config) (world.Process, error) {
	started, err := spawn.Start(c.binary, config.Settings, c.log)
	if err != nil {
		return nil, err
	}
	c.processes = append(c.processes, &process{url: started.URL(), current: started})
	return c.processes[len(c.processes)-1], nil
}

func (c *chaosRun) close() (err error) {
	for _, closer := range slices.Backward(c.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

// sendUntilAcknowledged sends a request to one process after another, as a sender behind a load balancer
// would, until one acknowledges it. It returns the time of the acknowledgement.
func (c *chaosRun) sendUntilAcknowledged(ctx context.Context, method,
	path string, header http.Header, body string,
) (acknowledged time.Time) {
	for try := rand.IntN(processCount); ctx.Err() == nil; try++ {
		if c.trySend(ctx, method, c.processes[try%processCount].url+path, header, body) {
			return time.Now()
		}
		time.Sleep(100 * time.Millisecond)
	}
	return time.Time{}
}

// trySend makes one request, and reports whether it succeeded.
func (c *chaosRun) trySend(ctx context.Context, method, url string, header http.Header, body string) bool {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return false
	}
	request.Header = header.Clone()
	response, err := c.world.Client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body) // only so that the connection is kept
	return response.StatusCode < http.StatusMultipleChoices
}

func (c *chaosRun) call(method, path, body string) time.Time {
	header := http.Header{"Authorization": {"Bearer " + c.world.Config.AdminToken}, "Content-Type": {"application/json"}}
	return c.sendUntilAcknowledged(c.host.Context(), method, "/api/v1"+path, header, body)
}

func (c *chaosRun) post(webhook fakesalla.Webhook) time.Time {
	at := c.sendUntilAcknowledged(c.host.Context(), http.MethodPost, "/webhooks/salla", webhook.Header, string(webhook.Body))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.acknowledged = append(c.acknowledged, webhook) // unless the run is being interrupted
	return at
}
