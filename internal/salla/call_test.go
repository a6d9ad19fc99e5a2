package salla_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

type apiCall struct {
	run       func(context.Context, *salla.Client) error
	cost      quota.Cost
	essential bool
}

// scopedCalls lists every call that needs a scope. Each id is 5.
func scopedCalls() map[string]apiCall {
	type client = *salla.Client
	one := func(purpose shop.Purpose) quota.Cost { return quota.Cost{Purpose: purpose, Calls: 1} }
	return map[string]apiCall{
		"gate's cart": {
			func(ctx context.Context, c client) error { return errorOf(c.Cart(ctx, store, "5", shop.ForGate)) },
			quota.Cost{Purpose: shop.ForGate, Calls: 2},
			true,
		},
		"gate's orders": {
			func(ctx context.Context, c client) error {
				return errorOf(c.Orders(ctx, store, noura, sent, shop.ForGate))
			},
			quota.Cost{Purpose: shop.ForGate},
			true,
		},
		"customer": {
			func(ctx context.Context, c client) error {
				return errorOf(c.Customer(ctx, store, "5", shop.ForEnrichment))
			},
			quota.Cost{Purpose: shop.ForEnrichment, Calls: 1, Customers: true},
			false,
		},
		"cart": {
			func(ctx context.Context, c client) error { return errorOf(c.Cart(ctx, store, "5", shop.ForBacklog)) }, one(shop.ForBacklog),
			true,
		},
		"carts":      {func(ctx context.Context, c client) error { return errorOf(c.Carts(ctx, store, 1)) }, one(shop.ForSweep), true},
		"find carts": {func(ctx context.Context, c client) error { return errorOf(c.FindCarts(ctx, store, noura)) }, one(shop.ForGate), true},
		"recent orders": {func(ctx context.Context, c client) error {
			return errorOf(c.RecentOrders(ctx, store, sent, time.Time{}, 1))
		}, one(shop.ForSweep), true},
		"order": {
			func(ctx context.Context, c client) error { return errorOf(c.Order(ctx, store, "5", shop.ForSweep)) }, one(shop.ForSweep), true,
		},
		"product": {
			func(ctx context.Context, c client) error {
				return errorOf(c.Product(ctx, store, "5", shop.ForEnrichment))
			},
			one(shop.ForEnrichment), false,
		},
		"events": {
			func(ctx context.Context, c client) error { return errorOf(c.OfferedEvents(ctx, store)) }, one(shop.ForVerification), false,
		},
		"subscriptions": {
			func(ctx context.Context, c client) error { return errorOf(c.Subscriptions(ctx, store)) }, one(shop.ForVerification), false,
		},
		"subscribe": {
			func(ctx context.Context, c client) error { return c.Subscribe(ctx, store, "order.created", hookURL) }, one(shop.ForVerification),
			false,
		},
	}
}

func TestEachCallPaysAndSettles(t *testing.T) {
	for name, call := range scopedCalls() {
		t.Run(name, func(t *testing.T) {
			dates := connect(t)
			dates.PutCart(fakesalla.Cart{ID: "5", Shopper: fakesalla.Shopper{ID: "5"}})
			dates.PutOrder(fakesalla.Order{ID: "5"})
			dates.PutProduct(fakesalla.Product{ID: "5", Name: "Sukkari"})
			dates.SetQuota(120)
			dates.Spend(19)
			if err := call.run(t.Context(), dates.client); err != nil {
				t.Fatal(err)
			}
			assert.Equal(t, "costs", dates.costs, []quota.Cost{call.cost})
			assert.Equal(t, "replies", dates.replies, []quota.Reply{{Limit: 120, Remaining: 100, Reset: 10 * time.Second}})
		})
	}
}

func TestLaterOrderPagesAreNotPrepaid(t *testing.T) {
	dates := connect(t)
	shopper := dates.NewShopper("Noura")
	for range 61 {
		dates.PutOrder(fakesalla.Order{Shopper: shopper})
	}
	if _, err := dates.client.Orders(t.Context(), store, personOf(shopper), sent, shop.ForGate); err != nil {
		t.Fatal(err)
	}
	later := quota.Cost{Purpose: shop.ForGate, Calls: 1}
	assert.Equal(t, "costs", dates.costs, []quota.Cost{{Purpose: shop.ForGate}, later, later})
}

