package workflow

import (
	"database/sql"
	"slices"
	"time"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// cart is a locked cart with its messages.
type cart struct {
	cartRow
	stored cartRow // as loaded, to tell whether it must be written

	people       []shop.Identifier // those that it has been seen with, and the borrowed ones
	borrowed     []shop.Identifier // those of people that only a customer's record connects to it
	storedPeople []shop.Identifier // as loaded

	snapshot *Snapshot         // of the latest successful read
	messages []*outbox.Message // oldest first
	flooded  bool              // it came in a flood; only findFloods sets this

	lastPlan  *cartPlan      // that it followed in this unit, if it was advanced
	readDelay shop.WaitCause // why this unit has put its first read off, if that was not for a failure
}

// cartRow is a row of the table carts, whose migrations explain each column. It holds no slices, so that it can be
// compared with ==.
type cartRow struct {
	id      shop.CartID
	state   State
	reason  policy.Reason
	version int

	customer shop.CustomerID
	erased   bool

	heardAt, observedAt, changedAt time.Time
	lastActivity, statusChangedAt  time.Time
	boughtAt                       time.Time
	order                          shop.OrderID

	arm, draw        policy.Arm
	rollout, holdout int

	peopleChanges int // not a column: it counts changes to the cart's identifiers, so that == notices them

	forgivenAttempts, logLength           int
	readCount, snapshotRead, readFailures int

	passedSteps string // a list of PassedStep, as JSON
	waits       string // a list of Wait, as JSON

	earlierOrders sql.Null[int]
	watched       string // the ids of some products, as words

	likeness int64
	leftAt   time.Time

	swept, spare   bool
	contradictions int

	verifiedAt, contradictedAt, neededAt time.Time
	verifyAt, readAt, wakeAt, leaseUntil time.Time
}

// message returns one of the cart's messages, or nil.
func (c *cart) message(attempt int) *outbox.Message {
	return c.lastMessage(func(m *outbox.Message) bool { return m.Attempt == attempt })
}

// pending returns the message that waits to be sent, or nil.
func (c *cart) pending() *outbox.Message {
	return c.lastMessage(func(m *outbox.Message) bool { return m.Status == outbox.Pending })
}

// inDoubt returns the message whose outcome the cart waits for, or nil.
func (c *cart) inDoubt() *outbox.Message {
	return c.lastMessage(func(m *outbox.Message) bool { return m.InDoubt() && !m.Waived })
}

// latest returns the last message that was not cancelled, or a blank one.
func (c *cart) latest() *outbox.Message {
	if m := c.lastMessage(func(m *outbox.Message) bool { return m.Status != outbox.Cancelled }); m != nil {
		return m
	}
	return new(outbox.Message)
}

func (c *cart) lastMessage(matches func(*outbox.Message) bool) *outbox.Message {
	for _, m := range slices.Backward(c.messages) {
		if matches(m) {
			return m
		}
	}
	return nil
}

// verified reports whether the cart is open, and its store has confirmed it.
func (c *cart) verified() bool { return c.state.open() && c.state != Observed }

// goneFromStore reports whether the cart ended because its store said that it was gone.
func (c *cart) goneFromStore() bool { return c.state == Expired && c.reason == policy.NotFound }

// awaitsNextStep reports whether the cart's last message has gone out, and no fallback is owed for it.
func (c *cart) awaitsNextStep() bool {
	return (c.state == Dispatched || c.state == Delivered) && c.latest().Status != outbox.Failed
}

// boughtBefore reports whether the cart is known to have been bought before a time. A store dates a purchase only to the
// second, so within one second the purchase came first only if Awda had already heard of it.
func (c *cart) boughtBefore(t time.Time) bool {
	if c.boughtAt.IsZero() || !c.boughtAt.Before(t) {
		return false
	}
	return c.boughtAt.Before(t.Truncate(time.Second)) || c.changedAt.Before(t)
}

// newerThan orders a person's carts. The id breaks a tie, so that exactly one wins.
func (c *cart) newerThan(other *cart) bool {
	if c.lastActivity.Equal(other.lastActivity) {
		return c.id > other.id
	}
	return c.lastActivity.After(other.lastActivity)
}

// fromTheFuture reports whether an activity is dated after it was seen, by more than two clocks may differ.
func fromTheFuture(activity, seenAt time.Time) bool { return activity.Sub(seenAt) > time.Minute }

// clampToSeen replaces a time of activity that lies in the future by the time at which it was seen. Otherwise a wrong
// date would make the cart newer than every stop and every other cart until that day came.
func clampToSeen(activity, seenAt time.Time) time.Time {
	if !seenAt.IsZero() && fromTheFuture(activity, seenAt) {
		return seenAt
	}
	return activity
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// earlier treats the zero time as "never".
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
