package workflow_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// setUpAt is setUp at an hour of an ordinary Thursday in Riyadh, for a document of which only the steps are given.
func setUpAt(t *testing.T, hour int, steps ...string) fixture {
	t.Helper()
	t.Parallel()
	start := time.Date(2027, time.January, 7, hour, 0, 0, 0, shop.ZoneName("Asia/Riyadh").Location())
	return storeIn(t, worldtest.NewAt(t, start), `{"steps": [`+strings.Join(steps, ",")+`]}`)
}

func (f fixture) passedSteps(cart fakesalla.Cart) []string {
	f.t.Helper()
	return sliceutil.Map(f.View(cart).Passed, func(p cartview.PassedStep) string {
		return strings.TrimSpace(fmt.Sprintln(p.Step, p.Reason, p.HeldBy))
	})
}

// refill has the shopper put another product in her cart.
func (f fixture) refill(cart fakesalla.Cart, product shop.ProductID) fakesalla.Cart {
	f.t.Helper()
	cart.Products = []shop.ProductID{fakesalla.DefaultProduct, product}
	return f.touch(cart)
}

func TestACartLeftAtNightGetsEveryStepWhenItsJourneySaid(t *testing.T) {
	f := setUpAt(t, 21, smsStep(1, "45m", ""), smsStep(2, "4h", ""), smsStep(3, "24h", ""), smsStep(4, "48h", ""))
	abroad := f.NewShopper("Mona")
	abroad.Phone = "+201001234567"
	f.Grant(abroad)
	carts := map[string]fakesalla.Cart{"Asia/Riyadh": f.abandon(), "Africa/Cairo": f.abandonAs(abroad)}
	f.w.Pass(4 * day)
	for zone, cart := range carts {
		f.wantSteps(cart, 1, 2, 3, 4)
		body := fmt.Sprintf(`{"left_at": %q, "timezone": %q}`, cart.UpdatedAt.Format(time.RFC3339), zone)
		journey := world.Decode[policy.Journey](f.w, f.w.Must(http.MethodPost, f.Path("/policies/journeys"), body))
		assert.Equal(t, "the first message in "+zone, journey.Messages[0].At.In(shop.ZoneName(zone).Location()).Format("Mon 15:04"), "Fri 09:00")
		for i, m := range f.View(cart).Messages {
			sent := m.History[slices.IndexFunc(m.History, func(c world.ChangeView) bool { return c.To == "sending" })].At
			// The world's clock runs on while the test does, so a message may be a little late.
			if planned := journey.Messages[i].At; sent.Before(planned) || sent.After(planned.Add(10*time.Minute)) {
				t.Errorf("in %s step %d went at %s, and its journey said %s", zone, m.Step, sent, planned)
			}
		}
		assert.Equal(t, "passed steps", f.passedSteps(cart), []string{})
	}
}

func TestACartNamesEachStepThatItDoesNotGet(t *testing.T) {
	f := setUpAt(t, 10, smsStep(1, "1h", ""))
	steps := []string{smsStep(1, "1h", ""), smsStep(2, "24h", ""), smsStep(3, "72h", "")}
	f.Publish(`{"frequency_cap": {"messages": 1}, "steps": [` + strings.Join(steps, ",") + `]}`)
	cart := f.abandon()
	f.Patch(`{"paused": true}`)
	f.w.Pass(26 * time.Hour)
	f.Patch(`{"paused": false}`)
	f.w.Pass(7 * day)
	f.wantSteps(cart, 2)
	assert.Equal(t, "the first message's reason", f.View(cart).Messages[0].Reason, "overtaken")
	assert.Equal(t, "passed steps", f.passedSteps(cart), []string{"1 overtaken pause", "3 too_old frequency_cap"})
}

// Five days after its sequence has finished, the same cart holds other goods.
func TestARefilledCartIsRemindedAsANewOneWouldBe(t *testing.T) {
	f := setUpAt(t, 10, smsStep(1, "1h", ""), smsStep(2, "24h", ""))
	resting, expired, visited, swept, undone := f.abandon(), f.abandon(), f.abandon(), f.abandon(), f.abandon()
	f.w.Pass(6 * day)
	f.wantState(resting, "dispatched")
	resting = f.refill(resting, "71")
	f.touch(visited)
	swept.Products, swept.UpdatedAt = []shop.ProductID{"71"}, f.w.Clock.Now()
	f.PutCart(swept)
	f.Sweep()
	f.refill(undone, "71")
	f.touch(undone) // she takes it out again
	f.w.Pass(2 * day)
	f.wantState(expired, "expired too_old")
	f.refill(expired, "71")
	f.w.Pass(8 * day)
	for _, cart := range []fakesalla.Cart{resting, expired, swept} {
		f.wantSteps(cart, 1, 2, 1, 2)
	}
	f.wantSteps(visited, 1, 2)
	f.wantSteps(undone, 1, 2)

	f.touch(resting) // which its reminders have now been about
	f.w.Pass(2 * day)
	f.wantSteps(resting, 1, 2, 1, 2)
	f.refill(resting, "72")
	f.w.Pass(2 * day)
	f.refill(resting, "73")
	f.w.Pass(8 * day)
	f.wantSteps(resting, 1, 2, 1, 2, 1, 2) // three sequences in 30 days
	assert.Equal(t, "the fourth", f.passedSteps(resting), []string{"1 too_old sequence_cap", "2 too_old sequence_cap"})
}

func TestAFailedPaymentBlocksNothing(t *testing.T) {
	f := setUpAt(t, 10, smsStep(1, "1h", firstTimeOnly))
	unpaid, paid := fakesalla.Order{Status: "payment_pending", PendingPayment: true}, fakesalla.Order{}
	place := func(order fakesalla.Order) fakesalla.Order {
		order.Shopper = f.Consenting("Sara")
		order = f.PutOrder(order)
		f.w.Deliver(f.OrderCreated(order))
		f.w.Pass(time.Minute)
		return order
	}
	cancelQuietly := func(order fakesalla.Order) fakesalla.Order {
		order.Status, order.PendingPayment = "canceled", false
		return f.PutOrder(order)
	}
	cancel := func(order fakesalla.Order) fakesalla.Shopper {
		f.w.Deliver(f.OrderStatusUpdated(cancelQuietly(order)))
		f.w.Pass(time.Minute)
		return order.Shopper
	}
	failed, onDelivery := f.abandonAs(cancel(place(unpaid))), f.abandonAs(cancel(place(fakesalla.Order{PaymentMethod: "cod"})))
	refundedShopper := cancel(place(paid))
	refunded := f.abandonAs(refundedShopper)
	slow, lost := place(unpaid), place(unpaid)
	held, heldUntilSwept := f.abandonAs(slow.Shopper), f.abandonAs(lost.Shopper)
	f.wantState(held, "suppressed recent_order")
	cancel(slow)
	cancelQuietly(lost)
	f.Sweep()
	f.w.Pass(2 * day)
	for _, cart := range []fakesalla.Cart{failed, onDelivery, held, heldUntilSwept} {
		f.wantSteps(cart, 1)
	}
	f.wantState(refunded, "suppressed recent_order")
	later := f.abandonAs(refundedShopper)
	f.w.Pass(2 * time.Hour)
	f.wantState(later, "suppressed excluded") // she has paid once, so she is no first-timer
}
