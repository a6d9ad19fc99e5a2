package workflow_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/shop"
)

// order returns an order placed now that the API does not list yet.
func (f fixture) order(shopper fakesalla.Shopper) fakesalla.Order {
	order := f.PutOrder(fakesalla.Order{})
	order.Shopper = shopper
	return order
}

func TestPurchaseDuringTheDelay(t *testing.T) {
	f := setUp(t, twoSteps(""))
	cart := f.abandon()
	f.w.Skip(30 * time.Minute)
	f.w.Deliver(f.CartPurchased(cart)) // the API goes on calling it active
	f.wantState(cart, "converted purchased")
	f.wantMessages(cart)
	f.wantSilence(cart)
}

func TestPurchaseEndsTheSequence(t *testing.T) {
	f := setUp(t, twoSteps(""))
	cart := f.abandon()
	f.w.Pass(2 * time.Hour)
	f.w.Deliver(f.CartPurchased(cart))
	f.touch(cart)
	f.w.Pass(2 * day)
	f.wantState(cart, "converted purchased")
	f.wantSteps(cart, 1)
	if f.View(cart).Messages[0].Stale {
		t.Error("a reminder from before the purchase is counted as stale")
	}
}

// Field case: a guest becomes a customer during checkout.
func TestGuestWhoBuysAsACustomer(t *testing.T) {
	f := setUp(t, twoSteps(""))
	customer := f.Consenting("Sara")
	cart := f.abandonAs(fakesalla.Shopper{Email: customer.Email})
	f.w.Skip(2 * time.Minute)
	order := f.order(customer)
	order.Cart = "77"
	f.w.Deliver(f.OrderCreated(order))
	f.wantState(cart, "converted ordered")
	if cited := f.View(cart).Order; cited != string(order.ID) {
		t.Errorf("the cart cites order %q, want %q", cited, order.ID)
	}
	f.wantSilence(cart)
}

func TestCustomerEventTiesAGuestToTheirOrders(t *testing.T) {
	f := setUp(t, twoSteps(""))
	customer := f.Consenting("Sara")
	cart := f.abandonAs(fakesalla.Shopper{Email: customer.Email})
	f.w.Skip(2 * time.Minute)
	f.w.Deliver(f.OrderCreated(f.order(fakesalla.Shopper{ID: customer.ID, Phone: customer.Phone})))
	f.wantState(cart, "scheduled")
	f.w.Deliver(f.CustomerUpdated(customer, true))
	f.wantState(cart, "converted ordered")
}

// Field case: the purchase event is late, early or lost.
func TestPurchaseEventIsEarlyOrLost(t *testing.T) {
	f := setUp(t, twoSteps(""))
	early := f.PutCart(fakesalla.Cart{Shopper: f.Consenting("Sara")})
	f.w.Deliver(f.CartPurchased(early))
	f.wantState(early, "converted purchased")
	f.w.Deliver(f.CartAbandoned(early))

	dropped, unlisted := f.abandon(), f.abandon()
	f.w.Skip(time.Minute)
	dropped.Status = shop.CartPurchased
	f.PutCart(dropped)
	f.PutOrder(fakesalla.Order{Shopper: unlisted.Shopper})

	f.wantSilence(early)
	f.wantState(early, "converted purchased")
	f.wantState(dropped, "converted purchased")
	f.wantState(unlisted, "converted ordered")
	f.wantSteps(dropped)
	f.wantSteps(unlisted)
}

