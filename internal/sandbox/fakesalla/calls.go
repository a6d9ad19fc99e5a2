package fakesalla

import (
	"cmp"
	"maps"
	"net/http"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// CallKind names an endpoint.
type CallKind string

// The endpoints.
const (
	StoreInfo       CallKind = "store info"
	CartList        CallKind = "cart list"
	CartDetails     CallKind = "cart details"
	OrderList       CallKind = "order list"
	OrderDetails    CallKind = "order details"
	ProductDetails  CallKind = "product details"
	ProductList     CallKind = "product list"
	CategoryList    CallKind = "category list"
	GroupList       CallKind = "group list"
	CustomerDetails CallKind = "customer details"
	EventList       CallKind = "event list"
	HookList        CallKind = "hook list"
	Subscribe       CallKind = "subscribe"
	MakeCoupon      CallKind = "make coupon"
	CouponList      CallKind = "coupon list"
	RemoveCoupon    CallKind = "remove coupon"
	Refresh         CallKind = "refresh"
)

// Call is one call made with a token that the shop issued, also if it was refused.
type Call struct {
	Kind     CallKind
	At       time.Time       // its reply shows every change that was made before this
	Page     int             // of a list that has pages
	Cart     shop.CartID     // of CartDetails
	Said     shop.CartStatus // of CartDetails: the status in its reply
	Order    shop.OrderID    // of OrderDetails
	Unpaid   bool            // of OrderDetails: its reply showed the order as waiting for payment, with no receipt
	Product  shop.ProductID  // of ProductDetails
	Customer shop.CustomerID // of CustomerDetails, or an OrderList by customer
	Keyword  string          // of a CartList, or an OrderList by phone
	Event    string          // of Subscribe
	Status   int             // of the reply; zero until it is sent, so also after a hang
}

// Fault replaces a reply. The call then changes nothing, but a Refresh has spent
// its token already.
type Fault struct {
	Status     int           // 500 by default, or 200 with a Body
	Body       string        // sent as it is; Salla's error envelope by default
	RetryAfter time.Duration // if set, sent rounded up to whole seconds
	Hang       bool          // send nothing, until the caller gives up
	Applied    bool          // the call takes effect all the same
}

func (f Fault) response(header http.Header) response {
	faulty := response{status: cmp.Or(f.Status, http.StatusOK), header: header, body: []byte(f.Body), hang: f.Hang}
	if f.Body == "" {
		faulty.status = cmp.Or(f.Status, http.StatusInternalServerError)
		faulty.body = encode(failure(faulty.status, "error", http.StatusText(faulty.status)))
	}
	if faulty.status == http.StatusTooManyRequests {
		header.Set("X-RateLimit-Remaining", "0")
	}
	if f.RetryAfter > 0 {
		header.Set("Retry-After", wholeSeconds(f.RetryAfter))
	}
	return faulty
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
	return sliceutil.Map(recorded, func(call *Call) Call { return *call })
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

// response is what goes on the wire.
type response struct {
	status int
	header http.Header
	body   []byte
	hang   bool
}

// finish sends a call's response, and records its status.
func (s *Shop) finish(w http.ResponseWriter, r *http.Request, call *Call, answer response) {
	if answer.hang {
		<-r.Context().Done()
		return
	}
	s.mu.Lock()
	call.Status = answer.status
	s.mu.Unlock()
	s.salla.send(w, answer)
}

func (s *Salla) send(w http.ResponseWriter, answer response) {
	maps.Copy(w.Header(), answer.header)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Date", s.now().UTC().Format(http.TimeFormat))
	w.WriteHeader(answer.status)
	_, _ = w.Write(answer.body) // the caller may have given up
}
