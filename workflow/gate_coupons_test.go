package workflow_test

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

const tenPercent = `{"kind": "percentage", "percent": 10, "max_amount": "50.00"}`

// couponSteps offers a coupon after each delay, by SMS and else by email.
func couponSteps(coupon string, delays ...string) string {
	steps := make([]string, len(delays))
	for i, after := range delays {
		plain := fmt.Sprintf(`"text": {"en": "[step %d] {{cart_link}} {{unsubscribe_link}}"}`, i+1)
		offer := strings.Replace(plain, "] ", "] Discount {{coupon_code}} until {{coupon_expiry}}. ", 1)
		steps[i] = fmt.Sprintf(`{"after": %q, "coupon": %s, "messages": [
			{"channel": "sms", %s, "with_coupon": {%s}},
			{"channel": "email", "subject": {"en": "Cart"}, %[3]s, "with_coupon": {"subject": {"en": "Gift"}, %[4]s}}]}`,
			after, coupon, plain, offer)
	}
	return `"steps": [` + strings.Join(steps, ",") + `]`
}

func oneCouponStep() string { return worldtest.Policy(couponSteps(tenPercent, "1h")) }

var offerPattern = regexp.MustCompile(`Discount (\S*)`)

// wantOffers checks the code in each message to the cart's shopper; "" is for one
// that mentions no discount.
func (f fixture) wantOffers(cart fakesalla.Cart, want ...string) {
	f.t.Helper()
	f.w.Settle()
	var got []string
	for _, message := range f.Received(cart.Shopper) {
		code := ""
		if match := offerPattern.FindStringSubmatch(message.Text); match != nil {
			code = cmp.Or(match[1], "a discount without a code")
		}
		got = append(got, code)
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("the shopper was offered %q, want %q", got, want)
	}
}

// coupons returns the store's coupons, which must be so many.
func (f fixture) coupons(want int) []fakesalla.Coupon {
	f.t.Helper()
	f.w.Settle()
	coupons := f.Coupons()
	if len(coupons) != want {
		f.t.Fatalf("the store has %d coupons, want %d", len(coupons), want)
	}
	return coupons
}

func (f fixture) wantCouponRequests(want int) {
	f.t.Helper()
	if got := len(slices.DeleteFunc(f.Calls(), func(c fakesalla.Call) bool { return c.Kind != fakesalla.MakeCoupon })); got != want {
		f.t.Fatalf("the store was asked for a coupon %d times, want %d", got, want)
	}
}

// failCalls answers every call of some kinds with a fault.
func (f fixture) failCalls(fault fakesalla.Fault, kinds ...fakesalla.CallKind) {
	f.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
		if slices.Contains(kinds, call.Kind) {
			return &fault
		}
		return nil
	})
}

func TestCouponIsSingleUseExpiringAndMadeBeforeTheRead(t *testing.T) {
	t.Parallel()
	for terms, want := range map[string]string{
		tenPercent: "percentage 10 50.00 false 2027-01-07 23:59:59",
		`{"kind": "fixed", "amount": "25.50", "valid_for": "24h"}`: "fixed 25.50  false 2027-01-05 23:59:59",
		`{"kind": "free_shipping"}`:                                "fixed 0  true 2027-01-07 23:59:59",
	} {
		t.Run(terms, func(t *testing.T) {
			f := setUp(t, worldtest.Policy(couponSteps(terms, "1h")))
			cart := f.abandon()
			f.coupons(0)
			f.w.Skip(time.Hour)
			c := f.coupons(1)[0]
			if got := fmt.Sprintf("%s %s %s %t %s", c.Type, c.Amount, c.MaximumAmount, *c.FreeShipping, c.ExpiryDate); got != want {
				t.Errorf("the coupon is %q, want %q", got, want)
			}
			if c.UsageLimit != 1 || c.UsageLimitPerUser != 1 || len(c.Code) < 10 {
				t.Errorf("%+v can be shared or guessed", c)
			}
			f.wantOffers(cart, c.Code)
			calls := f.Calls()
			made := slices.IndexFunc(calls, func(c fakesalla.Call) bool { return c.Kind == fakesalla.MakeCoupon })
			if !slices.ContainsFunc(calls[made:], func(c fakesalla.Call) bool { return c.Kind == fakesalla.CartDetails }) {
				t.Error("the cart was not read after the coupon was made")
			}
		})
	}
}

