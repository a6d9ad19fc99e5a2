package outbox

import (
	"crypto/rand"
	"encoding/binary"
	"slices"
	"time"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Status is how far a message has come.
type Status string

// The statuses.
const (
	Pending   Status = "pending"
	Sending   Status = "sending"
	Sent      Status = "sent"
	Delivered Status = "delivered"
	Failed    Status = "failed"
	Unknown   Status = "unknown"
	Cancelled Status = "cancelled"
	Withheld  Status = "withheld"
)

// Key is a message's idempotency key within its store.
type Key struct {
	Cart          shop.CartID
	PolicyVersion int
	Step          int
	Attempt       int // counts the cart's messages, from 1
}

// Plan says which step of which cart a message sends, and on which channel.
type Plan struct {
	Key
	Refill    int           // which of the cart's sequences the step is of: 0 for the first, 1 after its first refill
	After     time.Duration // the step's delay under its version
	FinalStep bool
	Channel   shop.Channel

	Alternatives int   // how many of the steps up to this one only repeat an earlier step's delay
	Fingerprint  int64 // of its wording, by which a later version knows the step again
}

// SameStep reports whether two plans are for one step of one sequence, whatever their versions and channels.
func (p Plan) SameStep(other Plan) bool { return p.Refill == other.Refill && p.Step == other.Step }

// Message is one attempt at one step of one cart. Read its fields, and change it
// only through its methods: they keep the rule that a step goes out once.
type Message struct {
	Plan
	Status Status
	Reason string // why it has its status or, while it is pending, why it waits

	OwnsStep    bool // no other message may be made for the step
	Unreachable bool // it failed because of its address
	Excused     bool // it failed because of its account, so its step may use the same channel again
	Waived      bool // an operator let the cart go on without knowing the outcome
	Stale       bool // the cart was bought before the provider's answer
	Spare       bool // it is expected to be withheld, so it waits until the gate has room that no other message needs

	Products []shop.ProductID // those in the cart when it passed the gate

	Account    shop.AccountID
	Reference  string
	ProviderID string

	CreatedAt   time.Time
	DueAt       time.Time // when to send it or, once it was sent, when to look it up
	PermittedAt time.Time // when it passed the gate, to be sent or withheld
	AnsweredAt  time.Time // when the call ended, or was given up as lost
	DeliveredAt time.Time
	ReadAt      time.Time // by the shopper, if the provider says
	SuspectedAt time.Time // when it last failed, if that may have been its account's fault

	lookupWanted bool // a callback hinted at news, so a lookup follows once no call is under way
	tries        int  // calls that ended in "try again"
	delays       int  // postponements or empty lookups in a row
	retryAt      time.Time
	claimToken   int64
	content      *providers.Message // not yet saved; saving it also renews the lease
	changed      bool
}

// NewMessage returns a pending message that owns its step. The reason, if there is one, says why it is not due sooner.
func NewMessage(plan Plan, due, now time.Time, reason string) *Message {
	return &Message{Plan: plan, Status: Pending, Reason: reason, OwnsStep: true, CreatedAt: now, DueAt: due, changed: true}
}

// UsesStep reports whether the message has used its step up, so that the cart goes on to the next one.
func (m *Message) UsesStep() bool {
	return m.OwnsStep && m.Status != Pending || m.Accepted()
}

// Accepted reports whether the provider is known to have taken the message.
func (m *Message) Accepted() bool { return m.Status == Sent || m.Status == Delivered }

// InDoubt reports whether the message may or may not have gone out, and nobody
// has ordered it sent again.
func (m *Message) InDoubt() bool {
	return m.OwnsStep && (m.Status == Sending || m.Status == Unknown)
}

// AwaitsPermit reports whether the claim is still the message's current one, and the message is ready for the gate. It
// must be pending or, for a replay, unknown.
func (m *Message) AwaitsPermit(claim Claim) bool {
	if claim.Replay {
		return m.Status == Unknown && m.OwnsStep && !m.Waived && m.claimedBy(claim)
	}
	return m.Status == Pending && m.claimedBy(claim)
}

func (m *Message) claimedBy(claim Claim) bool {
	return m.claimToken != 0 && m.claimToken == claim.token
}

// Cancel withdraws a pending message. A message in any other status may already be with its provider, so it keeps that
// status and still owns its step.
func (m *Message) Cancel(reason string) {
	if m.Status == Pending {
		m.end(Cancelled, reason)
		m.OwnsStep = false
	}
}

// Reschedule moves a pending message to a new time, but never to before the end of its backoff. A message that is due
// both before and after the move is left alone, so that it keeps its place in the queue.
func (m *Message) Reschedule(due, now time.Time, reason string) {
	if m.retryAt.After(due) {
		due, reason = m.retryAt, m.Reason
	}
	if !due.Equal(m.DueAt) && (due.After(now) || m.DueAt.After(now)) {
		m.DueAt, m.Reason, m.changed = due, reason, true
	}
}

// Postponed reports whether a pending message's backoff is Awda's own, and not one that its provider caused.
func (m *Message) Postponed() bool { return m.delays > 0 }

// EndBackoff lets the next Reschedule make a postponed message due at once.
func (m *Message) EndBackoff() { m.retryAt, m.delays, m.changed = time.Time{}, 0, true }

// SetWaitReason says what keeps a pending message waiting although it is due.
func (m *Message) SetWaitReason(reason string) {
	if m.Reason != reason {
		m.Reason, m.changed = reason, true
	}
}

// SetSpare says whether a pending message is expected to be withheld.
func (m *Message) SetSpare(spare bool) {
	if m.Spare != spare {
		m.Spare, m.changed = spare, true
	}
}

// Unclaim gives up the claim on a pending message, which stays due when it was.
func (m *Message) Unclaim() { m.claimToken, m.changed = 0, true }

// Withhold uses a pending message's step up without sending it, as shadow mode and the holdout do.
func (m *Message) Withhold(reason string, now time.Time) {
	m.end(Withheld, reason)
	m.PermittedAt = now
}

// Begin marks a claimed message as Sending, under a new reference.
func (m *Message) Begin(claim Claim, now time.Time) {
	if m.Account != claim.Account {
		m.SuspectedAt = time.Time{}
	}
	m.Reference = providers.NewReference()
	m.Status, m.Reason, m.Account = Sending, "", claim.Account
	m.PermittedAt, m.DueAt, m.delays, m.changed = now, now, 0, true
}

// SetProducts records what the message is about.
func (m *Message) SetProducts(products []shop.ProductID) {
	if !slices.Equal(m.Products, products) {
		m.Products, m.changed = products, true
	}
}

// Attach gives a message its content after Begin, for Save to store. It returns the content with the message's
// reference filled in.
func (m *Message) Attach(content providers.Message) providers.Message {
	content.Reference = m.Reference
	m.content = &content
	return content
}

// MarkSent records that a message in doubt did go out, on other evidence than its provider's: an operator's word, or a
// visit to its link.
func (m *Message) MarkSent(reason string, now time.Time) {
	if m.Status == Sending {
		m.AnsweredAt = now
	}
	m.end(Sent, reason)
}

// Waive lets the cart go on to its next step although the message is in doubt. The message's own step is not sent
// again.
func (m *Message) Waive() { m.Waived, m.changed = true, true }

// ReleaseStep frees the step of a message in doubt, because an operator has asked for the step to be sent again.
func (m *Message) ReleaseStep() { m.OwnsStep, m.changed = false, true }

// Excuse records that a message failed through its account's fault, so that its step may use the same channel again.
func (m *Message) Excuse() { m.Excused, m.changed = true, true }

// MarkStale notes that the message went out although its cart was bought.
func (m *Message) MarkStale() { m.Stale, m.changed = true, true }

// end leaves the message with no claim and nothing due.
func (m *Message) end(status Status, reason string) {
	m.Status, m.Reason, m.claimToken, m.DueAt, m.changed = status, reason, 0, time.Time{}, true
}

// newClaimToken returns a random positive number. Zero is left to mean that a message has no claim.
func newClaimToken() int64 {
	var bytes [8]byte
	_, _ = rand.Read(bytes[:]) // documented never to fail
	return max(1, int64(binary.BigEndian.Uint64(bytes[:])>>1))
}
