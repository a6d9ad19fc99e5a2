package salla_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/shop"
)

const (
	store = shop.StoreID("salla-42")
	stamp = `"Tue Mar 10 2026 15:00:00 GMT+0300"`

	fullCart = `{"id":9007199254740993123,
		"total":{"amount":287.50,"currency":"SAR"},"subtotal":{"amount":275,"currency":"SAR"},
		"total_discount":{"amount":25,"currency":"SAR"},
		"checkout_url":"https:\/\/dates.example.com\/checkout\/9007199254740993123?from=cart","age_in_minutes":120,
		"created_at":{"date":"2026-03-10 13:00:00.000000","timezone_type":3,"timezone":"Asia\/Riyadh"},
		"updated_at":{"date":"2026-03-10 14:00:00.000000","timezone_type":3,"timezone":"Asia\/Riyadh"},
		"customer":{"id":77,"name":"نورة العتيبي","mobile":"+966551234567","email":"Noura@Example.com",
			"avatar":"https:\/\/cdn.example.com\/avatars\/77\/large.png","country":"السعودية",
			"city":"\u0627\u0644\u0645\u062f\u064a\u0646\u0629 \u0627\u0644\u0645\u0646\u0648\u0631\u0629"},
		"coupon":{"id":31,"code":"EID25","status":"active","type":"fixed","amount":{"amount":25,"currency":"SAR"},
			"minimum_amount":{"amount":100,"currency":"SAR"},"expiry_date":"2026-04-01 00:00:00","start_date":null,
			"created_at":{"date":"2026-03-01 09:00:00.000000","timezone_type":3,"timezone":"Asia\/Riyadh"},"free_shipping":false},
		"items":[{"id":1,"product_id":501,"quantity":2,"weight":1.25,"notes":"",
			"amounts":{"price_without_tax":{"amount":100,"currency":"SAR"},"total_discount":{"amount":0,"currency":"SAR"},
				"tax":{"percent":"15.00","amount":{"amount":30,"currency":"SAR"}},"total":{"amount":230,"currency":"SAR"}}},
			{"id":2,"product_id":502,"quantity":1}]}`

	fullCustomer = `{"id":77,"first_name":"نورة","last_name":"العتيبي","mobile":551234567,"mobile_code":"+966",
		"email":"noura@example.com","country":"السعودية","country_code":"SA"}`

	fullOrder = `{"id":3300000007,"reference_id":88120,"checkout_id":"9007199254740993123","cart_reference_id":12,
		"date":{"date":"2026-03-10 14:59:00.000000","timezone_type":3,"timezone":"Asia/Riyadh"},
		"status":{"name":"بانتظار الدفع","slug":"payment_pending"},"payment_method":"bank","is_pending_payment":true,
		"currency":"SAR","amounts":{"total":{"amount":287.5,"currency":"SAR"},"discounts":[{"code":"EID25"},{"code":null}]},
		"customer":` + fullCustomer + `}`
)

var (
	sent  = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC) // stamp
	noura = shop.Person{Customer: "77", Country: "السعودية", Name: "نورة العتيبي", Phone: "+966551234567", Email: "noura@example.com"}

	empties  = []string{`[]`, `{}`, `{ }`, `""`, `null`, `"null"`}
	webhooks = salla.NewWebhooks(nil, plainHasher{})
)

type plainHasher struct{}

func (plainHasher) Hash(store shop.StoreID, value string) shop.Identifier {
	return shop.Identifier(string(store) + "/" + value)
}

func sar(amount string) shop.Money { return shop.Money{Amount: amount, Currency: "SAR"} }

func wantCart() shop.Cart {
	return shop.Cart{
		ID: "9007199254740993123", Person: noura,
		Total: sar("287.50"), Subtotal: sar("275"), Discount: sar("25"), CouponCode: "EID25",
		Items:       []shop.Item{{Product: "501", Quantity: 2, Total: sar("230")}, {Product: "502", Quantity: 1}},
		CheckoutURL: "https://dates.example.com/checkout/9007199254740993123?from=cart",
		CreatedAt:   sent.Add(-2 * time.Hour), UpdatedAt: sent.Add(-time.Hour),
	}
}

func wantOrder() shop.Order {
	return shop.Order{
		ID: "3300000007", Number: "88120", Carts: []shop.CartID{"9007199254740993123", "12"}, Person: noura,
		Total: sar("287.5"), Status: "payment_pending", Progress: shop.OrderUnpaid, PaymentMethod: "bank", PendingPayment: true,
		CouponCodes: []string{"EID25"}, PlacedAt: sent.Add(-time.Minute), DatedEarly: 3 * time.Hour,
	}
}

func delivery(name, data string) string { return deliveryAt(name, stamp, data) }

func deliveryAt(name, stamp, data string) string {
	return fmt.Sprintf(`{"event":%q,"merchant":42,"created_at":%s,"data":%s}`, name, stamp, data)
}

// with replaces fields of a JSON object by those of another.
func with(object, changes string) string {
	var fields, changed map[string]json.RawMessage
	must(json.Unmarshal([]byte(object), &fields))
	must(json.Unmarshal([]byte(changes), &changed))
	maps.Copy(fields, changed)
	merged, err := json.Marshal(fields)
	must(err)
	return string(merged)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func decode[E shop.Event](t *testing.T, body string) E {
	t.Helper()
	event, err := webhooks.Decode([]byte(body))
	typed, ok := event.(E)
	if err != nil || !ok {
		t.Fatalf("Decode(%s) = %#v, %v; want a %T", body, event, err, typed)
	}
	return typed
}

func split(t *testing.T, body string) inbox.Envelope {
	t.Helper()
	envelopes := webhooks.Split([]byte(body))
	if len(envelopes) != 1 || string(envelopes[0].Body) != body {
		t.Fatalf("Split(%s) = %v, want one envelope with the same body", body, envelopes)
	}
	return envelopes[0]
}
