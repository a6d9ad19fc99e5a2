package inbox_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/shop"
)

type withPostgres struct{ *testing.M }

func (m withPostgres) Run() int { return pgtest.Main(m.M) }

func TestMain(m *testing.M) { goleak.VerifyTestMain(withPostgres{m}) }

const (
	retryBase = time.Minute
	signature = "valid"
)

var start = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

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
	*testing.T
	pool    *pgxpool.Pool
	ring    *seal.Keyring
	skipped atomic.Int64
	mended  atomic.Bool // until then the carts "fails" and "panics" do so
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, pool: pgtest.Pool(t)}
	keys, err := seal.ParseKeys([]string{seal.NewKey()})
	r.must(err)
	r.ring, err = seal.Unlock(t.Context(), r.pool, keys)
	r.must(err)
	_, err = r.pool.Exec(t.Context(), `CREATE TABLE applied (position serial, store_id text, name text)`)
	r.must(err)
	return r
}

func (r *rig) now() time.Time { return start.Add(time.Duration(r.skipped.Load())) }

func (r *rig) skip(d time.Duration) { r.skipped.Add(int64(d)) }

func (*rig) Knows(ctx context.Context, tx pgx.Tx, store shop.StoreID) (bool, error) {
	return db.One(ctx, tx, pgx.RowTo[bool],
		`SELECT $1 IN ('a', 'b') OR EXISTS (SELECT FROM applied WHERE store_id = $1 AND name = 'authorized')`, store)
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
		case r.mended.Load():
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
		Pool: r.pool, Sealer: r.ring, Hasher: r.ring, Decoders: map[string]inbox.Decoder{"lines": lines{}},
		Now: r.now, Poll: 2 * time.Millisecond, RetryBase: retryBase,
		Logger: slog.New(slog.DiscardHandler), Metrics: p.metrics,
	})
	p.server = httptest.NewServer(p.Handler(inbox.Route{Decoder: "lines", Parser: lines{}, MaxMiB: 1}))
	r.Cleanup(p.server.Close)
	return p
}

// consume runs the inbox until the test ends.
func (p process) consume() {
	var running sync.WaitGroup
	running.Go(func() { p.Queue(p.rig).Run(p.Context(), queue.EveryPoll) })
	p.Cleanup(running.Wait)
}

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
	p.must(err)
	return letters
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) column(sql string, args ...any) []string {
	r.Helper()
	values, err := db.Collect(r.Context(), r.pool, pgx.RowTo[string], sql, args...)
	r.must(err)
	return values
}

func (r *rig) await(condition string, args ...any) {
	r.Helper()
	for deadline := time.Now().Add(20 * time.Second); len(r.column(`SELECT '' WHERE `+condition, args...)) == 0; time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("it never held that %s", condition)
		}
	}
}

// settle waits until no event is due.
func (r *rig) settle() {
	r.Helper()
	r.await(`NOT EXISTS (SELECT FROM inbox_queue WHERE status = 'due' AND due_at <= $1)`, r.now())
}

// exhaust lets every failing event use up its attempts.
func (r *rig) exhaust() {
	r.Helper()
	for range 8 {
		r.skip(2 * time.Hour)
		r.settle()
	}
}

func (r *rig) want(what string, got []string, want ...string) {
	r.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		r.Errorf("%s (-want +got):\n%s", what, diff)
	}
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
