package world

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"
)

// Endpoint is a merchant's server on loopback, registered to get a store's webhooks.
type Endpoint struct {
	ID, Secret string
	Store      *Store
	server     *httptest.Server

	mu       sync.Mutex
	answer   http.HandlerFunc
	received []Request
}

// Request is a webhook as an endpoint got it.
type Request struct {
	Header http.Header
	Body   string
	At     time.Time // by the world's clock
}

// OpenEndpoint starts an endpoint that answers 200. Settings are members of a JSON
// object, such as `"events": ["cart.converted"]`. The world closes it.
func (s *Store) OpenEndpoint(settings string) *Endpoint {
	w := s.World
	w.Host.Helper()
	e := &Endpoint{Store: s}
	e.AnswerStatus(http.StatusOK)
	e.server = httptest.NewServer(http.HandlerFunc(e.serve))
	w.servers = append(w.servers, e.server)
	reply := w.Must(http.MethodPost, s.Path("/webhook-endpoints"), fmt.Sprintf(`{"url": %q, %s}`, e.URL(), settings))
	made := Decode[struct{ ID, Secret string }](w, reply)
	e.ID, e.Secret = made.ID, made.Secret
	return e
}

func (e *Endpoint) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a truncated body would fail its signature check
	r.Body = io.NopCloser(bytes.NewReader(body))
	e.mu.Lock()
	e.received = append(e.received, Request{Header: r.Header, Body: string(body), At: e.Store.World.Clock.Now()})
	answer := e.answer
	e.mu.Unlock()
	answer(w, r)
}

// URL returns where the endpoint listens.
func (e *Endpoint) URL() string { return e.server.URL + "/awda" }

// Path returns the API path of something of the endpoint's.
func (e *Endpoint) Path(rest string) string { return e.Store.Path("/webhook-endpoints/" + e.ID + rest) }

// Answer sets how the endpoint answers from now on.
func (e *Endpoint) Answer(answer http.HandlerFunc) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.answer = answer
}

// AnswerStatus has the endpoint answer with a status and its name.
func (e *Endpoint) AnswerStatus(status int) {
	e.Answer(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, http.StatusText(status), status) })
}

// Hang has the endpoint answer nothing, until Awda gives up.
func (e *Endpoint) Hang() {
	e.Answer(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
}

// Received returns every request so far, oldest first.
func (e *Endpoint) Received() []Request {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.received)
}
