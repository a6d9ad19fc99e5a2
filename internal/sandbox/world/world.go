// Package world runs Awda's production wiring against the stand-ins, on a clock
// that can skip ahead. Tests, benchmarks and the demo all drive it, as merchants,
// shoppers and Salla would: over HTTP.
package world

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/clock"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
)

const (
	clientID = "sandbox"
	poll     = 20 * time.Millisecond
)

// Config describes a world.
type Config struct {
	DatabaseURL string
	OpenPools   db.Opener // for the world and for Awda; nil for db.Open
	Start       time.Time // what the clock reads at first
	Logger      *slog.Logger
	Tune        func(*app.Config) // changes Awda's settings before it starts; may be nil
	// Launch starts a process. If it is nil, Awda runs within this one, on the world's clock.
	Launch func(app.Config) (Process, error)
}

// Process is a running Awda.
type Process interface {
	URL() string
	Stop() error
}

// World is Awda, Salla and the providers. Its methods fail their Host rather than
// return errors.
type World struct {
	Host      Host
	Clock     *clock.Skipping
	Salla     *fakesalla.Salla
	Providers *fakeproviders.Providers
	Client    *http.Client  // follows no redirect
	Pool      *pgxpool.Pool // on Awda's database

	// Config is what the next process starts with.
	Config app.Config

	launch    func(app.Config) (Process, error)
	processes []Process
	servers   []*httptest.Server // merchants' endpoints, and the origin of Meta's page

	backlogSQL   atomic.Pointer[string]
	pools        atomic.Pointer[db.Pools] // the long one reads the backlogs, so that few connections plan that statement
	due          dueTicks
	activity     activity
	nextWatch    atomic.Pointer[time.Time] // each reading of the backlogs puts it off
	stopWatching func()
}

// Start starts the stand-ins and one Awda process.
func Start(host Host, config Config) (*World, error) {
	w := &World{Host: host, Clock: clock.StartingAt(config.Start), Client: &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: 256},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	w.due.waiting = map[chan struct{}]string{}
	ctx, cancel := context.WithCancel(host.Context())
	var watching sync.WaitGroup
	watching.Go(func() { w.watch(ctx) })
	w.stopWatching = func() { cancel(); watching.Wait() }
	if err := w.start(config); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

func (w *World) start(config Config) (err error) {
	secret, clientSecret := rand.Text(), rand.Text()
	salla := fakesalla.Config{Now: w.Clock.Now, Secret: secret, ClientID: clientID, ClientSecret: clientSecret}
	if w.Salla, err = fakesalla.Start(salla); err != nil {
		return err
	}
	if w.Providers, err = fakeproviders.Start(); err != nil {
		return err
	}
	w.Providers.Now = w.Clock.Now
	w.Config = app.Config{
		Logger: config.Logger, Now: w.Clock.Now, Poll: poll, Ticks: w.due.ticks, OpenPools: config.OpenPools,
		Settings: app.Settings{
			DatabaseURL: config.DatabaseURL, Listen: "127.0.0.1:0",
			SecretKey: []string{seal.NewKey()}, AdminToken: rand.Text(), SallaWebhookSecret: []string{secret},
			SallaAppID: fakesalla.AppID, SallaDashboardURL: w.Salla.DashboardURL(),
			SallaAPIURL: w.Salla.URL(), SallaAccountsURL: w.Salla.URL(),
			SallaClientID: clientID, SallaClientSecret: clientSecret,
			ReconcileSchedule: "@every 8760h", // cron keeps the real time, so sweeps are asked for
			UnifonicAPIURL:    w.Providers.URL(), TwilioAPIURL: w.Providers.URL(), TaqnyatAPIURL: w.Providers.URL(),
			WhatsAppAPIURL: w.Providers.URL(), ResendAPIURL: w.Providers.URL(), TrustedNetworks: fakeproviders.Networks(),
			CallTimeout: 10 * time.Second, Lease: time.Minute, RetryBase: 30 * time.Second, UnknownGrace: time.Hour,
			KeepEvents: 30 * 24 * time.Hour, KeepCarts: 397 * 24 * time.Hour,
			MetaSettings: w.metaSettings(),
		},
	}
	if w.Config.OpenPools == nil {
		w.Config.OpenPools = db.Open
	}
	w.Config.OpenPools = w.activity.watching(w.Config.OpenPools)
	if err = w.connect(config.DatabaseURL); err != nil {
		return err
	}
	if w.launch = config.Launch; w.launch == nil {
		w.launch = func(config app.Config) (Process, error) { return app.Start(w.Host.Context(), config) }
	}
	if config.Tune != nil {
		config.Tune(&w.Config)
	}
	if w.Config.DatabaseURL == "" { // Awda starts a database of its own, whose backlogs the world cannot read
		w.Config.Ticks = queue.EveryPoll
	}
	return w.addProcess()
}

// connect points the world's own pools at a database.
func (w *World) connect(databaseURL string) error {
	w.disconnect()
	pools, err := w.Config.OpenPools(w.Host.Context(), databaseURL, "")
	if err == nil {
		w.Pool = pools.Shared
		w.pools.Store(&pools)
	}
	return err
}

func (w *World) disconnect() {
	if pools := w.pools.Load(); pools != nil {
		pools.Close()
	}
}

// URL returns the first process's address.
func (w *World) URL() string { return w.processes[0].URL() }

// URLs returns every process's address.
func (w *World) URLs() []string { return sliceutil.Map(w.processes, Process.URL) }

// AddProcess starts one more Awda, with Config, on the same database.
func (w *World) AddProcess() {
	w.Host.Helper()
	w.must(w.addProcess())
}

func (w *World) addProcess() error {
	if len(w.processes) == 0 { // Config may have changed since the last one stopped
		sql, err := app.BacklogSQL(w.Config)
		if err != nil {
			return err
		}
		w.backlogSQL.Store(&sql)
	}
	process, err := w.launch(w.Config)
	if err == nil {
		w.processes = append(w.processes, process)
	}
	return err
}

// StopProcesses drains and stops every Awda.
func (w *World) StopProcesses() {
	w.Host.Helper()
	w.must(w.stopProcesses())
}

func (w *World) stopProcesses() (err error) {
	w.Client.CloseIdleConnections()
	for _, process := range w.processes {
		err = errors.Join(err, process.Stop())
	}
	w.processes = nil
	return err
}

// MoveTo gives later processes another database.
func (w *World) MoveTo(databaseURL string) {
	w.Host.Helper()
	w.must(w.connect(databaseURL))
	w.Config.DatabaseURL = databaseURL
}

// Restart replaces every Awda by one that starts with Config.
func (w *World) Restart() {
	w.Host.Helper()
	w.StopProcesses()
	w.AddProcess()
}

// Close stops everything. The stand-ins go first, so that no call is left hanging.
func (w *World) Close() (err error) {
	w.stopWatching()
	for _, server := range w.servers {
		_ = server.Listener.Close() // it is only ever closed here
		server.CloseClientConnections()
		server.Close()
	}
	if w.Salla != nil {
		w.Salla.Close()
	}
	if w.Providers != nil {
		err = w.Providers.Close()
	}
	w.disconnect()
	return errors.Join(err, w.stopProcesses())
}

func (w *World) must(err error) {
	w.Host.Helper()
	if err != nil {
		w.Host.Fatalf("%v", err)
	}
}