// Field case: an order is placed but not yet paid.
func TestUnpaidOrderStops(t *testing.T) {
	f := setUp(t, twoSteps(""))
	cart := f.abandon()
	f.w.Skip(30 * time.Minute)
	order := f.order(cart.Shopper)
	order.PaymentMethod, order.Status, order.PendingPayment = "bank", "payment_pending", true
	placed := f.OrderCreated(order)
	f.w.Clock.Skip(time.Minute)
	order.Status, order.PendingPayment = "completed", false
	paid := f.OrderStatusUpdated(order)

	const orders = `SELECT count(*) FROM orders WHERE total = 249.5 AND currency = 'SAR' AND `
	f.w.Deliver(placed)
	f.wantState(cart, "converted ordered")
	if f.count(orders+`status = 'payment_pending' AND pending_payment`) != 1 {
		t.Error("the order is not recorded as unpaid")
	}
	f.w.Deliver(paid)
	f.w.Settle()
	f.w.Deliver(f.At(order.PlacedAt.Add(time.Second)).OrderStatusUpdated(fakesalla.Order{
		ID: order.ID, Shopper: order.Shopper, Total: order.Total, Currency: order.Currency, Status: "under_review", PlacedAt: order.PlacedAt,
	}))
	f.wantSilence(cart)
	if f.count(orders+`status = 'completed' AND NOT pending_payment`) != 1 {
		t.Error("a late event replaced the order's newer status")
	}
}

func TestOrderThatNamesACartBeforeItIsKnown(t *testing.T) {
	f := setUp(t, twoSteps(""))
	cart := f.PutCart(fakesalla.Cart{Shopper: f.Consenting("Sara")})
	order := f.order(f.NewShopper("Someone else"))
	order.Cart = cart.ID
	f.w.Deliver(f.OrderCreated(order))
	f.wantState(cart, "")
	f.w.Deliver(f.CartAbandoned(cart))
	f.wantState(cart, "converted ordered")
}

func TestRecentOrderSuppressesUntilItIsOld(t *testing.T) {
	f := setUp(t, oneStep(""))
	shopper := f.Consenting("Sara")
	f.w.Deliver(f.OrderCreated(f.order(shopper)))
	f.w.Skip(23 * time.Hour)
	cart := f.abandonAs(shopper)
	f.wantState(cart, "suppressed recent_order")
	cart = f.touch(cart)
	f.wantState(cart, "suppressed recent_order")
	f.w.Skip(2 * time.Hour)
	cart = f.touch(cart)
	f.wantState(cart, "scheduled")
}

func TestStatusChangeYieldsOnlyToActivityAfterIt(t *testing.T) {
	f := setUp(t, oneStep(""))
	cart := f.abandon()
	f.w.Skip(10 * time.Minute)
	changedAt := f.w.Clock.Now()
	f.w.Deliver(f.At(changedAt).CartStatusChanged(cart, "active"))
	f.wantState(cart, "suppressed status_changed")

	cart.UpdatedAt = changedAt // newer than Awda knew, but it is only the change's own trace
	f.w.Deliver(f.CartUpdated(f.PutCart(cart)))
	f.wantState(cart, "suppressed status_changed")
	f.wantSilence(cart)

	cart = f.touch(cart)
	f.w.Pass(2 * time.Hour)
	f.wantSteps(cart, 1)
}

func TestWhatTheGateReadsStopsTheCart(t *testing.T) {
	f := setUp(t, oneStep(`"min_cart_value": {"SAR": "50"}`))
	changed := map[string]fakesalla.Cart{}
	for want, change := range map[string]func(*fakesalla.Cart){
		"suppressed status_changed":  func(c *fakesalla.Cart) { c.Status = "archived" },
		"suppressed empty_cart":      func(c *fakesalla.Cart) { c.Products = []shop.ProductID{} },
		"suppressed below_min_value": func(c *fakesalla.Cart) { c.Total = "49.99" },
		"suppressed no_address":      func(c *fakesalla.Cart) { c.Shopper.Phone, c.Shopper.Email = "", "" },
		"suppressed no_consent":      func(c *fakesalla.Cart) { c.Shopper = f.NewShopper("Huda") },
	} {
		cart := f.abandon()
		change(&cart)
		changed[want] = f.PutCart(cart)
	}
	changed["expired not_found"] = f.abandon()
	f.RemoveCart(changed["expired not_found"].ID)
	f.w.Pass(2 * time.Hour)
	for want, cart := range changed {
		f.wantState(cart, want)
	}
	if sent := f.SMS.Count() + f.Email.Count(); sent != 0 {
		t.Errorf("%d reminders went out", sent)
	}
}

