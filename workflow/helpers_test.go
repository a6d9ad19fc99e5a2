package workflow_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const day = 24 * time.Hour

// fixture is one live store in a world of its own. Tests judge by what the
// providers received and what the API says.
type fixture struct {
	*world.Store
	t *testing.T
	w *world.World
}

// twoSteps reminds at 1 h and 24 h.
func twoSteps(fields string) string { return worldtest.Policy(fields, "1h", "24h") }

func oneStep(fields string) string { return worldtest.Policy(fields, "1h") }

func setUp(t *testing.T, policy string, tune ...func(*app.Config)) fixture {
	t.Helper()
	t.Parallel()
	return storeIn(t, worldtest.New(t, tune...), policy)
}

func storeIn(t *testing.T, w *world.World, policy string) fixture {
	t.Helper()
	return fixture{Store: w.LiveStore("Oud House", policy), t: t, w: w}
}

// whatsAppSteps reminds at 1 h and 24 h by WhatsApp, and else by SMS.
func whatsAppSteps() string {
	const step = `{"after": %q, "messages": [
		{"channel": "whatsapp", "template": {"ar": "step"}, "parameters": ["%d"]},
		{"channel": "sms", "text": {"ar": "[step %[2]d] {{cart_link}} {{unsubscribe_link}}"}}]}`
	return worldtest.Policy(`"steps": [` + fmt.Sprintf(step, "1h", 1) + "," + fmt.Sprintf(step, "24h", 2) + "]")
}

var stepTemplate = fakeproviders.Template{Name: "step", Language: "ar", Body: "[step {{1}}]"}

// setUpWhatsApp is setUp with WhatsApp connected and preferred.
func setUpWhatsApp(t *testing.T) fixture {
	t.Helper()
	f := setUp(t, whatsAppSteps())
	f.use(f.WhatsApp)
	return f
}

// use connects an account, and makes it the fixture's own for its channel.
func (f fixture) use(account *fakeproviders.Account) {
	f.t.Helper()
	switch account.Channel {
	case shop.WhatsApp:
		account.PutTemplate(stepTemplate)
		f.WhatsApp = account
	case shop.SMS:
		f.SMS = account
	case shop.Email:
		f.Email = account
	}
	f.Connect(account)
}

// abandonOnWhatsApp is abandon for a shopper who has also agreed to WhatsApp.
func (f fixture) abandonOnWhatsApp() fakesalla.Cart {
	f.t.Helper()
	shopper := f.Consenting("Sara")
	f.GrantWhatsApp(shopper)
	return f.abandonAs(shopper)
}

// abandonByEmail is abandon for a shopper without a phone.
func (f fixture) abandonByEmail() fakesalla.Cart {
	f.t.Helper()
	shopper := f.Consenting("Sara")
	shopper.Phone = ""
	return f.abandonAs(shopper)
}

func phoneOf(cart fakesalla.Cart) shop.Address { return shop.Address(cart.Shopper.Phone) }

func emailOf(cart fakesalla.Cart) shop.Address { return shop.Address(cart.Shopper.Email) }

// lastTo returns the latest message that a provider took for the cart's shopper.
func (f fixture) lastTo(cart fakesalla.Cart) fakeproviders.Attempt {
	f.t.Helper()
	received := f.Received(cart.Shopper)
	if len(received) == 0 {
		f.t.Fatalf("the shopper got nothing; the cart went %v", path(f.View(cart)))
	}
	return received[len(received)-1]
}

func (f fixture) wantAlerts(want ...string) {
	f.t.Helper()
	f.w.Settle()
	if got := f.Alerts(); !slices.Equal(got, want) {
		f.t.Fatalf("the open alerts are %q, want %q", got, want)
	}
}

// abandon has a new, consenting shopper leave a cart now.
func (f fixture) abandon() fakesalla.Cart {
	f.t.Helper()
	return f.abandonAs(f.Consenting("Sara"))
}

func (f fixture) abandonAs(shopper fakesalla.Shopper) fakesalla.Cart {
	f.t.Helper()
	cart := f.Abandon(fakesalla.Cart{Shopper: shopper})
	f.w.Settle()
	return cart
}

// touch has the shopper come back to the cart a minute later.
func (f fixture) touch(cart fakesalla.Cart) fakesalla.Cart {
	f.t.Helper()
	f.w.Clock.Skip(time.Minute)
	cart.UpdatedAt = f.w.Clock.Now()
	cart = f.PutCart(cart)
	f.w.Deliver(f.CartUpdated(cart))
	return cart
}

func (f fixture) scriptSMS(cart fakesalla.Cart, behaviours ...fakeproviders.Behaviour) {
	f.SMS.Script(shop.Address(cart.Shopper.Phone), behaviours...)
}

// lost is an SMS that reaches the shopper, and of which Unifonic then denies all knowledge.
var lost = fakeproviders.Behaviour{Reply: fakeproviders.AcceptAndDrop, Hidden: true}

// wantState checks a cart's state, written "suppressed opted_out" if it has a reason.
func (f fixture) wantState(cart fakesalla.Cart, want string) {
	f.t.Helper()
	f.w.Settle()
	view := f.View(cart)
	if got := strings.TrimSpace(view.State + " " + view.Reason); got != want {
		f.t.Fatalf("the cart is %q, want %q; it went %v, with messages %v", got, want, path(view), messages(view))
	}
}

