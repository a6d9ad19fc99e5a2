package catalog_test

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const (
	day = 24 * time.Hour

	rich  = "en: Oud oil"
	plain = "ar: أحد المنتجات"
)

// fixture is an Arabic store with one product, which reminds after an hour.
type fixture struct {
	*world.Store
	t *testing.T
	w *world.World
}

func setUp(t *testing.T, options ...func(*app.Config)) fixture {
	t.Helper()
	t.Parallel()
	w := worldtest.New(t, options...)
	f := fixture{t: t, w: w, Store: w.LiveStore("Oud House", worldtest.Policy(`
		"steps": [{"after": "1h", "messages": [{"channel": "sms", "text": {
		"ar": "ar: {{product_name}} | {{cart_link}} {{unsubscribe_link}}",
		"en": "en: {{product_name}} | {{cart_link}} {{unsubscribe_link}}"}}]}]`))}
	f.PutProduct(fakesalla.Product{ID: fakesalla.DefaultProduct, Name: "Oud oil"})
	w.Skip(time.Minute)
	return f
}

// customer returns a new, consenting shopper who prefers English.
func (f fixture) customer() fakesalla.Customer {
	f.t.Helper()
	customer := fakesalla.Customer{Shopper: f.Consenting("Sara"), Language: shop.English}
	f.PutCustomer(customer)
	return customer
}

func (f fixture) abandon(customer fakesalla.Customer) fakesalla.Cart {
	f.t.Helper()
	cart := f.Abandon(fakesalla.Cart{Shopper: customer.Shopper})
	f.w.Settle()
	return cart
}

// wantReminders checks how each message that reached a customer begins.
func (f fixture) wantReminders(customer fakesalla.Customer, want ...string) {
	f.t.Helper()
	var got []string
	for _, message := range f.Received(customer.Shopper) {
		opening, _, _ := strings.Cut(message.Text, " | ")
		got = append(got, opening)
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("the customer got %q, want %q", got, want)
	}
}

func isFetch(call fakesalla.Call) bool {
	return call.Kind == fakesalla.ProductDetails || call.Kind == fakesalla.CustomerDetails
}

func (f fixture) wantFetches(products, customers int) {
	f.t.Helper()
	calls := map[fakesalla.CallKind]int{}
	for _, call := range f.Calls() {
		calls[call.Kind]++
	}
	if p, c := calls[fakesalla.ProductDetails], calls[fakesalla.CustomerDetails]; p != products || c != customers {
		f.t.Errorf("the store was asked for %d products and %d customers, want %d and %d", p, c, products, customers)
	}
}

func TestMessageNamesTheProductInTheCustomersLanguage(t *testing.T) {
	f := setUp(t)
	customer := f.customer()
	f.abandon(customer)
	f.w.Pass(time.Hour)
	f.wantReminders(customer, rich)
}

func TestACartIsReadAheadOnlyForWhatIsLongUnknown(t *testing.T) {
	f := setUp(t)
	customer := f.customer()
	for _, then := range []struct {
		after               time.Duration
		products, customers int
	}{{0, 1, 1}, {23 * time.Hour, 1, 1}, {2 * time.Hour, 1, 2}, {6 * day, 2, 3}} {
		f.w.Skip(then.after)
		cart := f.abandon(customer)
		f.wantFetches(then.products, then.customers)
		f.w.Deliver(f.CartPurchased(cart)) // so that no gate reads the product
		f.w.Settle()
	}
}

func TestLargeGuestCartCostsTenFetches(t *testing.T) {
	f := setUp(t)
	guest := f.Consenting("Sara")
	guest.ID = ""
	f.Abandon(fakesalla.Cart{Shopper: guest, Products: []shop.ProductID{"1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12"}})
	f.w.Settle()
	f.wantFetches(10, 0)
}

func TestCartThatGetsNoMessageCostsNoFetch(t *testing.T) {
	f := setUp(t)
	f.abandon(fakesalla.Customer{Shopper: f.NewShopper("Sara")})
	f.wantFetches(0, 0)
}

func TestProductThatASweepFindsInAChangedCartIsNamed(t *testing.T) {
	f := setUp(t)
	customer := f.customer()
	cart := f.abandon(customer)
	f.w.Skip(time.Minute)
	cart.Products, cart.UpdatedAt = []shop.ProductID{f.PutProduct(fakesalla.Product{Name: "Musk"}).ID}, f.w.Clock.Now()
	f.PutCart(cart)
	f.Sweep()
	f.w.Pass(time.Hour)
	f.wantReminders(customer, "en: Musk")
}

