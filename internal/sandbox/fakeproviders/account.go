package fakeproviders

import (
	"encoding/json"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/awda/awda/shop"
)

// Account is one merchant's account with a provider, and all that was sent
// through it. It is safe for concurrent use.
type Account struct {
	Provider string
	Channel  shop.Channel

	settings   json.RawMessage
	id         string // Twilio's account SID, or WhatsApp's id for the phone number
	businessID string // WhatsApp's
	signingKey string // of its callbacks
	lastID     *atomic.Int64
	now        func() time.Time
	revoked    atomic.Bool
	lookups    atomic.Int64
	identities sync.Map // WhatsApp's Identity for an address, where it is not just the number
	keys       sync.Map // Resend's idempotency keys, each with its keyUse

	onPhone      bool   // the WhatsApp number is on the Business app too
	otherNumber  string // the id of a second number of its business, if it has one
	disconnected atomic.Bool

	mu          sync.Mutex
	attempts    []Attempt
	count       int
	byAddress   map[shop.Address][]*message
	byReference map[string][]*message
	scripts     map[shop.Address][]Behaviour
	hook        func(Attempt) Behaviour
	templates   []Template
	media       mediaStore
	chats       chats
	refusal     Reply  // of every attempt; Accept for none
	tier        string // WhatsApp's messaging limit
	tierDelay   time.Duration
}

// message is an accepted attempt.
type message struct {
	attempt int // its place in Account.attempts
	hidden  bool
	status  Status
}

// lookupResult is a message as a lookup finds it.
type lookupResult struct {
	Attempt
	status Status
}

func newAccount(provider string, channel shop.Channel) *Account {
	return &Account{
		Provider:    provider,
		Channel:     channel,
		byAddress:   map[shop.Address][]*message{},
		byReference: map[string][]*message{},
		scripts:     map[shop.Address][]Behaviour{},
		media:       mediaStore{pictures: map[string][]byte{}, sessions: map[string]uploadSession{}},
		chats:       chats{lastWritten: map[string]time.Time{}, files: map[string]sentFile{}, addresses: map[string]fileAddress{}},
	}
}

// Settings returns the "settings" that connect a channel to this account.
func (a *Account) Settings() json.RawMessage { return slices.Clone(a.settings) }

// Attempts returns every request to send, accepted or not, in order. A sign-in
// that the mail server refused after Revoke is an attempt without an address.
func (a *Account) Attempts() []Attempt {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.attempts)
}

// Received returns the messages accepted for an address, in order.
func (a *Account) Received(address shop.Address) []Attempt {
	a.mu.Lock()
	defer a.mu.Unlock()
	var received []Attempt
	for _, m := range a.byAddress[address] {
		received = append(received, a.attempts[m.attempt])
	}
	return received
}

// Count returns how many messages were accepted in all.
func (a *Account) Count() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.count
}

// Lookups returns how many lookups were asked of this account.
func (a *Account) Lookups() int { return int(a.lookups.Load()) }

// Script queues behaviours for an address. Each valid attempt uses one up.
func (a *Account) Script(address shop.Address, behaviours ...Behaviour) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.scripts[address] = append(a.scripts[address], behaviours...)
}

// OnAttempt decides the valid attempts that have no script, before they are
// recorded. The hook is called concurrently, and may use the account.
func (a *Account) OnAttempt(hook func(Attempt) Behaviour) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.hook = hook
}

// Revoke makes the account's credential stop working.
func (a *Account) Revoke() { a.revoked.Store(true) }

// RefuseAll answers every valid attempt with a refusal, until Recover.
func (a *Account) RefuseAll(refusal Reply) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.refusal = refusal
}

// Recover ends RefuseAll, as a top-up does.
func (a *Account) Recover() { a.RefuseAll(Accept) }

func (a *Account) hasBalance() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.refusal != NoBalance
}

// Reveal lets lookups find the messages accepted so far for an address, and
// sets what they say of them.
func (a *Account) Reveal(address shop.Address, status Status) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, m := range a.byAddress[address] {
		m.hidden, m.status = false, status
	}
}

func (a *Account) newID() string { return strconv.FormatInt(a.lastID.Add(1), 10) }

// receive decides and records a valid attempt.
func (a *Account) receive(attempt Attempt) Reply {
	attempt.At = time.Now()
	behaviour, hook := a.next(attempt.To)
	if hook != nil {
		behaviour = hook(attempt)
	}
	attempt.Accepted = behaviour.Reply.accepts() && !attempt.OutsideWindow
	a.record(attempt, behaviour.Hidden)
	if behaviour.During != nil {
		behaviour.During()
	}
	return behaviour.Reply
}

// refuse records an attempt that the real service would never take.
func (a *Account) refuse(attempt Attempt) {
	attempt.At = time.Now()
	a.record(attempt, false)
}

// next returns the address's next scripted behaviour, or else the hook.
func (a *Account) next(address shop.Address) (Behaviour, func(Attempt) Behaviour) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.refusal != Accept {
		return Behaviour{Reply: a.refusal}, nil
	}
	script := a.scripts[address]
	if len(script) == 0 {
		return Behaviour{}, a.hook
	}
	a.scripts[address] = script[1:]
	return script[0], nil
}

func (a *Account) record(attempt Attempt, hidden bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if attempt.Accepted {
		m := &message{attempt: len(a.attempts), hidden: hidden}
		a.byAddress[attempt.To] = append(a.byAddress[attempt.To], m)
		a.byReference[attempt.Reference] = append(a.byReference[attempt.Reference], m)
		a.count++
	}
	a.attempts = append(a.attempts, attempt)
}

func (a *Account) findByReference(reference string) []lookupResult {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.visible(a.byReference[reference])
}

func (a *Account) findByAddress(address shop.Address) []lookupResult {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.visible(a.byAddress[address])
}

func (a *Account) visible(messages []*message) []lookupResult {
	var results []lookupResult
	for _, m := range messages {
		if !m.hidden {
			results = append(results, lookupResult{a.attempts[m.attempt], m.status})
		}
	}
	return results
}