// wantMessages checks the messages that were not cancelled, each written "1 sms sent".
func (f fixture) wantMessages(cart fakesalla.Cart, want ...string) {
	f.t.Helper()
	f.w.Settle()
	got := slices.DeleteFunc(messages(f.View(cart)), func(m string) bool { return strings.HasSuffix(m, "cancelled") })
	if !slices.Equal(got, want) {
		f.t.Fatalf("messages are %q, want %q", got, want)
	}
}

// wantSteps checks which steps have reached the cart's shopper, in order.
func (f fixture) wantSteps(cart fakesalla.Cart, want ...int) {
	f.t.Helper()
	f.w.Settle()
	if got := sliceutil.Map(f.Received(cart.Shopper), stepOf); !slices.Equal(got, want) {
		f.t.Fatalf("the shopper got steps %v, want %v; the cart went %v", got, want, path(f.View(cart)))
	}
}

// wantSilence lets every step's time go by, and checks that nothing was sent.
func (f fixture) wantSilence(cart fakesalla.Cart) {
	f.t.Helper()
	f.w.Pass(2 * day)
	f.wantSteps(cart)
}

func (f fixture) wantDecision(cart fakesalla.Cart, action string, want int) {
	f.t.Helper()
	if got := f.Decide(cart, action); got != want {
		f.t.Fatalf("%s got %d, want %d", action, got, want)
	}
}

func stepOf(message fakeproviders.Attempt) (step int) {
	_, _ = fmt.Sscanf(message.Text, "[step %d]", &step) // zero fails the comparison
	return step
}

func messages(view world.CartView) []string {
	return sliceutil.Map(view.Messages, func(m world.MessageView) string { return fmt.Sprint(m.Step, " ", m.Channel, " ", m.Status) })
}

func path(view world.CartView) []string {
	return sliceutil.Map(view.History, func(c world.ChangeView) string { return c.To })
}

// hold takes a lock in Awda's database until it is released.
func (f fixture) hold(statement string) (release func()) {
	f.t.Helper()
	tx, err := f.w.Pool.Begin(f.t.Context())
	if err != nil {
		f.t.Fatal(err)
	}
	release = func() { _ = tx.Rollback(context.Background()) }
	f.t.Cleanup(release)
	if _, err := tx.Exec(f.t.Context(), statement); err != nil {
		f.t.Fatal(err)
	}
	return release
}

// holdInbox lets the store's events be acknowledged but not applied.
func (f fixture) holdInbox() (release func()) {
	f.t.Helper()
	return f.holdInboxes(f.Store)
}

func (f fixture) holdInboxes(stores ...*world.Store) (release func()) {
	f.t.Helper()
	locks := sliceutil.Map(stores, func(s *world.Store) string {
		return fmt.Sprintf(`pg_advisory_xact_lock(%d)`, db.LockKey("inbox", string(s.StoreID())))
	})
	return f.hold(`SELECT ` + strings.Join(locks, ", "))
}

// awaitBlocked waits until Awda waits for a lock.
func (f fixture) awaitBlocked() {
	f.t.Helper()
	f.w.Await("a worker to meet the lock", func() bool {
		return f.count(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`) > 0
	})
}

func (f fixture) count(query string) (n int) {
	f.t.Helper()
	if err := f.w.Pool.QueryRow(f.t.Context(), query).Scan(&n); err != nil {
		f.t.Fatal(err)
	}
	return n
}

// pauseAt stops the next call of a kind after the store has made up its answer.
// The first function waits for that; the second lets the answer go.
func (f fixture) pauseAt(kind fakesalla.CallKind) (await, release func()) {
	reached, released := make(chan struct{}), make(chan struct{})
	var once sync.Once
	f.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
		if call.Kind == kind {
			once.Do(func() {
				close(reached)
				<-released
			})
		}
		return nil
	})
	release = sync.OnceFunc(func() { close(released) })
	f.t.Cleanup(release)
	return func() { f.awaitClosed("the call for "+string(kind), reached) }, release
}

// pauseSMS is pauseAt for the provider's answer to the cart's next SMS.
func (f fixture) pauseSMS(cart fakesalla.Cart, reply fakeproviders.Reply) (await, release func()) {
	return f.pauseSend(f.SMS, phoneOf(cart), reply)
}

// pauseSend is pauseAt for an account's answer to its next message to an address.
func (f fixture) pauseSend(account *fakeproviders.Account, to shop.Address, reply fakeproviders.Reply) (await, release func()) {
	reached, released := make(chan struct{}), make(chan struct{})
	account.Script(to, fakeproviders.Behaviour{Reply: reply, During: func() {
		close(reached)
		<-released
	}})
	release = sync.OnceFunc(func() { close(released) })
	f.t.Cleanup(release)
	return func() { f.awaitClosed("the message", reached) }, release
}

func (f fixture) awaitClosed(what string, signal <-chan struct{}) {
	f.t.Helper()
	f.w.Await(what, func() bool {
		select {
		case <-signal:
			return true
		default:
			return false
		}
	})
}

// awaitState is for when something is held, so that Awda cannot settle.
func (f fixture) awaitState(cart fakesalla.Cart, state string) {
	f.t.Helper()
	f.w.Await("the cart to be "+state, func() bool { return f.View(cart).State == state })
}

// awaitRefusal waits until the gate has put the cart's latest message back for a stop, or sent it.
func (f fixture) awaitRefusal(cart fakesalla.Cart) {
	f.t.Helper()
	f.w.Await("the gate to decide", func() bool {
		all := f.View(cart).Messages
		last := all[len(all)-1]
		return last.Reason == "stop_waiting" || last.Status != "pending"
	})
}
