package outbox_test

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/goleak"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

type withPostgres struct{ *testing.M }

func (m withPostgres) Run() int { return pgtest.Main(m.M) }

func TestMain(m *testing.M) { goleak.VerifyTestMain(withPostgres{m}) }

const (
	store shop.StoreID = "a"
	cart  shop.CartID  = "1"

	retryBase   = time.Minute
	callTimeout = 30 * time.Second
	patience    = 20 * time.Second

	// The account that the rig sends with at first, and one that has no lookups.
	findable, unfindable shop.AccountID = 1, 2
)

var (
	start   = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	content = providers.Message{To: "+966501234567", Text: "Your cart is waiting"}
)

// rig is an outbox with a clock that stands still, its gate, and a provider
// whose every call waits for the test's answer.
type rig struct {
	*testing.T
	box  *outbox.Outbox
	pool *pgxpool.Pool
	ring *seal.Keyring

	skipped atomic.Int64
	account atomic.Int64 // zero while the lane is closed
	calls   chan call
	records chan error // the result of each Record and TakeBack

	// Set these before run.
	stalled   chan outbox.Claim // if set, Permit sends its claim here and decides nothing
	permitAge time.Duration
	look      func(deadline time.Time) (outbox.Look, error) // if set, it answers LookAgain
}

func newRig(t *testing.T) *rig { return newRigOn(t, pgtest.Pool(t)) }

func newRigOn(t *testing.T, pool *pgxpool.Pool) *rig {
	r := &rig{T: t, pool: pool, calls: make(chan call), records: make(chan error, 1000)}
	keys, err := seal.ParseKeys([]string{seal.NewKey()})
	r.must(err)
	r.ring, err = seal.Unlock(t.Context(), r.pool, keys)
	r.must(err)
	r.use(findable)
	r.box = outbox.New(outbox.Config{
		Pool: r.pool, Sealer: r.ring, Accounts: r,
		Now: r.now, Poll: 2 * time.Millisecond, Lease: time.Minute, RetryBase: retryBase,
		Logger: slog.New(slog.DiscardHandler),
	})
	return r
}

func (r *rig) now() time.Time { return start.Add(time.Duration(r.skipped.Load())) }

func (r *rig) skip(d time.Duration) { r.skipped.Add(int64(d)) }

func (r *rig) use(account shop.AccountID) { r.account.Store(int64(account)) }

// run works the outbox until the test ends, or until stop, which waits for it.
func (r *rig) run() (stop func()) {
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { queue.RunAll(ctx, queue.EveryPoll, r.box.Queues(r)...) })
	stop = func() { cancel(); running.Wait() }
	r.Cleanup(stop)
	return stop
}

func (r *rig) Admit(_ context.Context, lanes []outbox.Lane) (map[outbox.Lane]shop.Account, error) {
	admitted := map[outbox.Lane]shop.Account{}
	for _, lane := range lanes {
		if account := r.account.Load(); account != 0 {
			admitted[lane] = shop.Account{ID: shop.AccountID(account)}
		}
	}
	return admitted, nil
}

func (*rig) Room(context.Context, shop.StoreID) (int, error) { return math.MaxInt, nil }

func (r *rig) Permit(ctx context.Context, claim outbox.Claim) (*outbox.Permit, error) {
	if r.stalled != nil {
		r.stalled <- claim
		return nil, nil
	}
	return r.decide(ctx, claim)
}

func (r *rig) decide(ctx context.Context, claim outbox.Claim) (permit *outbox.Permit, err error) {
	err = r.change(ctx, claim.Cart, func(messages []*outbox.Message) []*outbox.Message {
		if m := messages[claim.Attempt-1]; m.AwaitsPermit(claim) {
			m.Begin(claim, r.now())
			permit = &outbox.Permit{Content: m.Attach(content), Issued: time.Now().Add(-r.permitAge)}
		}
		return messages
	})
	return permit, err
}

func (r *rig) LookAgain(_ context.Context, _ outbox.Claim, deadline time.Time) (outbox.Look, error) {
	if r.look != nil {
		return r.look(deadline)
	}
	return outbox.Look{At: time.Now()}, nil
}

func (r *rig) TakeBack(ctx context.Context, claim outbox.Claim, reason string) error {
	err := r.change(ctx, claim.Cart, func(messages []*outbox.Message) []*outbox.Message {
		if m := messages[claim.Attempt-1]; m.AwaitsCall(claim) {
			r.box.TakeBack(m, reason, r.now())
		}
		return messages
	})
	r.records <- err
	return err
}

func (r *rig) Record(ctx context.Context, answer outbox.Answer) error {
	err := r.change(ctx, answer.Cart, func(messages []*outbox.Message) []*outbox.Message {
		r.box.Record(messages[answer.Attempt-1], answer, r.now())
		return messages
	})
	r.records <- err
	return err
}

