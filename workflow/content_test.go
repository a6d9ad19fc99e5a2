package workflow_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// smsStep has the members of a JSON object, each followed by a comma, beside its own.
func smsStep(number int, after, members string) string {
	return fmt.Sprintf(`{%s "after": %q, "messages": [
		{"channel": "sms", "text": {"en": "[step %d] Hello {{customer_name}}. {{cart_link}} {{unsubscribe_link}}"}}]}`, members, after, number)
}

func withSteps(steps ...string) string {
	return worldtest.Policy(`"steps": [` + strings.Join(steps, ",") + `]`)
}

const firstTimeOnly, returningOnly = `"when": {"customers": "first_time"},`, `"when": {"customers": "returning"},`

// abandonReturning is abandon for a shopper whose order of last year only the store knows.
func (f fixture) abandonReturning() fakesalla.Cart {
	f.t.Helper()
	shopper := f.Consenting("Huda")
	f.PutOrder(fakesalla.Order{Shopper: shopper, PlacedAt: f.w.Clock.Now().AddDate(-1, 0, 0)})
	return f.abandonAs(shopper)
}

func TestStepsForFirstTimeAndReturningCustomers(t *testing.T) {
	f := setUp(t, withSteps(smsStep(1, "1h", returningOnly), smsStep(2, "5h", firstTimeOnly), smsStep(3, "24h", "")))
	newcomer, regular := f.abandon(), f.abandonReturning()
	f.w.Pass(2 * time.Hour)
	f.wantSteps(newcomer)
	f.wantSteps(regular, 1)
	f.w.Pass(2 * day)
	f.wantSteps(newcomer, 2, 3)
	f.wantSteps(regular, 1, 3)
}

func TestWelcomeCouponIsNotMadeForAReturningCustomer(t *testing.T) {
	f := setUp(t, worldtest.Policy(strings.Replace(couponSteps(tenPercent, "1h"), `"after"`, firstTimeOnly+`"after"`, 1)))
	newcomer, regular := f.abandon(), f.abandonReturning()
	f.wantSilence(regular)
	f.wantState(regular, "suppressed excluded")
	f.wantOffers(newcomer, f.coupons(1)[0].Code)
}

func TestUnreadHistoryIsNotTakenForAFirstTime(t *testing.T) {
	f := setUp(t, withSteps(smsStep(1, "1h", firstTimeOnly)))
	regular := f.abandonReturning()
	f.failCalls(fakesalla.Fault{Body: "{}"}, fakesalla.OrderList)
	f.w.Pass(time.Hour + 5*time.Minute)
	f.wantMessages(regular, "1 sms pending")
	f.OnCall(nil)
	f.wantSilence(regular)
	f.wantState(regular, "suppressed excluded")
}

func TestConditionPublishedDuringTheReadIsObeyed(t *testing.T) {
	f := setUp(t, withSteps(smsStep(1, "1h", "")))
	regular := f.abandonReturning()
	await, answer := f.pauseAt(fakesalla.OrderList)
	f.w.Clock.Skip(time.Hour)
	await()
	f.Publish(withSteps(smsStep(1, "1h", firstTimeOnly)))
	answer()
	f.wantSilence(regular)
}

func TestStepsByCartValue(t *testing.T) {
	f := setUp(t, withSteps(smsStep(1, "1h", `"when": {"min_value": {"SAR": "500"}},`), smsStep(2, "24h", "")))
	small, large := f.abandon(), f.Abandon(fakesalla.Cart{Shopper: f.Consenting("Huda"), Total: "500.00"})
	f.w.Pass(2 * day)
	f.wantSteps(small, 2)
	f.wantSteps(large, 1, 2)
}

func TestNoPlaceholderReachesAShopper(t *testing.T) {
	policy := withSteps(smsStep(1, "1h", ""))
	f := setUp(t, policy)
	unknown := strings.Replace(policy, "customer_name", "first_name", 1)
	if status := f.w.Call(http.MethodPost, f.Path("/policies"), unknown).Status; status != http.StatusUnprocessableEntity {
		t.Errorf("an unknown placeholder got %d", status)
	}
	nameless, sly := f.abandonAs(f.Consenting("")), f.abandonAs(f.Consenting("{{cart_link}}"))
	linkless := f.Abandon(fakesalla.Cart{Shopper: f.Consenting("Huda"), CheckoutURL: "not a URL"})
	f.wantSilence(linkless)
	f.wantState(linkless, "suppressed no_link")
	for _, cart := range []fakesalla.Cart{nameless, sly} {
		if text := f.lastTo(cart).Text; !strings.HasPrefix(text, "[step 1] Hello friend. http") || strings.Contains(text, "{") {
			t.Errorf("the shopper got %q", text)
		}
	}
}
