package inbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/awda/awda/internal/base/bodylimit"
	"github.com/awda/awda/internal/base/db"
)

const (
	requestsPerCommit = 256
	burstSize         = 16 // requests in one commit that count as a burst
	commitTimeout     = 5 * time.Second
	// maxWaitingBytes bounds the memory of the bodies that wait for a commit. Even a small body counts as
	// minRequestWeight, so that their number is bounded too.
	maxWaitingBytes, minRequestWeight = 32 << 20, 8 << 10

	serializationFailure = "40001"
)

// Route describes a URL that one sender posts its webhooks to.
type Route struct {
	Decoder string // the name, in Config.Decoders, of the decoder that reads its events
	Parser  Parser
	MaxMiB  int64 // of a request's body

	MaxEvents int              // in a request; zero for no limit
	Limits    bodylimit.Limits // on a body that is JSON; zero for none

	// Observe, if it is set, is shown each request whose body came whole, even one that is then refused. It must not block.
	Observe func(header http.Header, body []byte, verified bool)

	// Sift, if it is set, returns what is to be stored of a request's events. If it fails, the sender is told to try again.
	Sift func(context.Context, []Envelope) ([]Envelope, error)
}

// Handler receives a route's webhooks. It answers 200 only after their events are committed, and stores nothing from a
// request that it refuses.
func (in *Inbox) Handler(route Route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, route.MaxMiB<<20))
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			http.Error(w, fmt.Sprintf("the body is over %d MiB", route.MaxMiB), http.StatusRequestEntityTooLarge)
			return
		}
		if err != nil {
			http.Error(w, "the body did not arrive whole", http.StatusBadRequest)
			return
		}
		verified := route.Parser.Verify(r.Header, body)
		if route.Observe != nil {
			route.Observe(r.Header, body, verified)
		}
		if !verified {
			in.metrics.signatureFailures.Inc()
			http.Error(w, "the signature does not match", http.StatusUnauthorized)
			return
		}
		if err := route.Limits.Check(body); err != nil {
			http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
			return
		}
		weight := int64(max(len(body), minRequestWeight))
		if !in.waitingBytes.TryAcquire(weight) {
			replyUnavailable(w)
			return
		}
		defer in.waitingBytes.Release(weight)
		envelopes := route.Parser.Split(body)
		if route.MaxEvents > 0 && len(envelopes) > route.MaxEvents {
			http.Error(w, fmt.Sprintf("the batch holds over %d events", route.MaxEvents), http.StatusRequestEntityTooLarge)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), commitTimeout)
		defer cancel()
		if err := in.siftAndCommit(ctx, route, envelopes); err != nil {
			in.config.Logger.Error("cannot store an event", "source", route.Decoder, "error", err)
			replyUnavailable(w)
			return
		}
		w.WriteHeader(http.StatusOK)
	})
}

func (in *Inbox) siftAndCommit(ctx context.Context, route Route, envelopes []Envelope) (err error) {
	if route.Sift != nil {
		if envelopes, err = route.Sift(ctx, envelopes); err != nil {
			return err
		}
	}
	_, err = in.commits.Do(ctx, struct{}{}, in.seal(route.Decoder, envelopes))
	return err
}

func replyUnavailable(w http.ResponseWriter) {
	w.Header().Set("Retry-After", "5")
	http.Error(w, "the event was not stored; send it again", http.StatusServiceUnavailable)
}

// commit stores the events of many requests with one statement.
func (in *Inbox) commit(ctx context.Context, _ struct{}, requests [][]record) ([]struct{}, error) {
	if len(requests) >= burstSize {
		in.lastBurstAt.Store(new(time.Now()))
	}
	records := slices.Concat(requests...)
	fresh, err := in.insert(ctx, in.config.Pool, records)
	// A statement outside a transaction saves two round trips, but it runs at the server's default isolation level. If
	// that is stricter than read committed, the statement fails when another process is storing the same event. The second
	// try uses a transaction, which sets the level itself.
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == serializationFailure {
		err = db.Tx(ctx, in.config.Pool, func(tx pgx.Tx) (err error) {
			fresh, err = in.insert(ctx, tx, records)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	in.metrics.received.Add(float64(fresh))
	in.metrics.duplicates.Add(float64(len(records) - fresh))
	return make([]struct{}, len(requests)), nil
}

// inBurst reports whether so many webhooks have just arrived that their senders are queueing for an answer.
func (in *Inbox) inBurst() bool {
	at := in.lastBurstAt.Load()
	return at != nil && time.Since(*at) < in.config.Poll
}