func TestNotificationsKnownToBeOffBlockASend(t *testing.T) {
	f := setUp(t)
	read, told := f.customer(), f.customer()
	read.NotificationsOff = true
	f.PutCustomer(read)
	f.abandon(read)
	f.abandon(told)
	f.w.Deliver(f.CustomerUpdated(told.Shopper, false))
	f.w.Pass(day)
	f.wantReminders(read)
	f.wantReminders(told)

	read.NotificationsOff = false
	f.PutCustomer(read)
	f.w.Skip(time.Minute)
	f.abandon(read)
	f.w.Pass(time.Hour)
	f.wantReminders(read, rich)
}

func TestNotificationsThatAreOnAreNotConsent(t *testing.T) {
	f := setUp(t)
	customer := fakesalla.Customer{Shopper: f.NewShopper("Sara")}
	f.w.Deliver(f.CustomerUpdated(customer.Shopper, true))
	f.abandon(customer)
	f.w.Pass(day)
	f.wantReminders(customer)
}

func TestReadDoesNotUndoAnEventThatOvertookIt(t *testing.T) {
	f := setUp(t)
	customer := f.customer()
	asked, told := make(chan struct{}), make(chan struct{})
	f.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
		if call.Kind == fakesalla.CustomerDetails {
			close(asked)
			<-told
		}
		return nil
	})
	cart := f.Abandon(fakesalla.Cart{Shopper: customer.Shopper})
	<-asked
	f.w.Deliver(f.CustomerUpdated(customer.Shopper, false))
	f.w.Await("the cart to stop", func() bool { return f.View(cart).State == "suppressed" })
	close(told)
	f.w.Pass(day)
	f.wantReminders(customer)
}

func TestSendDoesNotWaitLongForAFetch(t *testing.T) {
	f := setUp(t, func(c *app.Config) { c.CallTimeout = 2 * time.Second })
	customer := f.customer()
	fetching, sent := make(chan struct{}, 2), make(chan struct{})
	defer close(sent)
	f.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
		if isFetch(call) {
			fetching <- struct{}{}
			<-sent
		}
		return nil
	})
	f.Abandon(fakesalla.Cart{Shopper: customer.Shopper})
	<-fetching
	f.w.Clock.Skip(time.Hour)
	f.w.Await("the reminder", func() bool { return len(f.Received(customer.Shopper)) > 0 })
	f.wantReminders(customer, plain)
}

func TestCustomerEndpointsRetryAfterDelaysNoSend(t *testing.T) {
	f := setUp(t)
	customer := f.customer()
	cart := f.abandon(customer)
	f.w.Skip(55 * time.Minute)
	f.SpendCustomerCalls()
	refused := f.customer()
	f.abandon(refused)
	if !slices.ContainsFunc(f.Calls(), func(call fakesalla.Call) bool { return call.Status == http.StatusTooManyRequests }) {
		t.Fatal("no fetch was refused")
	}
	f.w.Skip(cart.UpdatedAt.Add(time.Hour).Sub(f.w.Clock.Now()))
	f.wantReminders(customer, rich)

	f.w.Skip(11 * time.Minute)
	f.w.Pass(time.Hour)
	f.wantReminders(refused, rich)
}

func TestMissingScopeMakesAPlainerMessage(t *testing.T) {
	for name, test := range map[string]struct {
		announced bool
		fetches   int
	}{"the grant says so": {true, 0}, "only a 401 says so": {false, 1}} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			if f.SetScopes("carts.read", "orders.read", "webhooks.read_write"); test.announced {
				f.w.Deliver(f.Authorized())
				f.w.Settle()
			}
			customer := f.customer()
			f.abandon(customer)
			f.w.Pass(time.Hour)
			f.wantReminders(customer, plain)
			f.wantFetches(2*test.fetches, test.fetches) // ahead, and at the gate
			if alerts := f.Alerts(); len(alerts) > 0 {
				t.Errorf("alerts: %v", alerts)
			}
		})
	}
}

func TestFailedReadMakesAPlainerMessage(t *testing.T) {
	f := setUp(t)
	customer := f.customer()
	f.abandon(customer)
	f.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
		if isFetch(call) {
			return new(fakesalla.Fault)
		}
		return nil
	})
	f.w.Pass(day)
	f.wantReminders(customer, "en: an item")
	f.wantFetches(2, 1)
}
