// Package fakesalla is a stand-in for Salla on loopback, for tests, benchmarks
// and the demo. It shares no code with Awda's Salla client, so that each checks
// the other.
//
// What the API shows and which webhooks arrive are kept apart, as they are in
// life: a Shop's Put methods change the first, and its Events build webhooks
// that the caller may deliver, drop, repeat or reorder.
package fakesalla

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// Config configures a Salla.
type Config struct {
	Now    func() time.Time // nil for time.Now
	Secret string           // signs webhooks

	// A refresh must present these.
	ClientID     string
	ClientSecret string
}

// Salla is the platform: an API, an accounts service and their shops. Everything
// in this package is safe for concurrent use.
type Salla struct {
	now          func() time.Time
	secret       string
	clientID     string
	clientSecret string
	url          string
	server       *http.Server
	serving      sync.WaitGroup
	serial       atomic.Int64
	visitors     sync.Map // each dashboard token's visitor
	staff        sync.Map // who is signed in to the dashboard, by the key in its address

	mu     sync.RWMutex
	owners map[string]*Shop // by every token ever issued, valid or not
}

// Start serves the API on a free loopback port until Close.
func Start(config Config) (*Salla, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the stand-in Salla: %w", err)
	}
	s := &Salla{
		now:          config.Now,
		secret:       config.Secret,
		clientID:     config.ClientID,
		clientSecret: config.ClientSecret,
		url:          "http://" + listener.Addr().String(),
		owners:       map[string]*Shop{},
	}
	if s.now == nil {
		s.now = time.Now
	}
	s.server = &http.Server{Handler: s.routes(), ReadHeaderTimeout: time.Minute}
	s.serving.Go(func() { _ = s.server.Serve(listener) }) // it ends with Close
	return s, nil
}

// URL returns the origin of both the API and the accounts service.
func (s *Salla) URL() string { return s.url }

// Close stops the API and ends the calls that hang.
func (s *Salla) Close() {
	_ = s.server.Close() // it fails only if the listener is closed already
	s.serving.Wait()
}

// Each kind of id counts from its own base. A cart's has 19 digits, more than a
// float holds, as in live stores.
const (
	merchantIDs = 1_000_000_000
	customerIDs = 2_000_000_000
	orderIDs    = 3_000_000_000
	statusIDs   = 4_000_000_000
	hookIDs     = 6_000_000_000
	couponIDs   = 6_500_000_000
	productIDs  = 7_100_000_000
	cartIDs     = 5_000_000_000_000_000_000
)

func (s *Salla) newID(base int64) string { return strconv.FormatInt(base+s.serial.Add(1), 10) }
