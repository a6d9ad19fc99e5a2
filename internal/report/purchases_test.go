package report_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func TestARecoveryCountsOnceForOneStepAndAnEarlyOrderIsUnaided(t *testing.T) {
	w, s := liveStore(t, "", "1h", "2h")
	carts := abandon(s, 2)
	w.Skip(10 * time.Minute)
	buy(s, carts[1], "120")
	w.Pass(3 * time.Hour)
	event := s.OrderCreated(s.PutOrder(fakesalla.Order{Shopper: carts[0].Shopper, Cart: carts[0].ID, Total: "300"}))
	w.Deliver(event, event, event)

	got := summary(s)
	assert.Equal(t, "attributed", tally(got.Revenue.Attributed.Placed), "1: 300.00 SAR")
	assert.Equal(t, "unaided", tally(got.Revenue.Unaided.Placed), "1: 120.00 SAR")
	assert.Equal(t, "by step", []string{tally(got.ByStep[0].Orders), tally(got.ByStep[1].Orders)}, []string{"0: ", "1: 300.00 SAR"})
	assert.Equal(t, "funnel", []int{got.Funnel.Abandoned, got.Funnel.Sent, got.Funnel.Bought, got.Funnel.BoughtUnaided}, []int{2, 1, 1, 1})
	assert.Equal(t, "not reminded", reasons(got.NotReminded), map[string]int{"bought_first": 1})
	assert.Equal(t, "stopped", []int{got.Harm.RepeatedEvents, got.Harm.CancelledByPurchase}, []int{2, 1})
}

func TestPurchasesAreTheSameWhateverTheOrderOfEvents(t *testing.T) {
	const shoppers = 24
	w, s := liveStore(t, "", "1h")
	carts := abandon(s, shoppers)
	w.Pass(5 * time.Hour)
	random, now := rand.New(rand.NewPCG(1, 2)), w.Clock.Now()
	var events [shoppers][]fakesalla.Webhook
	for i, cart := range carts {
		bought := now.Add(-3 * time.Hour)
		first := fakesalla.Order{Shopper: cart.Shopper, Total: "100", PlacedAt: bought}
		if i%2 == 0 {
			first.Cart = cart.ID
		}
		first = s.PutOrder(first)
		delivered, touched := first, cart
		delivered.Status, touched.UpdatedAt = "delivered", bought.Add(time.Second)
		second := s.PutOrder(fakesalla.Order{Shopper: cart.Shopper, Total: "7", PlacedAt: bought.Add(time.Hour)})
		events[i] = []fakesalla.Webhook{
			s.At(bought).OrderCreated(first), s.At(now).OrderStatusUpdated(delivered), s.At(second.PlacedAt).OrderCreated(second),
			s.At(bought).CartPurchased(cart), s.At(touched.UpdatedAt).CartUpdated(touched),
		}
		random.Shuffle(len(events[i]), func(a, b int) { events[i][a], events[i][b] = events[i][b], events[i][a] })
	}
	for n := range events[0] {
		for i := range carts {
			w.Deliver(events[i][n])
		}
		w.Settle()
	}
	got := summary(s)
	assert.Equal(t, "attributed", tally(got.Revenue.Attributed.Placed), "24: 2400.00 SAR")
	assert.Equal(t, "unaided", tally(got.Revenue.Unaided.Placed), "24: 168.00 SAR")
}

func TestAPurchaseEventStandsInUntilItsOrderComes(t *testing.T) {
	w, s := liveStore(t, "", "1h")
	cart := abandon(s, 1)[0]
	w.Pass(2 * time.Hour)
	w.Deliver(s.CartPurchased(cart), s.CartPurchased(s.PutCart(fakesalla.Cart{Status: shop.CartPurchased})))
	got := summary(s)
	assert.Equal(t, "before the order", tally(got.Revenue.Attributed.PaymentNotShown), "1: 249.50 SAR")
	assert.Equal(t, "a cart that was never abandoned", []int{got.Funnel.Abandoned, got.Revenue.Unaided.Placed.Count}, []int{1, 0})

	place(s, fakesalla.Order{Shopper: cart.Shopper, Total: "270"})
	got = summary(s)
	assert.Equal(t, "after it", tally(got.Revenue.Attributed.Placed), "1: 270.00 SAR")
	assert.Equal(t, "unaided", got.Revenue.Unaided.Placed.Count, 0)
}

