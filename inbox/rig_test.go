package inbox_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/testrig"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { testrig.Main(m) }

const (
	retryBase = time.Minute
	signature = "valid"
)

// lines is a source whose requests hold an event a line: "store kind cart".
type lines struct{}

func (lines) Verify(header http.Header, _ []byte) bool { return header.Get("Signature") == signature }

func (lines) Split(body []byte) (envelopes []inbox.Envelope) {
	for line := range strings.SplitSeq(string(body), "\n") {
		e := inbox.Envelope{Key: sha256.Sum256([]byte(line)), Body: []byte(line)}
		if words := strings.Fields(line); len(words) == 3 {
			e.Store, e.Kind = shop.StoreID(words[0]), words[1]
			if e.Kind == "bought" {
				e.Stops = []shop.Identifier{shop.CartID(words[2]).Identifier(), "buyer"}
			}
		}
		envelopes = append(envelopes, e)
	}
	return envelopes
}

func (lines) Original(body []byte) []byte { return body }

func (lines) Decode(body []byte) (shop.Event, error) {
	switch words := strings.Fields(string(body)); {
	case len(words) != 3 || words[2] == "garbled":
		return nil, errors.New("unreadable \x00\xff")
	case words[1] == "authorized":
		return shop.Authorized{}, nil
	case words[1] == "seen" || words[1] == "bought":
		return shop.CartStatusChanged{Cart: shop.CartID(words[2])}, nil
	default:
		return nil, nil
	}
}

// rig is a database with a clock that stands still, and a consumer that lists
// what it applies in a table. It knows the stores a and b from the start.
type rig struct {
	*testrig.Rig
	fixed atomic.Bool // until then the carts "fails" and "panics" do so
}

func newRig(t *testing.T) *rig {
	r := &rig{Rig: testrig.New(t)}
	r.Exec(`CREATE TABLE applied (position serial, store_id text, name text)`)
	return r
}

func (*rig) Knows(ctx context.Context, tx pgx.Tx, store shop.StoreID) (bool, error) {
	return db.One(ctx, tx, pgx.RowTo[bool],
		`SELECT $1 IN ('a', 'b') OR EXISTS (SELECT FROM applied WHERE store_id = $1 AND name = 'authorized')`, store)
}

func (*rig) Routine(event shop.Event) bool {
	_, ok := event.(shop.CartStatusChanged)
	return ok
}

func (*rig) QueueErasures(*pgx.Batch, shop.StoreID, []shop.Identifier) shop.Erasures { return nil }

func (r *rig) Consume(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) error {
	for _, event := range events {
		name := event.Kind
		switch data := event.Data.(type) {
		case shop.CartStatusChanged:
			name = string(data.Cart)
		case shop.ConsentChanged:
			name += " " + string(data.Address)
		case shop.StoreChanged:
			name += " " + data.What
		}
		if _, err := tx.Exec(ctx, `INSERT INTO applied (store_id, name) VALUES ($1, $2)`, store, name); err != nil {
			return err
		}
		switch {
		case r.fixed.Load():
		case name == "fails":
			return errors.New("the cart fails")
		case name == "panics":
			panic("the cart panics")
		}
	}
	return nil
}

// process is one inbox on the rig's database.
type process struct {
	*rig
	*inbox.Inbox
	server  *httptest.Server
	metrics *prometheus.Registry
}

func (r *rig) newProcess() process {
	p := process{rig: r, metrics: prometheus.NewRegistry()}
	p.Inbox = inbox.New(inbox.Config{
		Pool: r.Pool, Sealer: r.Keyring, Hasher: r.Keyring, Decoders: map[string]inbox.Decoder{"lines": lines{}},
		Now: r.Now, Poll: testrig.Poll, RetryBase: retryBase,
		Logger: r.Logger, Metrics: p.metrics,
	})
	p.server = httptest.NewServer(p.Handler(inbox.Route{Decoder: "lines", Parser: lines{}, MaxMiB: 1}))
	r.Cleanup(p.server.Close)
	return p
}

// consume runs the inbox until the test ends.
func (p process) consume() { p.RunQueues(p.Queue(p.rig)) }

func (p process) request(signature, body string, want int) {
	p.Helper()
	request, err := http.NewRequestWithContext(p.Context(), http.MethodPost, p.server.URL, strings.NewReader(body))
	if err != nil {
		p.Error(err)
		return
	}
	request.Header.Set("Signature", signature)
	response, err := p.server.Client().Do(request)
	if err != nil {
		p.Error(err)
		return
	}
	defer response.Body.Close()
	if response.StatusCode != want {
		p.Errorf("the answer is %d, want %d", response.StatusCode, want)
	}
}

func (p process) post(events ...string) {
	p.Helper()
	p.request(signature, strings.Join(events, "\n"), http.StatusOK)
}

func (p process) deadLetters(store shop.StoreID) []inbox.DeadLetter {
	p.Helper()
	letters, err := p.DeadLetters(p.Context(), inbox.DeadLetterQuery{Store: store, Limit: 100})
	assert.NoError(p, err)
	return letters
}

func (r *rig) column(sql string, args ...any) []string {
	r.Helper()
	values, err := db.Collect(r.Context(), r.Pool, pgx.RowTo[string], sql, args...)
	assert.NoError(r, err)
	return values
}

func (r *rig) await(condition string, args ...any) {
	r.Helper()
	assert.Eventually(r, condition, func() bool { return len(r.column(`SELECT '' WHERE `+condition, args...)) > 0 })
}

// settle waits until no event is due.
func (r *rig) settle() {
	r.Helper()
	r.await(`NOT EXISTS (SELECT FROM inbox_queue WHERE status = 'due' AND due_at <= $1)`, r.Now())
}

// exhaust lets every failing event use up its attempts.
func (r *rig) exhaust() {
	r.Helper()
	for range 8 {
		r.Advance(2 * time.Hour)
		r.settle()
	}
}

func (r *rig) want(what string, got []string, want ...string) {
	r.Helper()
	assert.Equal(r, what, got, want, cmpopts.EquateEmpty())
}

func (r *rig) applied(store shop.StoreID) []string {
	r.Helper()
	r.settle()
	return r.column(`SELECT name FROM applied WHERE store_id = $1 ORDER BY position`, store)
}

func (r *rig) wantApplied(store shop.StoreID, want ...string) {
	r.Helper()
	r.want("applied", r.applied(store), want...)
}

func (r *rig) wantQueue(want ...string) {
	r.Helper()
	r.want("the queue", r.column(`SELECT status FROM inbox_queue ORDER BY id`), want...)
}

func (r *rig) wantStops(store shop.StoreID, want ...string) {
	r.Helper()
	stops := r.column(`SELECT * FROM stops($1, ARRAY(SELECT unnest(stops) FROM inbox_queue))`, store)
	r.want("stops", slices.Sorted(slices.Values(stops)), want...)
}
