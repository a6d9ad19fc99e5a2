package workflow_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

const madeUp = "nobody@example.com"

// sharing returns a new customer who has agreed to SMS, and has the made-up email address.
func (f fixture) sharing() fakesalla.Shopper {
	f.t.Helper()
	shopper := f.NewShopper("Sara")
	shopper.Email = madeUp
	f.Grant(shopper)
	return shopper
}

func (f fixture) abandonSharing(n int) (carts []fakesalla.Cart) {
	f.t.Helper()
	for range n {
		f.w.Clock.Skip(time.Second)
		carts = append(carts, f.abandonAs(f.sharing()))
	}
	return carts
}

func (f fixture) wantSMS(cart fakesalla.Cart, want int) {
	f.t.Helper()
	if got := len(f.SMS.Received(phoneOf(cart))); got != want {
		f.t.Errorf("cart %s got %d SMS, want %d; it went %v", cart.ID, got, want, f.View(cart).History)
	}
}

func TestThreeCustomersWithOneEmailAreOnePerson(t *testing.T) {
	f := setUp(t, oneStep(""))
	carts := f.abandonSharing(3)
	f.wantState(carts[0], "suppressed superseded")
	f.w.Deliver(f.OrderCreated(f.PutOrder(fakesalla.Order{Shopper: carts[0].Shopper})))
	f.wantState(carts[2], "converted ordered")
}

func TestARelativesOptOutShowsAtOnce(t *testing.T) {
	f := setUp(t, oneStep(""))
	carts := f.abandonSharing(2)
	f.wantState(carts[1], "scheduled")
	f.Revoke(fakesalla.Shopper{Phone: carts[0].Shopper.Phone})
	f.wantState(carts[1], "suppressed opted_out")
}

func TestAPlaceholderLinksNobodyUnderTheDefaultPolicy(t *testing.T) {
	for name, start := range map[string]time.Time{"at noon": worldtest.Monday, "at night": worldtest.Monday.Add(13 * time.Hour)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := storeIn(t, worldtest.NewAt(t, start), "")
			var carts []fakesalla.Cart
			for range 6 {
				shopper := f.sharing()
				f.w.Deliver(f.CustomerUpdated(shopper, true))
				carts = append(carts, f.abandonAs(shopper))
			}
			f.w.Deliver(f.OrderCreated(f.PutOrder(fakesalla.Order{Shopper: carts[0].Shopper})))
			f.w.Pass(13 * time.Hour)
			f.wantState(carts[0], "converted ordered")
			for _, cart := range carts[1:] {
				f.wantSMS(cart, 1)
			}
		})
	}
}

func TestAPlaceholderIsNotWrittenTo(t *testing.T) {
	f := setUp(t, oneStep(""))
	byEmail := f.sharing()
	byEmail.Phone = ""
	cart := f.abandonAs(byEmail)
	f.wantState(cart, "scheduled")
	for range 3 {
		f.w.Deliver(f.CustomerUpdated(f.sharing(), true))
	}
	f.wantState(cart, "suppressed no_address")
	f.wantSilence(cart)

	type ledger struct {
		Placeholder bool
		Allowed     []string
	}
	found := world.Decode[ledger](f.w, f.w.Must(http.MethodPost, f.Path("/consents/lookup"), `{"address": "`+madeUp+`"}`))
	assert.Equal(t, "the lookup", found, ledger{Placeholder: true, Allowed: []string{}})
}

func TestAnotherCustomersOrderNoLongerHoldsACartBack(t *testing.T) {
	f := setUp(t, oneStep(""))
	f.w.Deliver(f.OrderCreated(f.PutOrder(fakesalla.Order{Shopper: f.sharing()})))
	cart := f.abandonSharing(1)[0]
	f.wantState(cart, "suppressed recent_order")
	f.abandonSharing(2)
	f.w.Pass(2 * time.Hour)
	f.wantSMS(cart, 1)
}

func TestAGuestsOrdersAreNotSearchedByAPlaceholder(t *testing.T) {
	f := setUp(t, oneStep(""))
	guest := f.Consenting("Guest")
	guest.ID = ""
	var other fakesalla.Shopper
	for range 4 {
		other = f.NewShopper("Sara")
		other.Phone = guest.Phone
		f.w.Deliver(f.CustomerUpdated(other, true))
	}
	cart := f.abandonAs(guest)
	f.PutOrder(fakesalla.Order{Shopper: other, PlacedAt: f.w.Clock.Now().Add(time.Minute)})
	f.w.Pass(2 * time.Hour)
	f.wantMessages(cart, "1 email sent")
}

func TestAStopStaysWithWhoeverWasMessagedAtAPlaceholder(t *testing.T) {
	for name, stopsFirst := range map[string]bool{"before the unlinking": true, "after it": false} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, twoSteps(""))
			messaged := f.NewShopper("Messaged")
			messaged.Email = madeUp
			f.Grant(fakesalla.Shopper{Email: madeUp})
			first := f.abandonAs(messaged)
			f.w.Pass(2 * time.Hour)
			stop := func() {
				f.w.Fetch(http.MethodPost, f.w.UnsubscribeLink(f.Email.Received(shop.Address(madeUp))[0]), "", "")
				f.wantState(first, "suppressed opted_out")
			}
			if stopsFirst {
				stop()
			}
			others := []fakesalla.Shopper{f.sharing(), f.sharing(), f.sharing()}
			for _, other := range others {
				f.w.Deliver(f.CustomerUpdated(other, true))
			}
			f.Grant(fakesalla.Shopper{Phone: messaged.Phone})
			if f.w.Settle(); !stopsFirst {
				stop()
			}

			f.wantState(f.abandonAs(fakesalla.Shopper{ID: messaged.ID, Phone: f.Consenting("A new number").Phone}), "suppressed opted_out")
			f.wantState(f.abandonAs(fakesalla.Shopper{Phone: messaged.Phone}), "suppressed opted_out")
			f.wantState(f.abandonAs(others[0]), "scheduled")
		})
	}
}

func TestUnlinkingFreesTheOthersFromOneCustomersStop(t *testing.T) {
	f := setUp(t, twoSteps(""))
	stopping, other := f.sharing(), f.sharing()
	f.w.Deliver(f.CustomerUpdated(stopping, true))
	f.abandonAs(stopping)
	f.w.Pass(2 * time.Hour)
	f.Revoke(fakesalla.Shopper{Phone: stopping.Phone})
	f.w.Deliver(f.CustomerUpdated(other, true))
	linked := f.abandonAs(other)
	f.wantState(linked, "suppressed opted_out")

	f.abandonSharing(2)
	f.Revoke(fakesalla.Shopper{Email: madeUp}) // as a merchant's suppression list would
	f.wantState(linked, "suppressed opted_out")
	f.wantState(f.abandonAs(stopping), "suppressed opted_out")
	f.wantState(f.abandonAs(other), "scheduled")
}