func TestMissingScopes(t *testing.T) {
	for name, call := range scopedCalls() {
		for _, listed := range [][]string{nil, {"offline_access"}} {
			t.Run(fmt.Sprint(name, listed), func(t *testing.T) {
				dates := connect(t)
				dates.SetScopes("offline_access")
				dates.grant.Scopes = listed
				if err := call.run(t.Context(), dates.client); !errors.Is(err, shop.ErrNoScope) {
					t.Errorf("got %v, want ErrNoScope", err)
				}
				assert.Equal(t, "called", len(dates.Calls()) > 0, call.essential || listed == nil)
				assert.Equal(t, "payments", len(dates.costs), len(dates.Calls()))
				var want []shop.Refusal
				if call.essential {
					want = []shop.Refusal{shop.ScopeMissing}
				}
				assert.Equal(t, "refusals", dates.refusals, want)
			})
		}
	}
}

func TestKindsOf401(t *testing.T) {
	answer := func(status int, body string) func(*connection) {
		return func(c *connection) {
			c.OnCall(func(fakesalla.Call) *fakesalla.Fault { return &fakesalla.Fault{Status: status, Body: body} })
		}
	}
	for name, tt := range map[string]struct {
		arrange func(*connection)
		want    []shop.Refusal
	}{
		"lapsed":          {func(c *connection) { c.skip(14 * 24 * time.Hour) }, []shop.Refusal{shop.TokenInvalid}},
		"ended early":     {(*connection).ExpireTokens, []shop.Refusal{shop.TokenInvalid}},
		"deleted user":    {func(c *connection) { c.RefuseUser(fakesalla.UserDeleted) }, []shop.Refusal{shop.UserDeleted}},
		"inactive user":   {func(c *connection) { c.RefuseUser(fakesalla.UserInactive) }, []shop.Refusal{shop.UserInactive}},
		"invalid_grant":   {answer(401, `{"error":"invalid_grant"}`), []shop.Refusal{shop.GrantRevoked}},
		"unknown message": {answer(401, `{"success":false,"error":{"message":"No"}}`), []shop.Refusal{shop.TokenInvalid}},
		"a proxy's":       {answer(401, `<h1>Unauthorized</h1>`), nil},
		"a gateway's":     {answer(401, `{"error":{"message":"The User is not exists."}}`), nil},
		"a 403":           {answer(403, ""), nil},
	} {
		t.Run(name, func(t *testing.T) {
			dates := connect(t)
			tt.arrange(dates)
			if err := dates.profile(t.Context()); err == nil || errors.Is(err, shop.ErrNoScope) {
				t.Errorf("got %v, want a plain failure", err)
			}
			assert.Equal(t, "refusals", dates.refusals, tt.want)
			if len(dates.replies) != 1 || dates.replies[0].Failed {
				t.Errorf("settled %+v, want one reply that is no outage", dates.replies)
			}
		})
	}
}

func TestWhatIsSettled(t *testing.T) {
	reset := strconv.FormatInt(sent.Add(40*time.Second).Unix(), 10)
	headed := func(status int, limit, remaining, retryAfter string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header()["Date"] = nil // so that the client's clock counts
			w.Header().Set("X-RateLimit-Limit", limit)
			w.Header().Set("X-RateLimit-Remaining", remaining)
			w.Header().Set("X-RateLimit-Reset", reset)
			w.Header().Set("Retry-After", retryAfter)
			w.WriteHeader(status)
		}
	}
	for name, tt := range map[string]struct {
		handler http.HandlerFunc
		want    quota.Reply
	}{
		"no headers":           {replying(404, sallaNotFound), quota.Reply{}},
		"unreadable remainder": {headed(200, "120", "few", ""), quota.Reply{Reset: 40 * time.Second}},
		"negative remainder":   {headed(200, "120", "-3", ""), quota.Reply{Limit: 120, Reset: 40 * time.Second}},
		"success asks no wait": {headed(200, "120", "9", "5"), quota.Reply{Limit: 120, Remaining: 9, Reset: 40 * time.Second}},
		"throttled":            {headed(429, "120", "0", "5"), quota.Reply{Limit: 120, Reset: 40 * time.Second, RetryAfter: 5 * time.Second}},
		"unavailable":          {headed(503, "", "", "5"), quota.Reply{Reset: 40 * time.Second, RetryAfter: 5 * time.Second, Failed: true}},
		"dropped connection":   {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, quota.Reply{Failed: true}},
		"body cut short": {
			func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") }, quota.Reply{Failed: true},
		},
	} {
		b := new(books)
		if _, err := clientOf(t, b, tt.handler).Profile(t.Context(), store); err == nil {
			t.Errorf("%s: no error", name)
		}
		assert.Equal(t, name, b.replies, []quota.Reply{tt.want})
	}
}