func TestNewestCartOfAPersonWins(t *testing.T) {
	f := setUp(t, oneStep(""))
	shopper := f.Consenting("Sara")
	older := f.PutCart(fakesalla.Cart{Shopper: fakesalla.Shopper{Phone: shopper.Phone}, Total: "10"})
	f.w.Skip(time.Minute)
	newer := f.abandonAs(shopper)
	f.w.Deliver(f.CartAbandoned(older)) // its event comes last
	f.wantState(older, "suppressed superseded")

	older = f.touch(older)
	f.wantState(older, "scheduled")
	f.wantState(newer, "suppressed superseded")
	f.w.Pass(2 * time.Hour)
	f.wantSteps(newer, 1)
	f.wantMessages(older, "1 sms sent")
}

func TestOfTwoCartsFromOneSecondOneWins(t *testing.T) {
	f := setUp(t, oneStep(""))
	first := f.abandon()
	f.Abandon(fakesalla.Cart{Shopper: first.Shopper, UpdatedAt: first.UpdatedAt})
	f.w.Pass(2 * time.Hour)
	f.wantSteps(first, 1)
}

func TestOptOutCoversThePerson(t *testing.T) {
	f := setUp(t, twoSteps(""))
	cart := f.abandon()
	f.Revoke(fakesalla.Shopper{Phone: cart.Shopper.Phone})
	f.wantState(cart, "suppressed opted_out") // and does not fall back to email
	f.Grant(cart.Shopper)
	f.touch(cart)

	withoutPhone := cart.Shopper
	withoutPhone.Phone = ""
	f.w.Skip(time.Minute)
	f.wantState(f.abandonAs(withoutPhone), "suppressed opted_out")
	f.wantState(cart, "suppressed opted_out")
	f.wantSilence(cart)
}

// Field case: a link scanner unsubscribes the shopper.
func TestOnlyAPostUnsubscribes(t *testing.T) {
	f := setUp(t, twoSteps(""))
	cart := f.abandon()
	f.w.Pass(2 * time.Hour)
	link := f.w.UnsubscribeLink(f.Received(cart.Shopper)[0])
	f.Patch(`{"paused": true}`)
	f.w.Pass(day) // the second step now waits in the outbox

	f.w.Fetch(http.MethodHead, link, "", "")
	f.w.Fetch(http.MethodGet, link, "", "")
	f.wantMessages(cart, "1 sms sent", "2 sms pending")
	const queuedSQL = `SELECT last_value FROM inbox_queue_id_seq`
	queued := f.count(queuedSQL)
	for range 2 {
		if status := f.w.Fetch(http.MethodPost, link, "", "").Status; status != http.StatusOK {
			t.Errorf("the POST got %d", status)
		}
	}
	f.wantState(cart, "suppressed opted_out")
	f.wantMessages(cart, "1 sms sent")
	if recorded := f.count(`SELECT count(*) FROM consents WHERE status = 'revoked'`); recorded != 1 {
		t.Errorf("%d opt-outs are recorded, want 1", recorded)
	}
	if events := f.count(queuedSQL) - queued; events != 1 {
		t.Errorf("%d events, want one for the opt-out: a link must not fill the inbox", events)
	}
	if kept := f.count(`SELECT count(*) FROM inbox_events WHERE kind = 'consent.changed'`); kept != 0 {
		t.Errorf("%d changes of consent are kept in the inbox as well as in the ledger", kept)
	}
}

func TestNotificationsSwitchedOffBlockUntilSwitchedOn(t *testing.T) {
	f := setUp(t, oneStep(""))
	cart := f.abandon()
	stale := f.CustomerUpdated(cart.Shopper, true)
	f.w.Skip(time.Minute)
	f.w.Deliver(f.CustomerUpdated(cart.Shopper, false), stale)
	f.wantState(cart, "suppressed no_consent")
	f.wantSilence(cart)
	f.w.Deliver(f.CustomerUpdated(cart.Shopper, true))
	f.wantSteps(cart, 1)

	unasked := f.NewShopper("Huda")
	f.w.Deliver(f.CustomerUpdated(unasked, true))
	f.wantState(f.abandonAs(unasked), "suppressed no_consent")
}

