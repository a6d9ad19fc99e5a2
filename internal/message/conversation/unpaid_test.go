package conversation_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func TestReplyToAReminderToPayHoldsTheNextOne(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	f := fixture{w.LiveStore("Store", `{`+worldtest.UnpaidSteps("30m", "2h")+`}`), t, w}
	f.SMS = w.Providers.OpenTwilio()
	f.Connect(f.SMS)
	order := f.LeaveUnpaid(fakesalla.Order{Shopper: f.Consenting("Sara")})
	w.Pass(time.Hour)
	f.CallBack(shop.SMS, f.SMS.Replied(shop.Address(order.Shopper.Phone), "Can I pay tomorrow?"))
	w.Settle()
	orderPage := w.SignIn(f.Key("viewer"), "en").Get(f.Page("/carts/unpaid/" + string(order.ID))).Body
	assert.Equal(t, "its page promises a time", strings.Contains(orderPage, "is planned for"), false)
	assert.Equal(t, "its page names the wait", strings.Contains(orderPage, "gets its time when the conversation ends"), true)

	w.Pass(3 * time.Hour)
	assert.Equal(t, "reminders while she waits for an answer", len(f.Received(order.Shopper)), 1)

	listed := worldtest.Get[struct {
		Conversations []struct {
			ID, Cart string
			Order    shop.OrderID `json:"unpaid_order"`
		}
	}](f.Store, "/conversations").Conversations[0]
	assert.Equal(t, "its cart and order", []string{listed.Cart, string(listed.Order)}, []string{"", string(order.ID)})
	route := "/conversations/" + listed.ID
	shown := w.SignIn(f.Key("operator"), "en").Get(f.Page(route)).Body
	for _, want := range []string{"/carts/unpaid/" + string(order.ID), order.Number(), "Add the link to pay", "The next reminder waits"} {
		assert.Equal(t, "the page has "+want, strings.Contains(shown, want), true)
	}

	refused := w.Call(http.MethodPost, f.Path(route+"/messages"), `{"coupon": 1}`)
	assert.Equal(t, "a coupon is refused", strings.Contains(refused.Body, "coupon_for_order"), true)
	w.Must(http.MethodPost, f.Path(route+"/messages"), `{"text": "Yes.", "link": true}`)
	w.Settle()
	w.Must(http.MethodPost, f.Path(route+"/close"), "")
	w.Pass(time.Minute)
	assert.Equal(t, "both reminders and the answer", len(f.Received(order.Shopper)), 3)
}
