package workflow_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// wantNoCoupon checks that the cart's history gives this reason for a message without its coupon.
func (f fixture) wantNoCoupon(cart fakesalla.Cart, want string) {
	f.t.Helper()
	if history := f.w.Must(http.MethodGet, f.Path("/carts/"+string(cart.ID)), "").Body; !strings.Contains(history, `"no_coupon":"`+want+`"`) {
		f.t.Errorf("the history of cart %s does not say %s", cart.ID, want)
	}
}

func (f fixture) couponSearches() int {
	return len(slices.DeleteFunc(f.Calls(), func(c fakesalla.Call) bool { return c.Kind != fakesalla.CouponList }))
}

func TestCouponHasItsTermsAndIsReusedOnlyOnThem(t *testing.T) {
	offering := func(least string) string {
		steps := couponSteps(`{"kind": "fixed", "amount": "05", "valid_for": "240h", "exclude": {"categories": ["7"]}}`, "1h", "24h", "48h")
		steps = strings.ReplaceAll(steps, `"coupon":`, `"when": {"min_value": {"SAR": "`+least+`", "USD": "3"}}, "coupon":`)
		return worldtest.Policy(`"reply_to": "care@dar.example", ` + steps)
	}
	f := setUp(t, offering("10"))
	cart := f.abandon()
	f.scriptSMS(cart, badNumber)
	f.w.Pass(day + time.Hour)
	made := f.coupons(1)[0]
	if made.MinimumAmount != "10" || !*made.ExcludeSale || !slices.Equal(made.ExcludeCategories, []string{"7"}) {
		t.Errorf("the store was asked for %+v", made)
	}
	email := f.Received(cart.Shopper)[0]
	if !strings.Contains(email.HTML, "On orders of SAR 10.00 or more") ||
		!strings.Contains(email.Headers.Get("Reply-To"), "care@dar.example") {
		t.Errorf("the shopper got %+v", email)
	}
	f.Publish(offering("20"))
	f.w.Pass(day)
	f.wantOffers(cart, made.Code, made.Code, "")
	f.wantNoCoupon(cart, "coupon_period")

	f.Publish(worldtest.Policy(couponSteps(`{"kind": "free_shipping", "include": {"products": ["404"]}}`, "1h")))
	other := f.abandon()
	f.w.Skip(time.Hour)
	f.wantOffers(other, "")
	f.wantNoCoupon(other, "not_covered")
	f.wantCouponRequests(1)
}

func TestOwnCodeIsOfferedOnlyWhileItWorksAndNeverRemoved(t *testing.T) {
	offering := func(code string, delays ...string) string {
		return worldtest.Policy(couponSteps(`{"kind": "own_code", "code": "`+code+`"}`, delays...))
	}
	f := setUp(t, offering("Eid20", "1h", "24h"))
	own := fakesalla.Coupon{Code: "Eid20", Type: "percentage", Amount: "20", ExpiryDate: "2027-01-08", UsageLimit: 100}
	for i := range 70 { // they push the code off the first page of a search for it
		f.PutCoupon(fakesalla.Coupon{Code: "Eid20" + strings.Repeat("x", i+1)})
	}
	f.PutCoupon(own)
	before := f.couponSearches() // publishing has looked too
	first, second := f.abandon(), f.abandon()
	f.w.Skip(time.Hour)
	f.wantOffers(first, "Eid20")
	f.wantOffers(second, "Eid20")
	assert.Equal(t, "pages read for two carts", f.couponSearches()-before, 2)

	own.Uses = own.UsageLimit
	f.PutCoupon(own)
	late := f.abandon()
	f.w.Skip(time.Hour)
	f.wantOffers(late, "")
	f.wantNoCoupon(late, "code_used_up")
	f.wantAlerts("code_unusable")

	own.UsageLimit = 0
	f.PutCoupon(own)
	f.w.Pass(day)
	f.wantOffers(first, "Eid20", "Eid20")
	f.wantOffers(late, "", "Eid20") // the code that she was not shown did not count toward her period
	f.wantAlerts()

	f.failCalls(fakesalla.Fault{Status: http.StatusForbidden}, fakesalla.CouponList)
	unchecked := f.abandon()
	f.w.Skip(time.Hour)
	f.wantOffers(unchecked, "")
	f.wantNoCoupon(unchecked, "in_doubt")
	f.wantAlerts("code_unusable")
	f.OnCall(nil)

	f.Publish(offering("Gone", "1h"))
	f.w.Settle()
	f.wantAlerts()
	f.w.Pass(7 * day)
	f.coupons(71)
	f.wantCouponRequests(0)
}
