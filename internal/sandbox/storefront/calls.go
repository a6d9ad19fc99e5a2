package storefront

import (
	"time"

	"github.com/awda/awda/workflow/shop"
)

// CallKind names an endpoint of the API.
type CallKind string

// The endpoints.
const (
	StoreInfo   CallKind = "store info"
	CartDetails CallKind = "cart details"
	OrderList   CallKind = "order list"
)

// Call is one call made with a valid token.
type Call struct {
	Kind     CallKind
	At       time.Time
	Cart     shop.CartID     // of CartDetails
	Said     shop.CartStatus // of CartDetails: the status in its reply
	Customer shop.CustomerID // of an OrderList by customer
	Keyword  string          // of an OrderList by phone or email
	Status   int             // of the reply; zero until it is sent, so also after a hang
}

// Fault replaces a reply.
type Fault struct {
	Status     int           // an error status, sent in Salla's envelope; 500 by default
	RetryAfter time.Duration // if set, sent rounded up to whole seconds
	Hang       bool          // send nothing, until the caller gives up
}

// OnCall sets the hook, or removes it if nil. The hook runs after a reply's
// content is fixed and before it is sent, so whatever it changes makes that
// reply stale. It may block and may use the Shop, and several may run at once.
// It returns nil to let the reply go.
func (s *Shop) OnCall(hook func(Call) *Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onCall = hook
}

// Calls returns every call so far, oldest first.
func (s *Shop) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return copyCalls(s.calls)
}

// Reads returns the calls for one cart's details, oldest first.
func (s *Shop) Reads(cart shop.CartID) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return copyCalls(s.reads[cart])
}

func copyCalls(recorded []*Call) []Call {
	calls := make([]Call, len(recorded))
	for i, call := range recorded {
		calls[i] = *call
	}
	return calls
}

// begin records a call and runs the hook.
func (s *Shop) begin(call *Call) *Fault {
	s.mu.Lock()
	s.calls = append(s.calls, call)
	if call.Kind == CartDetails {
		s.reads[call.Cart] = append(s.reads[call.Cart], call)
	}
	hook := s.onCall
	s.mu.Unlock()

	if hook == nil {
		return nil
	}
	return hook(*call)
}

func (s *Shop) finish(call *Call, status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	call.Status = status
}
