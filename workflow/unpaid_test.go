package workflow_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// readyToPay is the default policy with the two ready reminders to pay.
func readyToPay() string {
	text, _ := json.Marshal(policy.ReadyUnpaidSteps())
	return `{"unpaid_steps": ` + string(text) + `}`
}

// leaveUnpaid has a new, consenting shopper leave an order unpaid now.
func (f fixture) leaveUnpaid(order fakesalla.Order) fakesalla.Order {
	f.t.Helper()
	if order.Shopper.ID == "" {
		order.Shopper = f.Consenting("Sara")
	}
	return f.LeaveUnpaid(order)
}

func (f fixture) wantOrder(order fakesalla.Order, state string, messages int) {
	f.t.Helper()
	f.wantState(world.AsCart(order), state)
	assert.Equal(f.t, "the messages for an order that is "+state, len(f.Received(order.Shopper)), messages)
}

func (f fixture) follow(message fakeproviders.Attempt) string {
	return f.w.Fetch(http.MethodGet, f.w.CartLink(message), "", "").Header.Get("Location")
}

func TestTheDefaultPolicyRemindsOnlyThoseWhoHaveNotPaid(t *testing.T) {
	f := setUp(t, readyToPay())
	var (
		waiting, paysLater = f.leaveUnpaid(fakesalla.Order{}), f.leaveUnpaid(fakesalla.Order{})
		inSilence, receipt = f.leaveUnpaid(fakesalla.Order{}), f.leaveUnpaid(fakesalla.Order{PaymentMethod: "bank"})
		cancelled, again   = f.leaveUnpaid(fakesalla.Order{}), f.leaveUnpaid(fakesalla.Order{})
		free, quote        = f.leaveUnpaid(fakesalla.Order{Total: "0"}), f.leaveUnpaid(fakesalla.Order{Quote: true})
		hurried            = f.leaveUnpaid(fakesalla.Order{TimeToPay: 21 * time.Hour})
	)
	f.w.Pass(20 * time.Minute) // each has been read once, and the store now changes without a word
	inSilence.ListLags, receipt.Receipt = true, true
	f.PutOrder(inSilence.Paid())
	f.PutOrder(receipt)
	f.PutOrder(cancelled.Cancelled())
	f.PutOrder(fakesalla.Order{Shopper: again.Shopper})
	f.w.Pass(15 * time.Minute)
	f.wantOrder(inSilence, "converted paid", 0)
	f.wantOrder(receipt, "suppressed may_be_paid", 0)
	f.wantOrder(cancelled, "suppressed cancelled_unpaid", 0)
	f.wantOrder(again, "suppressed ordered_again", 0)
	f.wantOrder(free, "suppressed nothing_to_pay", 0)
	f.wantOrder(quote, "suppressed draft_order", 0)
	f.wantOrder(paysLater, "dispatched", 1)

	first := f.lastTo(world.AsCart(paysLater))
	assert.Equal(t, "the text names the order: "+first.Text, strings.Contains(first.Text, paysLater.Number()), true)
	assert.Equal(t, "the link before payment", f.follow(first), paysLater.PaymentURL())
	f.ChangeOrder(paysLater.Paid())
	f.wantOrder(paysLater, "converted paid", 1)
	assert.Equal(t, "the link after payment", f.follow(first), paysLater.PageURL())

	quote.Quote = false // the merchant has made an order of it
	f.ChangeOrder(quote)
	f.w.Pass(2 * day)
	f.wantOrder(quote, "expired payment_deadline", 2)
	f.wantOrder(waiting, "expired payment_deadline", 2)
	assert.Equal(t, "the link after the deadline", f.follow(f.lastTo(world.AsCart(waiting))), waiting.PageURL())
	second := f.lastTo(world.AsCart(waiting))
	history := f.View(world.AsCart(waiting)).Messages[1].History
	assert.Equal(t, "the second waits for the morning", history[len(history)-1].At.In(time.FixedZone("", 3*60*60)).Hour(), 9)
	assert.Equal(t, "it names the deadline: "+second.Text, strings.Contains(second.Text, "حتى 6 يناير، "), true)

	f.wantOrder(hurried, "expired payment_deadline", 1)
	passed := f.View(world.AsCart(hurried)).Passed
	assert.Equal(t, "why its second step is dropped", string(passed[0].Reason)+" "+string(passed[0].HeldBy), "payment_deadline quiet_hours")

	type list struct{ Carts []struct{ ID string } }
	assert.Equal(t, "carts", len(worldtest.Get[list](f.Store, "/carts").Carts), 0)
	asCart := f.w.Call(http.MethodGet, f.Path("/carts/"+string(waiting.ID.CartID())), "")
	assert.Equal(t, "an order as a cart", asCart.Status, http.StatusNotFound)
}

