package reconcile_test

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const (
	day          = 24 * time.Hour
	cartsPerPage = 60
)

// fixture is one live store in a world of its own. Tests judge by what the store
// was asked, what the providers received and what the API says.
type fixture struct {
	*world.Store
	t *testing.T
	w *world.World
}

func remindAfter(delays ...string) string { return worldtest.Policy("", delays...) }

func setUp(t *testing.T, policy string, tune ...func(*app.Config)) fixture {
	t.Helper()
	t.Parallel()
	w := worldtest.New(t, tune...)
	f := fixture{Store: w.LiveStore("Oud House", policy), t: t, w: w}
	w.Skip(time.Minute) // the store dates carts in whole seconds, and they must follow its going live
	return f
}

// withoutEnrichment leaves only the calls that carts and orders cost.
func (f fixture) withoutEnrichment() {
	f.t.Helper()
	f.authorize("carts.read", "orders.read", "webhooks.read_write", "offline_access")
}

func (f fixture) authorize(scopes ...string) {
	f.t.Helper()
	f.SetScopes(scopes...)
	f.w.Clock.Skip(time.Second)
	f.w.Deliver(f.Authorized())
	f.w.Settle()
}

// abandon has a new, consenting shopper leave a cart, of which Awda hears.
func (f fixture) abandon() fakesalla.Cart {
	f.t.Helper()
	cart := f.Abandon(fakesalla.Cart{Shopper: f.Consenting("Sara")})
	f.w.Settle()
	return cart
}

// abandonUnheard is abandon with its webhook lost.
func (f fixture) abandonUnheard() fakesalla.Cart {
	f.t.Helper()
	return f.PutCart(fakesalla.Cart{Shopper: f.Consenting("Sara")})
}

func (f fixture) abandonManyUnheard(count int) []fakesalla.Cart {
	f.t.Helper()
	carts := make([]fakesalla.Cart, count)
	for i := range carts {
		shopper := f.NewShopper("Sara")
		shopper.Email = "" // which halves the consents
		carts[i] = f.PutCart(fakesalla.Cart{Shopper: shopper})
	}
	f.Grant(sliceutil.Map(carts, func(cart fakesalla.Cart) fakesalla.Shopper { return cart.Shopper })...)
	return carts
}

// sweeps runs sweeps ten minutes apart, as the default schedule would.
func (f fixture) sweeps(count int) {
	f.t.Helper()
	for range count {
		f.w.Skip(10 * time.Minute)
		f.Sweep()
	}
}

// fail answers the calls that match with a fault, until the hook is replaced.
func (f fixture) fail(fault fakesalla.Fault, matches func(fakesalla.Call) bool) {
	f.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
		if matches(call) {
			return &fault
		}
		return nil
	})
}

func ofKind(kind fakesalla.CallKind) func(fakesalla.Call) bool {
	return func(call fakesalla.Call) bool { return call.Kind == kind }
}

func cartPage(number int) func(fakesalla.Call) bool {
	return func(call fakesalla.Call) bool { return call.Kind == fakesalla.CartList && call.Page == number }
}

type bill = map[fakesalla.CallKind]int

// cost counts the calls that the store gets until what some work set off is done.
func (f fixture) cost(work func()) bill {
	f.t.Helper()
	before := len(f.Calls())
	work()
	f.w.Settle()
	return tally(f.Calls()[before:])
}

func tally(calls []fakesalla.Call) bill {
	counts := bill{}
	for _, call := range calls {
		counts[call.Kind]++
	}
	return counts
}

type status struct {
	Sweeping        bool
	NextSweepAt     time.Time `json:"next_sweep_at"`
	PagesRead       int       `json:"pages_read"`
	LastPassEndedAt time.Time `json:"last_pass_ended_at"`
	OpenFindings    int       `json:"open_findings"`
}

func (f fixture) status() status {
	f.t.Helper()
	return get[status](f, "/reconcile")
}

type sweep struct {
	ID, Trigger, Error string
	Calls              int
	EndedPass          bool `json:"ended_pass"`
	Findings           map[string]int
}

func (f fixture) lastSweep() sweep {
	f.t.Helper()
	return get[struct{ Sweeps []sweep }](f, "/sweeps?limit=1").Sweeps[0]
}

// findings returns those about a cart or an order, oldest first, each written
// "missing_remotely read converted".
func findings[ID shop.CartID | shop.OrderID](f fixture, subject ID) (all []string) {
	f.t.Helper()
	type finding struct{ Kind, Cart, Order, Repair, State string }
	for _, found := range slices.Backward(get[struct{ Findings []finding }](f, "/findings?limit=200").Findings) {
		if found.Cart+found.Order == string(subject) {
			all = append(all, strings.TrimSpace(found.Kind+" "+found.Repair+" "+found.State))
		}
	}
	return all
}

func get[T any](f fixture, path string) T {
	f.t.Helper()
	return world.Decode[T](f.w, f.w.Must(http.MethodGet, f.Path(path), ""))
}

// state is written "suppressed opted_out" if it has a reason.
func (f fixture) state(cart fakesalla.Cart) string {
	f.t.Helper()
	view := f.View(cart)
	return strings.TrimSpace(view.State + " " + view.Reason)
}

// census counts the store's carts by state.
func (f fixture) census() map[string]int {
	f.t.Helper()
	const query = `SELECT json_object_agg(state, n) FROM (SELECT trim(concat(state, ' ', reason)) state, count(*) n FROM carts GROUP BY 1) t`
	return ask[map[string]int](f, query)
}

func ask[T any](f fixture, query string, args ...any) (answer T) {
	f.t.Helper()
	if err := f.w.Pool.QueryRow(f.t.Context(), query, args...).Scan(&answer); err != nil {
		f.t.Fatal(err)
	}
	return answer
}

func (f fixture) reminders(cart fakesalla.Cart) int { return len(f.Received(cart.Shopper)) }

func wantAll(f fixture, what string, got []string, wanted ...string) {
	f.t.Helper()
	if !slices.Equal(got, wanted) {
		f.t.Errorf("%s: got %q, want %q", what, got, wanted)
	}
}