func TestRetryFallbackAndLaterStepRepeatTheCartsCoupon(t *testing.T) {
	f := setUp(t, worldtest.Policy(couponSteps(tenPercent, "1h", "24h", "96h")))
	cart := f.abandon()
	f.scriptSMS(cart, busy, badNumber)
	f.w.Pass(4*day + time.Hour)
	code := f.coupons(1)[0].Code
	f.wantOffers(cart, code, code, "") // it has expired by the third
	f.wantCouponRequests(1)
}

func TestCouponWithoutAnAnswerIsLookedForAndNeverAskedForAgain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault   fakesalla.Fault
		calls   []fakesalla.CallKind
		made    int
		offered bool
	}{
		"timeout after it was made": {fakesalla.Fault{Hang: true, Applied: true}, []fakesalla.CallKind{fakesalla.MakeCoupon}, 1, true},
		"error after it was made":   {fakesalla.Fault{Applied: true}, []fakesalla.CallKind{fakesalla.MakeCoupon}, 1, true},
		"error before it was made":  {fakesalla.Fault{}, []fakesalla.CallKind{fakesalla.MakeCoupon}, 0, false},
		"the search fails too": {
			fakesalla.Fault{Applied: true}, []fakesalla.CallKind{fakesalla.MakeCoupon, fakesalla.CouponList}, 1, false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, worldtest.Policy(couponSteps(tenPercent, "1h", "24h")), func(c *app.Config) { c.CallTimeout = 2 * time.Second })
			cart := f.abandon()
			f.failCalls(c.fault, c.calls...)
			f.w.Pass(day + time.Hour)
			f.wantCouponRequests(1)
			code := ""
			if coupons := f.coupons(c.made); c.offered {
				code = coupons[0].Code
			}
			f.wantOffers(cart, code, code)
		})
	}
}

// The first claim's process never hears the store's answer until another has taken over.
func TestSenderLostWhileMakingACouponMakesNoSecond(t *testing.T) {
	f := setUp(t, worldtest.Policy(couponSteps(tenPercent, "1h", "24h")))
	cart := f.abandon()
	await, answer := f.pauseAt(fakesalla.MakeCoupon)
	f.w.Clock.Skip(time.Hour)
	await()
	if committed := f.count(`SELECT count(*) FROM coupons`); committed != 1 {
		t.Fatal("the store was asked before the code was committed")
	}
	f.count(`WITH expired AS (UPDATE outbox SET lease_until = now() RETURNING 1) SELECT count(*) FROM expired`)
	f.awaitState(cart, "dispatched")
	answer()
	f.w.Restart()
	f.w.Pass(day)
	f.wantCouponRequests(1)
	f.wantOffers(cart, "", f.coupons(1)[0].Code)
}

func TestRefusedCouponLeavesPlainTextAndAnAlert(t *testing.T) {
	t.Parallel()
	for name, refuse := range map[string]func(fixture){
		"invalid": func(f fixture) {
			f.failCalls(fakesalla.Fault{Status: http.StatusUnprocessableEntity}, fakesalla.MakeCoupon)
		},
		"no scope": func(f fixture) {
			f.SetScopes("carts.read", "orders.read", "products.read", "customers.read", "offline_access")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, worldtest.Policy(couponSteps(tenPercent, "1h", "24h")))
			cart := f.abandon()
			refuse(f)
			f.w.Skip(time.Hour)
			f.wantOffers(cart, "")
			f.wantAlerts("coupons_failing")

			f.OnCall(nil)
			f.SetScopes(fakesalla.AllScopes()...)
			f.w.Pass(day)
			f.wantOffers(cart, "", f.coupons(1)[0].Code)
			f.wantAlerts()
		})
	}
}

func TestCouponThatMustWaitForQuotaHoldsItsMessage(t *testing.T) {
	f := setUp(t, oneCouponStep())
	cart := f.abandon()
	f.failCalls(fakesalla.Fault{Status: http.StatusTooManyRequests, RetryAfter: time.Minute}, fakesalla.MakeCoupon)
	f.w.Skip(time.Hour)
	f.wantOffers(cart)
	f.OnCall(nil)
	f.w.Pass(10 * time.Minute)
	f.wantOffers(cart, f.coupons(1)[0].Code)
}