func TestTimeoutIsSallaFailing(t *testing.T) {
	dates := connect(t)
	dates.config.Timeout = 20 * time.Millisecond
	dates.OnCall(func(fakesalla.Call) *fakesalla.Fault { return &fakesalla.Fault{Hang: true} })
	if _, err := salla.NewClient(dates.config).Profile(t.Context(), store); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the deadline", err)
	}
	assert.Equal(t, "replies", dates.replies, []quota.Reply{{Failed: true}})
}

func TestCancellationIsNotSallaFailing(t *testing.T) {
	dates := connect(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	dates.OnCall(func(fakesalla.Call) *fakesalla.Fault {
		cancel()
		return &fakesalla.Fault{Hang: true}
	})
	if err := dates.profile(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
	assert.Equal(t, "replies", dates.replies, []quota.Reply{{}})
}

func TestFailuresOfOurOwn(t *testing.T) {
	for name, tt := range map[string]struct {
		fail  func(*books, error)
		calls int
	}{
		"grant":   {func(b *books, err error) { b.grantErr = err }, 0},
		"take":    {func(b *books, err error) { b.takeErr = err }, 0},
		"settle":  {func(b *books, err error) { b.settleErr = err }, 1},
		"refused": {func(b *books, err error) { b.refusedErr = err }, 1},
	} {
		for _, cause := range []error{io.ErrClosedPipe, &shop.ThrottledError{Wait: time.Second}, shop.ErrNotFound} {
			dates := connect(t)
			dates.RevokeTokens()
			tt.fail(dates.books, cause)
			_, err := dates.client.Cart(t.Context(), store, "5", shop.ForGate)
			if passOn := !errors.Is(cause, shop.ErrNotFound); err == nil || errors.Is(err, cause) != passOn {
				t.Errorf("%s failed with %q: got %v; want the cause, unless it says that the cart is gone", name, cause, err)
			}
			assert.Equal(t, name+": calls", len(dates.Calls()), tt.calls)
		}
	}
}

func TestAllowance(t *testing.T) {
	for _, tt := range []struct {
		books books
		want  int
	}{{books{}, allowance}, {books{unusable: true}, 0}, {books{grantErr: io.ErrClosedPipe}, 0}} {
		got, err := salla.NewClient(configFor("", &tt.books)).Allowance(t.Context(), store, shop.ForSweep)
		if got.Calls != tt.want || !errors.Is(err, tt.books.grantErr) {
			t.Errorf("%+v: got %d, %v; want %d", tt.books, got.Calls, err, tt.want)
		}
	}
}

func wantThrottle(t *testing.T, err error, wait time.Duration) {
	t.Helper()
	throttled, _ := errors.AsType[*shop.ThrottledError](err)
	assert.Equal(t, "throttle", throttled, &shop.ThrottledError{Wait: wait, Called: true})
}

func TestQuotaRunsOutAndLeaks(t *testing.T) {
	dates := connect(t)
	dates.SetQuota(30)
	dates.Spend(29)
	for range 2 {
		if err := dates.profile(t.Context()); err != nil {
			t.Fatal(err)
		}
		wantThrottle(t, dates.profile(t.Context()), 2*time.Second)
		dates.skip(2 * time.Second)
	}
	assert.Equal(t, "cost", dates.costs[0], quota.Cost{Purpose: shop.ForVerification, Calls: 1})
	assert.Equal(t, "status", dates.Calls()[1].Status, http.StatusTooManyRequests)
}