func TestAnOrderGoesToOneOfAPersonsCarts(t *testing.T) {
	w, s := liveStore(t, "", "1h")
	first := abandon(s, 1)[0]
	w.Pass(2 * time.Hour)
	s.Abandon(fakesalla.Cart{Shopper: first.Shopper})
	w.Pass(2 * time.Hour)
	place(s, fakesalla.Order{Shopper: first.Shopper})
	got := summary(s)
	assert.Equal(t, "funnel", []int{got.Funnel.Sent, got.Funnel.Bought, got.Revenue.Attributed.Placed.Count}, []int{2, 1, 1})
}

func TestStandingsAndCurrenciesStayApart(t *testing.T) {
	w, s := liveStore(t, "", "1h")
	orders := []fakesalla.Order{
		{Total: "1"},
		{Total: "2.125", Currency: "KWD"},
		{Total: "4", PaymentMethod: "cod"},
		{Total: "8", Status: "awaiting_tailor"},
		{Total: "16", Status: "payment_pending", PendingPayment: true},
		{Total: "32", Status: "canceled"},
		{Total: "64", Status: "restored"},
		{Total: "128", Status: "delivered", PaymentMethod: "cod"},
	}
	carts := abandon(s, len(orders))
	w.Pass(2 * time.Hour)
	for i, order := range orders {
		order.Shopper = carts[i].Shopper
		place(s, order)
	}
	got := summary(s).Revenue.Attributed
	assert.Equal(t, "orders", []string{
		tally(got.Placed), tally(got.Paid), tally(got.PaymentNotShown),
		tally(got.AwaitingPayment), tally(got.Cancelled), tally(got.Refunded), sums(got.Net),
	}, []string{
		"8: 2.125 KWD, 253.00 SAR", "3: 2.125 KWD, 129.00 SAR", "2: 12.00 SAR",
		"1: 16.00 SAR", "1: 32.00 SAR", "1: 64.00 SAR", "2.125 KWD, 141.00 SAR",
	})
}

func TestOnlyAwdasCouponsCountAsDiscounts(t *testing.T) {
	w := worldtest.New(t)
	const messages = `"messages": [{"channel": "sms", "text": {"en": "{{cart_link}} {{unsubscribe_link}}"},
		"with_coupon": {"text": {"en": "<{{coupon_code}}> {{cart_link}} {{unsubscribe_link}}"}}}]`
	s := w.LiveStore("متجر", worldtest.Policy(`"steps": [{"after": "1h", "coupon": {"kind": "fixed", "amount": "25"}, `+messages+`}]`))
	carts := abandon(s, 2)
	w.Pass(2 * time.Hour)
	code := regexp.MustCompile(`[A-Z2-7]{10}`).FindString(s.Received(carts[0].Shopper)[0].Text)
	place(s, fakesalla.Order{Shopper: carts[0].Shopper, Total: "200", CouponCode: strings.ToLower(code), Discount: "25.00"})
	place(s, fakesalla.Order{Shopper: carts[1].Shopper, Total: "100", CouponCode: "RAMADAN", Discount: "40.00"})

	// The merchant's own code stays theirs when a step offers it.
	s.PutCoupon(fakesalla.Coupon{Code: "RAMADAN", Type: "fixed", Amount: "40"})
	s.Publish(worldtest.Policy(`"steps": [{"after": "1h", "coupon": {"kind": "own_code", "code": "RAMADAN"}, ` + messages + `}]`))
	offered := abandon(s, 1)[0]
	w.Pass(2 * time.Hour)
	assert.Equal(t, "offered", strings.HasPrefix(s.Received(offered.Shopper)[0].Text, "<RAMADAN>"), true)
	place(s, fakesalla.Order{Shopper: offered.Shopper, Total: "50", CouponCode: "ramadan", Discount: "40.00"})

	got := summary(s).Revenue
	assert.Equal(t, "discounts and net", []string{tally(got.Discounts), sums(got.Net)}, []string{"1: 25.00 SAR", "350.00 SAR"})
	assert.Equal(t, "by coupon", coupons(summary(s)),
		[]string{"awda 25, 2 issued, 1: 200.00 SAR, less 25.00 SAR", "other RAMADAN, 0 issued, 2: 150.00 SAR, less 80.00 SAR"})
}
