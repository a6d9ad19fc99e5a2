package outbox

import (
	"crypto/rand"
	"encoding/binary"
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

// Plan is what a message is for.
type Plan struct {
	Key
	After     time.Duration // the step's delay under its version
	FinalStep bool
	Channel   shop.Channel
}

// Message is one attempt at one step of one cart. Read its fields, and change it
// only through its methods: they keep the rule that a step goes out once.
type Message struct {
	Plan
	Status Status
	Reason string // for the status or, while pending, for the wait

	OwnsStep    bool // no other message may be made for the step
	Unreachable bool // it failed because of its address
	Excused     bool // it failed because of its account, so its step may use the same channel again
	Waived      bool // an operator let the cart go on without knowing the outcome
	Stale       bool // the cart was bought before the provider's answer

	Account    shop.AccountID
	Reference  string
	ProviderID string

	CreatedAt   time.Time
	DueAt       time.Time // of the send or, after it, of the next lookup
	PermittedAt time.Time // it passed the gate, to be sent or withheld
	AnsweredAt  time.Time // the call ended, or was given up for lost
	DeliveredAt time.Time
	SuspectedAt time.Time // it last failed, if that may have been its account's fault

	lookupWanted bool // a lookup is wanted once the message is free for one
	tries        int  // calls that ended in "try again"
	delays       int  // postponements or empty lookups in a row
	retryAt      time.Time
	claimToken   int64
	content      *providers.Message // to be stored, with a fresh lease
	changed      bool
}

// NewMessage returns a pending message that holds its step. The reason, if any,
// says what holds it back until it is due.
func NewMessage(plan Plan, due, now time.Time, reason string) *Message {
	return &Message{Plan: plan, Status: Pending, Reason: reason, OwnsStep: true, CreatedAt: now, DueAt: due, changed: true}
}

// UsesStep reports whether the message's step is spent.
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

// AwaitsPermit reports whether the claim still holds the message, and it is pending
// or, for a replay, unknown.
func (m *Message) AwaitsPermit(claim Claim) bool {
	if claim.Replay {
		return m.Status == Unknown && m.OwnsStep && !m.Waived && m.claimedBy(claim)
	}
	return m.Status == Pending && m.claimedBy(claim)
}

func (m *Message) claimedBy(claim Claim) bool {
	return m.claimToken != 0 && m.claimToken == claim.token
}

// Cancel withdraws a pending message. Any other may already be with its
// provider, so it keeps its status and its hold.
func (m *Message) Cancel(reason string) {
	if m.Status == Pending {
		m.end(Cancelled, reason)
		m.OwnsStep = false
	}
}

// Reschedule moves a pending message to a new time, but not into a backoff. One
// that is due, and stays due, keeps its place in the queue.
func (m *Message) Reschedule(due, now time.Time, reason string) {
	if m.retryAt.After(due) {
		due, reason = m.retryAt, m.Reason
	}
	if !due.Equal(m.DueAt) && (due.After(now) || m.DueAt.After(now)) {
		m.DueAt, m.Reason, m.changed = due, reason, true
	}
}

// EndBackoff lets the next Reschedule make a postponed message due at once.
func (m *Message) EndBackoff() { m.retryAt, m.delays, m.changed = time.Time{}, 0, true }

// SetWaitReason says what keeps a pending message waiting although it is due.
func (m *Message) SetWaitReason(reason string) {
	if m.Reason != reason {
		m.Reason, m.changed = reason, true
	}
}

// Unclaim gives up the claim on a pending message, which stays due when it was.
func (m *Message) Unclaim() { m.claimToken, m.changed = 0, true }

// Withhold spends a pending message's step without sending it.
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

// Attach keeps the content of a message that has begun, and returns it with the
// message's reference.
func (m *Message) Attach(content providers.Message) providers.Message {
	content.Reference = m.Reference
	m.content = &content
	return content
}

// MarkSent takes an operator's word that a message in doubt went out.
func (m *Message) MarkSent(reason string) { m.end(Sent, reason) }

// Waive lets the cart go on past a message in doubt, whose step stays spent.
func (m *Message) Waive() { m.Waived, m.changed = true, true }

// ReleaseStep obeys an operator's order to send a message in doubt again.
func (m *Message) ReleaseStep() { m.OwnsStep, m.changed = false, true }

// Excuse puts a message's failure down to its account.
func (m *Message) Excuse() { m.Excused, m.changed = true, true }

// MarkStale notes that the message went out although its cart was bought.
func (m *Message) MarkStale() { m.Stale, m.changed = true, true }

// end leaves the message with no claim and nothing due.
func (m *Message) end(status Status, reason string) {
	m.Status, m.Reason, m.claimToken, m.DueAt, m.changed = status, reason, 0, time.Time{}, true
}

// newClaimToken returns an unguessable positive number.
func newClaimToken() int64 {
	var bytes [8]byte
	_, _ = rand.Read(bytes[:]) // documented never to fail
	return max(1, int64(binary.BigEndian.Uint64(bytes[:])>>1))
}