func TestPurchaseWhileTheCouponIsMadeStopsTheMessage(t *testing.T) {
	f := setUp(t, oneCouponStep())
	cart := f.abandon()
	await, answer := f.pauseAt(fakesalla.MakeCoupon)
	f.w.Clock.Skip(time.Hour)
	await()
	cart.Status = shop.CartPurchased
	f.PutCart(cart)
	answer()
	f.wantSilence(cart)
	f.wantState(cart, "converted purchased")
}

func TestPersonGetsOneCouponInAPeriod(t *testing.T) {
	f := setUp(t, worldtest.Policy(`"coupon_period": "240h", `+couponSteps(tenPercent, "1h")))
	first := f.abandon()
	f.w.Skip(time.Hour)
	code := f.coupons(1)[0].Code
	f.w.Deliver(f.OrderCreated(f.PutOrder(fakesalla.Order{Shopper: first.Shopper, Cart: first.ID, CouponCode: code})))
	f.w.Skip(3 * day)
	f.abandonAs(fakesalla.Shopper{Phone: first.Shopper.Phone})
	f.w.Skip(time.Hour)
	f.wantOffers(first, code, "")

	f.w.Skip(7 * day)
	f.abandonAs(first.Shopper)
	f.w.Skip(time.Hour)
	f.wantOffers(first, code, "", f.coupons(2)[1].Code)
}

func TestEachStoreIssuesItsOwnCoupon(t *testing.T) {
	policy := worldtest.Policy(couponSteps(tenPercent, "1h", "24h"))
	x := setUp(t, policy)
	y := storeIn(t, x.w, policy)
	cart := x.abandon()
	y.Grant(cart.Shopper)
	y.Abandon(cart)
	x.w.Skip(time.Hour)
	x.w.Deliver(x.CartPurchased(cart))
	x.w.Pass(day)
	ofX, ofY := x.coupons(1)[0].Code, y.coupons(1)[0].Code
	if ofX == ofY {
		t.Error("the stores share a code")
	}
	x.wantOffers(cart, ofX)
	y.wantOffers(cart, ofY, ofY)
}

func TestWithheldCartMakesNoCoupon(t *testing.T) {
	t.Parallel()
	for arm, withhold := range map[string]func(fixture){
		"shadow": func(f fixture) { f.Patch(`{"mode": "shadow"}`) },
		"holdout": func(f fixture) {
			f.Publish(worldtest.Policy(`"holdout_percent": 100, ` + couponSteps(tenPercent, "1h")))
		},
	} {
		t.Run(arm, func(t *testing.T) {
			f := setUp(t, oneCouponStep())
			withhold(f)
			cart := f.abandon()
			f.wantSilence(cart)
			f.wantState(cart, "suppressed "+arm)
			f.wantCouponRequests(0)
		})
	}
}

func TestExpiredCouponIsRemovedUnlessItWasUsed(t *testing.T) {
	f := setUp(t, oneCouponStep())
	buyer := f.abandon()
	f.w.Skip(time.Hour)
	used := f.coupons(1)[0].Code
	f.w.Deliver(f.OrderCreated(f.PutOrder(fakesalla.Order{Shopper: buyer.Shopper, CouponCode: strings.ToLower(used)})))
	f.abandon()
	f.w.Skip(time.Hour)
	f.failCalls(fakesalla.Fault{Applied: true}, fakesalla.MakeCoupon, fakesalla.CouponList)
	f.abandon() // Awda never learns the id of this one's coupon
	f.w.Skip(time.Hour)

	f.failCalls(fakesalla.Fault{}, fakesalla.RemoveCoupon)
	f.w.Pass(3 * day)
	if slices.ContainsFunc(f.Calls(), func(c fakesalla.Call) bool { return c.Kind == fakesalla.RemoveCoupon }) {
		t.Fatal("a coupon was removed before it expired")
	}
	f.w.Pass(2 * day)
	f.coupons(3)
	f.OnCall(nil)
	f.w.Pass(day)
	if left := f.coupons(1)[0].Code; left != used {
		t.Errorf("%s is left, want the used %s", left, used)
	}
}
