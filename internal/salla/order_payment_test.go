package salla

import (
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

func TestNothingButItsWholeStateShowsAnOrderAsUnpaid(t *testing.T) {
	const (
		pending   = `"status": {"slug": "payment_pending"}, "is_pending_payment": true, `
		shipped   = `"status": {"slug": "shipped"}, "is_pending_payment": false, `
		links     = `"urls": {"customer": "https://shop.example/o", "checkout": "https://shop.example/pay"}`
		remainder = `"payment_actions": {"remaining_action": {"has_remaining_amount": true, "paid_amount": 0, "remaining_amount": 100,
			"checkout_url": "https://pay.example/rest"}}`
	)
	type seen struct {
		Status        shop.CartStatus
		Unpaid, Draft bool
		Left          time.Duration // -1 without a deadline
		URL           string
	}
	asked := time.Date(2027, 1, 4, 7, 0, 30, 0, time.UTC)
	for name, c := range map[string]struct {
		fields string
		want   seen
	}{
		"seconds, although the schema calls them a date": {
			pending + links + `, "pending_payment_ends_at": 172796`,
			seen{"active", true, false, 48*time.Hour - 30*time.Second, "https://shop.example/pay"},
		},
		"seconds as text":       {pending + `"pending_payment_ends_at": "90"`, seen{"active", true, false, 90 * time.Second, ""}},
		"a date after all":      {pending + `"pending_payment_ends_at": "2027-01-06 10:00:00"`, seen{"active", true, false, -1, ""}},
		"a Unix time after all": {pending + `"pending_payment_ends_at": 1799218800`, seen{"active", true, false, -1, ""}},
		"no time left":          {pending + `"pending_payment_ends_at": 0`, seen{"active", true, false, -30 * time.Second, ""}},

		"a remainder and time left on a shipped order": {
			shipped + remainder + `, "pending_payment_ends_at": 9000`, seen{shop.NotPending, false, false, -1, "https://pay.example/rest"},
		},
		"a link on an order that is not pending": {shipped + links, seen{shop.NotPending, false, false, -1, "https://shop.example/pay"}},
		"the flag without the status": {
			`"status": {"slug": "under_review"}, "is_pending_payment": true`, seen{Status: shop.NotPending, Left: -1},
		},
		"the status without the flag":        {`"status": {"slug": "payment_pending"}`, seen{Status: "active", Left: -1}},
		"the spelling for creating an order": {`"status": {"slug": "pending_payment"}`, seen{Status: shop.NotPending, Left: -1}},

		"a receipt":   {pending + `"receipt_image": "https://cdn.example/r.jpg"`, seen{Status: "active", Left: -1}},
		"no receipt":  {pending + `"receipt_image": null`, seen{Status: "active", Unpaid: true, Left: -1}},
		"a part paid": {pending + `"payment_actions": {"remaining_action": {"paid_amount": {"amount": 40}}}`, seen{Status: "active", Left: -1}},
		"a quote":     {pending + `"is_price_quote": true`, seen{"active", true, true, -1, ""}},
		"only the order's page": {
			pending + `"urls": {"customer": "https://shop.example/o", "checkout": "javascript:pay()"}`,
			seen{"active", true, false, -1, "https://shop.example/o"},
		},
	} {
		order, err := readOrder(gjson.Parse(`{"id": 5, "currency": "SAR", "total": 100, ` + c.fields + `}`))
		if err != nil {
			t.Fatal(name, err)
		}
		cart := order.AsCart(asked)
		got := seen{cart.Status, cart.Bill.Unpaid, cart.Bill.Draft, -1, cart.CheckoutURL}
		if !cart.Bill.Deadline.IsZero() {
			got.Left = cart.Bill.Deadline.Sub(asked)
		}
		assert.Equal(t, name, got, c.want)
	}
}
