package outbox_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/testrig"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { testrig.Main(m) }

const (
	store shop.StoreID = "a"
	cart  shop.CartID  = "1"

	retryBase   = time.Minute
	callTimeout = 30 * time.Second
	patience    = 20 * time.Second

	// The account that the rig sends with at first, and one that has no lookups.
	findable, unfindable shop.AccountID = 1, 2
)

var content = providers.Message{To: "+966501234567", Text: "Your cart is waiting"}

// rig is an outbox with a clock that stands still, its gate, and a provider
// whose every call waits for the test's answer.
type rig struct {
	*testrig.Rig
	box *outbox.Outbox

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
	r := &rig{Rig: testrig.On(t, pool, seal.NewKey()), calls: make(chan call), records: make(chan error, 1000)}
	r.use(findable)
	r.box = outbox.New(outbox.Config{
		Pool: r.Pool, Sealer: r.Keyring, Accounts: r,
		Now: r.Now, Poll: testrig.Poll, Lease: time.Minute, RetryBase: retryBase,
		Logger: r.Logger,
	})
	return r
}

func (r *rig) use(account shop.AccountID) { r.account.Store(int64(account)) }

// run works the outbox until the test ends, or until stop, which waits for it.
func (r *rig) run() (stop func()) { return r.RunQueues(r.box.Queues(r)...) }

func (r *rig) Admit(_ context.Context, lanes []outbox.Lane) (map[outbox.Lane]shop.Account, error) {
	admitted := map[outbox.Lane]shop.Account{}
	for _, lane := range lanes {
		if account := r.account.Load(); account != 0 {
			admitted[lane] = shop.Account{ID: shop.AccountID(account)}
		}
	}
	return admitted, nil
}

func (*rig) Room(context.Context, shop.StoreID, bool) (outbox.Room, error) {
	return outbox.Unlimited(), nil
}

func (*rig) Expect(outbox.Claim) (answered func()) { return func() {} }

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
			m.Begin(claim, r.Now())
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
			r.box.TakeBack(m, reason, r.Now())
		}
		return messages
	})
	r.records <- err
	return err
}

func (r *rig) Record(ctx context.Context, answer outbox.Answer) error {
	err := r.change(ctx, answer.Cart, func(messages []*outbox.Message) []*outbox.Message {
		r.box.Record(messages[answer.Attempt-1], answer, r.Now())
		return messages
	})
	r.records <- err
	return err
}

func (r *rig) change(ctx context.Context, cart shop.CartID, edit func([]*outbox.Message) []*outbox.Message) error {
	return db.Tx(ctx, r.Pool, func(tx pgx.Tx) error {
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
	assert.NoError(r, receive(r, r.records))
	return r.first()
}

// newMessage returns a message for step 1 that is due now.
func (r *rig) newMessage(cart shop.CartID, version, attempt int) *outbox.Message {
	key := outbox.Key{Cart: cart, PolicyVersion: version, Step: 1, Attempt: attempt}
	return outbox.NewMessage(outbox.Plan{Key: key, After: time.Hour, FinalStep: true, Channel: shop.SMS}, r.Now(), r.Now(), "")
}

func (r *rig) add(m *outbox.Message) error {
	return r.change(r.Context(), m.Cart, func(messages []*outbox.Message) []*outbox.Message { return append(messages, m) })
}

// sendFirst runs the outbox with one message, and returns its call.
func (r *rig) sendFirst() call {
	r.Helper()
	assert.NoError(r, r.add(r.newMessage(cart, 1, 1)))
	r.run()
	return r.nextSend()
}

// edit changes the cart's first message, and returns it as it was saved.
func (r *rig) edit(edit func(*outbox.Message)) *outbox.Message {
	r.Helper()
	assert.NoError(r, r.change(r.Context(), cart, func(messages []*outbox.Message) []*outbox.Message {
		edit(messages[0])
		return messages
	}))
	return r.first()
}

func (r *rig) first() (m *outbox.Message) {
	r.Helper()
	assert.NoError(r, db.Snapshot(r.Context(), r.Pool, func(tx pgx.Tx) error {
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
	assert.NoError(r, db.Found(r.Pool.Exec(r.Context(), `UPDATE outbox SET lease_until = now() WHERE lease_until IS NOT NULL`)))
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
	wait := m.DueAt.Sub(r.Now())
	if wait < least || wait > least+least/10 {
		r.Fatalf("the wait is %v, want about %v", wait, least)
	}
	r.Advance(wait)
}

func numbered(n int) shop.CartID { return shop.CartID(fmt.Sprint(n)) }