func (r *rig) change(ctx context.Context, cart shop.CartID, edit func([]*outbox.Message) []*outbox.Message) error {
	return db.Tx(ctx, r.pool, func(tx pgx.Tx) error {
		messages, err := r.box.Lock(ctx, tx, store, []shop.CartID{cart})
		if err != nil {
			return err
		}
		return r.box.Save(ctx, tx, store, edit(messages))
	})
}

// call is a send or a lookup in flight.
type call struct {
	lookup   bool
	account  shop.AccountID
	message  providers.Message
	deadline time.Time
	result   chan providers.Result
}

type sender struct {
	rig     *rig
	account shop.AccountID
}

type finder struct{ sender }

func (r *rig) Account(_ context.Context, _ shop.StoreID, id shop.AccountID) (outbox.Account, error) {
	account := outbox.Account{Provider: "test", Sender: finder{sender{r, id}}, Timeout: callTimeout}
	if id == unfindable {
		account.Sender = sender{r, id}
	}
	return account, nil
}

func (s sender) Send(ctx context.Context, message providers.Message) providers.Result {
	return s.call(ctx, call{message: message})
}

func (f finder) Find(ctx context.Context, message providers.Message) providers.Result {
	return f.call(ctx, call{lookup: true, message: message})
}

func (s sender) call(ctx context.Context, c call) providers.Result {
	c.account, c.result = s.account, make(chan providers.Result, 1)
	c.deadline, _ = ctx.Deadline()
	for calls := s.rig.calls; ; calls = nil {
		select {
		case calls <- c:
		case result := <-c.result:
			return result
		case <-ctx.Done():
			return providers.Result{}
		case <-s.rig.Context().Done():
			return providers.Result{}
		}
	}
}

func receive[T any](r *rig, from <-chan T) (value T) {
	r.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		r.Fatalf("no %T came", value)
	}
	return value
}

func (r *rig) nextSend() call {
	r.Helper()
	c := receive(r, r.calls)
	if c.lookup {
		r.Fatal("got a lookup, want a send")
	}
	return c
}

func (r *rig) nextLookup() call {
	r.Helper()
	c := receive(r, r.calls)
	if !c.lookup {
		r.Fatal("got a send, want a lookup")
	}
	return c
}

// answer ends a call, and returns the cart's first message once that is recorded.
func (r *rig) answer(c call, outcome providers.Outcome) *outbox.Message {
	r.Helper()
	return r.answerWith(c, providers.Result{Outcome: outcome, Code: outcome.String()})
}

func (r *rig) answerWith(c call, result providers.Result) *outbox.Message {
	r.Helper()
	c.result <- result
	r.must(receive(r, r.records))
	return r.first()
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// newMessage returns a message for step 1 that is due now.
func (r *rig) newMessage(cart shop.CartID, version, attempt int) *outbox.Message {
	key := outbox.Key{Cart: cart, PolicyVersion: version, Step: 1, Attempt: attempt}
	return outbox.NewMessage(outbox.Plan{Key: key, After: time.Hour, FinalStep: true, Channel: shop.SMS}, r.now(), r.now(), "")
}

func (r *rig) add(m *outbox.Message) error {
	return r.change(r.Context(), m.Cart, func(messages []*outbox.Message) []*outbox.Message { return append(messages, m) })
}

// sendFirst runs the outbox with one message, and returns its call.
func (r *rig) sendFirst() call {
	r.Helper()
	r.must(r.add(r.newMessage(cart, 1, 1)))
	r.run()
	return r.nextSend()
}

// edit changes the cart's first message, and returns it as it was saved.
func (r *rig) edit(edit func(*outbox.Message)) *outbox.Message {
	r.Helper()
	r.must(r.change(r.Context(), cart, func(messages []*outbox.Message) []*outbox.Message {
		edit(messages[0])
		return messages
	}))
	return r.first()
}

func (r *rig) first() (m *outbox.Message) {
	r.Helper()
	r.must(db.Snapshot(r.Context(), r.pool, func(tx pgx.Tx) error {
		messages, err := r.box.List(r.Context(), tx, store, cart)
		if err == nil {
			m = messages[0]
		}
		return err
	}))
	return m
}

func (r *rig) expireLeases() {
	r.Helper()
	r.must(db.Found(r.pool.Exec(r.Context(), `UPDATE outbox SET lease_until = now() WHERE lease_until IS NOT NULL`)))
}

type ownership bool

const owned, released ownership = true, false

func (r *rig) want(m *outbox.Message, status outbox.Status, owns ownership) {
	r.Helper()
	if m.Status != status || ownership(m.OwnsStep) != owns {
		r.Fatalf("the message is %s (owns its step: %t), want %s (%t)", m.Status, m.OwnsStep, status, owns)
	}
}

// skipBackoff checks that a message waits about so long, and skips the wait.
func (r *rig) skipBackoff(m *outbox.Message, least time.Duration) {
	r.Helper()
	wait := m.DueAt.Sub(r.now())
	if wait < least || wait > least+least/10 {
		r.Fatalf("the wait is %v, want about %v", wait, least)
	}
	r.skip(wait)
}

func numbered(n int) shop.CartID { return shop.CartID(fmt.Sprint(n)) }