func TestUninstallStopsEveryCart(t *testing.T) {
	f := setUp(t, twoSteps(""))
	carts := f.abandonMany(230) // more than two pages
	f.w.Skip(time.Minute)
	f.w.Deliver(f.Uninstalled())
	f.w.Settle()
	if stopped := f.count(`SELECT count(*) FROM carts WHERE reason = 'uninstalled'`); stopped != len(carts) {
		t.Errorf("%d of %d carts are stopped", stopped, len(carts))
	}

	f.w.Skip(time.Minute)
	f.Install()
	f.Connect(f.SMS) // the uninstall took its credentials
	f.w.Skip(time.Minute)
	fresh := f.abandon()
	f.w.Pass(2 * time.Hour)
	f.wantSteps(fresh, 1)
	if sent := f.SMS.Count(); sent != 1 {
		t.Errorf("%d reminders went out after the reinstall, want only the new cart's", sent)
	}
}

func (f fixture) abandonMany(n int) []fakesalla.Cart {
	f.t.Helper()
	shoppers := make([]fakesalla.Shopper, n)
	for i := range shoppers {
		shoppers[i] = f.NewShopper("Sara")
	}
	f.Grant(shoppers...)
	carts := make([]fakesalla.Cart, n)
	for i, shopper := range shoppers {
		carts[i] = f.Abandon(fakesalla.Cart{Shopper: shopper})
	}
	f.w.Settle()
	return carts
}

func TestCustomerKnownBeforeTheGuestsCart(t *testing.T) {
	f := setUp(t, twoSteps(""))
	buyer, muted := f.Consenting("Sara"), f.Consenting("Huda")
	f.w.Deliver(f.CustomerUpdated(buyer, true), f.CustomerUpdated(muted, false))
	f.w.Settle()
	cart := f.abandonAs(fakesalla.Shopper{Email: buyer.Email})
	f.wantState(f.abandonAs(fakesalla.Shopper{Phone: muted.Phone}), "suppressed no_consent")
	f.w.Skip(time.Minute)
	f.w.Deliver(f.OrderCreated(f.order(fakesalla.Shopper{ID: buyer.ID})))
	f.wantState(cart, "converted ordered")
}

func TestOrderStopsACartThatOnlyAnotherCartTiesToIt(t *testing.T) {
	f := setUp(t, twoSteps(""))
	signedIn, guest := f.Consenting("Sara"), fakesalla.Shopper{Email: f.Consenting("Huda").Email}
	f.abandonAs(signedIn)
	named := f.abandonAs(guest)
	f.w.Skip(time.Minute)
	newer := []fakesalla.Cart{f.abandonAs(fakesalla.Shopper{Email: signedIn.Email}), f.abandonAs(guest)}
	f.w.Skip(time.Minute)
	byCart := f.order(f.NewShopper("Huda"))
	byCart.Cart = named.ID
	f.w.Deliver(f.OrderCreated(f.order(fakesalla.Shopper{ID: signedIn.ID})), f.OrderCreated(byCart))
	for _, cart := range newer {
		f.wantSilence(cart)
		f.wantState(cart, "converted ordered")
	}
}

func TestActivityDatedInTheFutureOutranksNothing(t *testing.T) {
	f := setUp(t, oneStep(""))
	shopper := f.Consenting("Sara")
	odd := f.Abandon(fakesalla.Cart{Shopper: shopper, CreatedAt: f.w.Clock.Now(), UpdatedAt: f.w.Clock.Now().Add(365 * day)})
	f.w.Skip(10 * time.Minute)
	f.w.Deliver(f.CartStatusChanged(odd, "active"))
	f.wantState(odd, "suppressed status_changed")
	f.wantState(f.abandonAs(shopper), "scheduled")
}

func TestManyCartsOfOnePersonGiveOneReminder(t *testing.T) {
	f := setUp(t, oneStep(""))
	shared := fakesalla.Shopper{Email: f.Consenting("Sara").Email}
	for range 300 {
		f.Abandon(fakesalla.Cart{Shopper: fakesalla.Shopper{Phone: f.NewShopper("Sara").Phone, Email: shared.Email}})
	}
	f.w.Pass(2 * time.Hour)
	f.wantSteps(fakesalla.Cart{Shopper: shared}, 1)
}