func TestTheTwoKindsOfReminderDoNotHoldEachOtherBack(t *testing.T) {
	f := setUp(t, readyToPay())
	cart := f.abandon()
	f.w.Pass(70 * time.Minute)
	order := f.leaveUnpaid(fakesalla.Order{Shopper: cart.Shopper, Cart: cart.ID})
	f.w.Pass(35 * time.Minute)
	f.wantState(cart, "converted ordered")
	f.wantOrder(order, "dispatched", 2) // within the gap of 16 hours

	// A second try at paying stops the first order's reminders, and the gap holds its own.
	retry := f.leaveUnpaid(fakesalla.Order{Shopper: cart.Shopper})
	f.w.Pass(time.Hour)
	f.wantOrder(order, "suppressed ordered_again", 2)
	assert.Equal(t, "the second waits for", f.View(world.AsCart(retry)).WaitingFor, shop.WaitCause(policy.MinGap))
}

func TestAnyEventAboutAnOrderHoldsItsPermit(t *testing.T) {
	f := setUp(t, oneStep(worldtest.UnpaidSteps("1h", "3h")))
	order := f.leaveUnpaid(fakesalla.Order{})
	cart := world.AsCart(order)
	f.w.Settle()

	// This one waits in the inbox, and names nobody.
	release := f.holdInbox()
	f.w.Deliver(f.Event("order.updated", json.RawMessage(`{"id": `+string(order.ID)+`, "status": {"slug": "payment_pending"}}`)))
	f.w.Clock.Skip(time.Hour)
	f.awaitRefusal(cart)
	assert.Equal(t, "messages while the event waits", len(f.Received(order.Shopper)), 0)
	release()
	f.w.Pass(5 * time.Minute)
	f.wantSteps(cart, 1)

	// This one is applied after the gate's read of the order, and says nothing new. Only another read shows the receipt.
	await, release := f.pauseAt(fakesalla.OrderList)
	f.w.Clock.Skip(2 * time.Hour)
	await()
	event := f.OrderStatusUpdated(order)
	order.Receipt = true
	f.PutOrder(order) // first, since the event sets off the next read at once
	f.w.Deliver(event)
	f.w.Await("the event to be applied", func() bool { return f.count(`SELECT count(*) FROM inbox_queue`) == 0 })
	release()
	f.wantOrder(order, "suppressed may_be_paid", 1)
}

func TestSwitchingRemindersToPayOnReachesBackOnlyAsFarAsBackfill(t *testing.T) {
	f := setUp(t, "{}")
	old := f.leaveUnpaid(fakesalla.Order{})
	f.w.Pass(3 * time.Hour)
	recent := f.leaveUnpaid(fakesalla.Order{})
	f.w.Pass(time.Hour)
	f.wantOrder(recent, "", 0)
	details := func() (reads int) {
		for _, call := range f.Calls() {
			if call.Kind == fakesalla.OrderDetails {
				reads++
			}
		}
		return reads
	}
	assert.Equal(t, "reads of orders by default", details(), 0)

	f.Publish(readyToPay())
	f.Sweep()
	f.w.Pass(time.Hour)
	f.wantOrder(recent, "suppressed before_go_live", 0)
	f.Publish(strings.Replace(readyToPay(), "{", `{"backfill": "2h", `, 1))
	lost := f.PutOrder(fakesalla.Order{Shopper: f.Consenting("Sara")}.Unpaid())
	f.Sweep()
	f.w.Pass(time.Hour)
	assert.Equal(t, "messages for the older order", len(f.Received(old.Shopper)), 0)
	f.wantOrder(recent, "dispatched", 1)
	f.wantOrder(lost, "dispatched", 1)

	// No list of carts has an order, which is no contradiction. A sweep also learns of a payment whose event was lost.
	f.Publish(oneStep(worldtest.UnpaidSteps("30m")))
	for range 4 {
		f.Sweep()
	}
	f.PutOrder(lost.Paid())
	f.w.Pass(25 * time.Hour)
	f.Sweep()
	f.wantOrder(recent, "dispatched", 1)
	f.wantOrder(lost, "converted paid", 1)
}

func TestAnOrderThatOnlyTheGateHasSeenIsFoundByASweep(t *testing.T) {
	f := setUp(t, oneStep(worldtest.UnpaidSteps("1h")))
	cart := f.abandon()
	f.w.Pass(30 * time.Minute)
	order := f.PutOrder(fakesalla.Order{Shopper: cart.Shopper}.Unpaid())
	f.w.Pass(time.Hour)
	f.wantState(cart, "converted ordered")
	f.Sweep()
	f.w.Pass(time.Hour)
	f.wantOrder(order, "dispatched", 1)
}
