package salla_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/shop"
)

func TestDecode(t *testing.T) {
	grant := func(refresh string, lifetime time.Duration, scopes ...string) shop.Event {
		return shop.Authorized{At: sent, Grant: shop.Grant{
			AccessToken: "a.b", RefreshToken: refresh, ExpiresAt: sent.Add(lifetime), Scopes: append([]string{}, scopes...),
		}}
	}
	status := func(status shop.CartStatus, total shop.Money) shop.Event {
		return shop.CartStatusChanged{At: sent, Cart: "5", Status: status, Total: total}
	}
	cart, order := shop.CartSeen{At: sent, Cart: wantCart()}, shop.OrderSeen{At: sent, Order: wantOrder()}
	draft, deleted := order, order
	draft.Order.Payment.Draft, deleted.Order.Status, deleted.Order.Progress = true, "deleted", shop.OrderCancelled
	customer := func(p shop.Preference) shop.Event {
		return shop.CustomerSeen{At: sent, Person: noura, Notifications: p}
	}
	for _, tt := range []struct {
		name, data string
		want       shop.Event
	}{
		{"app.installed", `{"id":9}`, shop.Installed{At: sent}},
		{"app.uninstalled", `null`, shop.Uninstalled{At: sent}},
		{
			"app.store.authorize", `{"access_token":"a.b","refresh_token":"r","expires":1773147600,"scope":"carts.read  orders.read"}`,
			grant("r", time.Hour, "carts.read", "orders.read"),
		},
		{"app.store.authorize", `{"access_token":"a.b","expires":"60"}`, grant("", time.Minute)},
		{"app.store.authorize", `{"access_token":"a.b","expires_in":60}`, grant("", time.Minute)},
		{"app.store.authorize", `{"access_token":"a.b","expires":99999999999999}`, grant("", 14*24*time.Hour)},
		{"app.store.authorize", `{"access_token":"a.b"}`, grant("", 14*24*time.Hour)},

		{"abandoned.cart", fullCart, cart},
		{"abandoned.cart.update", fullCart, cart},
		{"abandoned.cart.updated", fullCart, cart},
		{"abandoned.cart.purchased", `{"id":5,"status":"purchased","currency":"SAR","total":19.90}`, status("purchased", sar("19.90"))},
		{"abandoned.cart.purchased", `{"id":"5","status":[1],"currency":7,"total":"much"}`, status("purchased", shop.Money{})},
		{"abandoned.cart.status.changed", `{"id":5,"status":"Purchased"}`, status("purchased", shop.Money{})},
		{"abandoned.cart.status.changed", `{"id":5,"status":"active"}`, status("active", shop.Money{})},
		{"abandoned.cart.status.changed", `{"id":5,"status":"on\u0000hold"}`, status("on hold", shop.Money{})},
		{"abandoned.cart.status.changed", `{"id":5,"status":{"a":1}}`, status("", shop.Money{})},
		{"abandoned.cart.status.changed", `{"id":5}`, status("", shop.Money{})},

		{"order.created", fullOrder, order},
		{"order.created", with(fullOrder, `{"draft":true}`), draft},
		{"order.updated", fullOrder, order},
		{"order.cancelled", fullOrder, order},
		{"order.refunded", fullOrder, order},
		{"order.deleted", fullOrder, deleted},
		{"order.payment.updated", fullOrder, order},
		{"order.coupon.updated", fullOrder, order},
		{"order.status.updated", `{"id":1,"status":"تم التنفيذ","order":` + fullOrder + `}`, order},
		{"order.updated", `{"id":3}`, shop.OrderSeen{At: sent, Order: shop.Order{ID: "3", PlacedAt: sent, DatedEarly: 3 * time.Hour}}},

		{"customer.created", fullCustomer, customer(shop.Unstated)},
		{"customer.login", with(fullCustomer, `{"is_notifications_enabled":true}`), customer(shop.Enabled)},
		{"customer.updated", with(fullCustomer, `{"is_notifications_enabled":null}`), customer(shop.Unstated)},
		{"customer.updated", with(fullCustomer, `{"is_notifications_enabled":false}`), customer(shop.Disabled)},
		{"customer.updated", with(fullCustomer, `{"is_notifications_enabled":"false"}`), customer(shop.Disabled)},
		{"customer.updated", with(fullCustomer, `{"is_notifications_enabled":0}`), customer(shop.Disabled)},
		{"customer.updated", with(fullCustomer, `{"is_notifications_enabled":true,"is_notifications_enabiled":false}`), customer(shop.Disabled)},

		{"order.shipment.created", `{"id":8,"order_id":3300000007,"reference_id":5}`, nil},
		{"order.shipment.cancelled", `{"id":8}`, nil},
		{"app.updated", `{"id":9}`, nil},
		{"cart.abandoned", fullCart, nil},
		{"product.created", `"anything"`, nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got, err := webhooks.Decode([]byte(delivery(tt.name, tt.data)))
			if diff := cmp.Diff(tt.want, got); err != nil || diff != "" {
				t.Errorf("data %s: error %v, (-want +got):\n%s", tt.data, err, diff)
			}
		})
	}
}

func TestDecodeRefuses(t *testing.T) {
	cart := func(changes string) string { return delivery("abandoned.cart", with(fullCart, changes)) }
	order := func(changes string) string { return delivery("order.created", with(fullOrder, changes)) }
	for _, tt := range []struct{ body, want string }{
		{``, "not JSON"},
		{`{"event":"abandoned.cart","merchant":42,"data":{"id":1}`, "not JSON"},
		{strings.Repeat("[", 1<<20), "not JSON"},
		{`[]`, "event is"},
		{`{"event":"app.installed","merchant":"4/2"}`, "merchant is"},
		{`{"event":"app.installed"}`, "merchant is"},
		{deliveryAt("app.installed", `null`, `{}`), "created_at is"},
		{deliveryAt("app.uninstalled", `"today"`, `{}`), "created_at is"},
		{deliveryAt("app.store.authorize", `null`, `{"access_token":"SECRET"}`), "created_at is"},
		{deliveryAt("abandoned.cart.status.changed", `null`, `{"id":5,"status":"active"}`), "created_at is"},
		{deliveryAt("order.created", `null`, `{"id":5}`), "created_at is"},
		{deliveryAt("customer.updated", `null`, fullCustomer), "created_at is"},
		{delivery("app.store.authorize", `{"refresh_token":"SECRET"}`), "access_token is"},
		{delivery("app.store.authorize", `{"access_token":"SECRET\r\nX: y"}`), "access_token is"},
		{delivery("app.store.authorize", `{"access_token":"a","refresh_token":"SECRET\u0000"}`), "refresh_token is"},
		{delivery("abandoned.cart.purchased", `[]`), "id is"},
		{cart(`{"id":9.007199254740993e18}`), "id is"},
		{cart(`{"id":1e5}`), "id is"},
		{cart(`{"id":-1}`), "id is"},
		{cart(`{"id":0}`), "id is"},
		{cart(`{"id":"../SECRET"}`), "id is"},
		{cart(`{"id":"` + strings.Repeat("7", 65) + `"}`), "id is"},
		{cart(`{"customer":"SECRET"}`), "customer is"},
		{cart(`{"total":"SECRET"}`), "total is"},
		{cart(`{"updated_at":"SECRET"}`), "updated_at is"},
		{cart(`{"items":"SECRET"}`), "items is"},
		{cart(`{"items":[{"product_id":1.5}]}`), "items.product_id is"},
		{order(`{"id":null}`), "id is"},
		{order(`{"customer":["SECRET"]}`), "customer is"},
		{order(`{"customer":{"id":"SECRET@example.com"}}`), "customer.id is"},
		{delivery("order.status.updated", `{"id":1,"status":"x"}`), "id is"},
		{delivery("customer.updated", `{"first_name":"SECRET"}`), "customer is"},
	} {
		event, err := webhooks.Decode([]byte(tt.body))
		if event != nil || err == nil || !strings.Contains(err.Error(), tt.want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("Decode(%.200s) = %v, %v; want an error that says %q and quotes nothing", tt.body, event, err, tt.want)
		}
	}
}

func TestStopsNeedNoEnvelopeTime(t *testing.T) {
	purchase := decode[shop.CartStatusChanged](t, deliveryAt("abandoned.cart.purchased", `"soon"`, `{"id":5}`))
	if want := (shop.CartStatusChanged{Cart: "5", Status: shop.CartPurchased}); purchase != want {
		t.Errorf("got %+v, want %+v", purchase, want)
	}
	order := decode[shop.OrderSeen](t, deliveryAt("order.created", `null`, fullOrder))
	if diff := cmp.Diff(shop.OrderSeen{At: wantOrder().PlacedAt, Order: wantOrder()}, order); diff != "" {
		t.Error(diff)
	}
}

func TestCartShapes(t *testing.T) {
	type shape struct {
		changes string
		want    func(*shop.Cart)
	}
	noURL := func(c *shop.Cart) { c.CheckoutURL = "" }
	shapes := []shape{
		{`{"id":"9007199254740993123"}`, func(*shop.Cart) {}},
		{`{"id":"c_1-A"}`, func(c *shop.Cart) { c.ID = "c_1-A" }},
		{`{"total":123456789012345678.01}`, func(c *shop.Cart) { c.Total = sar("123456789012345678.01") }},
		{`{"total":"1.005","currency":"KWD"}`, func(c *shop.Cart) { c.Total = shop.Money{Amount: "1.005", Currency: "KWD"} }},
		{`{"total":{"amount":"0.10","currency":"sar"}}`, func(c *shop.Cart) { c.Total = sar("0.10") }},
		{`{"total":{"amount":null,"currency":"SAR"}}`, func(c *shop.Cart) { c.Total = shop.Money{} }},
		{`{"total_discount":5.5e-17,"subtotal":true}`, func(c *shop.Cart) { c.Discount, c.Subtotal = shop.Money{}, shop.Money{} }},
		{`{"coupon":{"code":2026,"amount":10}}`, func(c *shop.Cart) { c.CouponCode = "2026" }},
		{`{"coupon":{"code":"` + strings.Repeat("خ", 99) + `"}}`, func(c *shop.Cart) { c.CouponCode = strings.Repeat("خ", 64) }},
		{`{"coupon":17}`, func(c *shop.Cart) { c.CouponCode = "" }},
		{`{"created_at":"once"}`, func(c *shop.Cart) { c.CreatedAt = c.UpdatedAt }},
		{`{"checkout_url":"http://s.example/Ab3"}`, func(c *shop.Cart) { c.CheckoutURL = "http://s.example/Ab3" }},
		{`{"checkout_url":"javascript://example.com/%0aalert(1)"}`, noURL},
		{`{"checkout_url":"//example.com/checkout"}`, noURL},
		{`{"checkout_url":"https:///checkout"}`, noURL},
		{`{"checkout_url":"https://example.com/#\u0000"}`, noURL},
		{`{"checkout_url":"https://example.com/` + strings.Repeat("a", 2048) + `"}`, noURL},
		{
			`{"items":[{"product":{"id":"7","name":"تمر"},"quantity":"3","amounts":{"total":"x"}},{"product_id":8,"quantity":0.5}]}`,
			func(c *shop.Cart) {
				c.Items = []shop.Item{{Product: "7", Name: "تمر", Quantity: 3}, {Product: "8", Quantity: 1}}
			},
		},
	}
	for _, empty := range empties {
		blank := func(changes string) string { return strings.ReplaceAll(changes, "?", empty) }
		shapes = append(shapes,
			shape{blank(`{"customer":?}`), func(c *shop.Cart) { c.Person = shop.Person{} }},
			shape{blank(`{"coupon":?}`), func(c *shop.Cart) { c.CouponCode = "" }},
			shape{blank(`{"items":?}`), func(c *shop.Cart) { c.Items = nil }},
			shape{blank(`{"total":?}`), func(c *shop.Cart) { c.Total = shop.Money{} }},
			shape{blank(`{"updated_at":?}`), func(c *shop.Cart) { c.UpdatedAt = c.CreatedAt }},
			shape{blank(`{"updated_at":?,"created_at":?}`), func(c *shop.Cart) { c.CreatedAt, c.UpdatedAt = sent, sent }},
		)
	}
	for _, tt := range shapes {
		want := wantCart()
		tt.want(&want)
		got := decode[shop.CartSeen](t, delivery("abandoned.cart", with(fullCart, tt.changes))).Cart
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%.100s (-want +got):\n%s", tt.changes, diff)
		}
	}
}

func TestOrderShapes(t *testing.T) {
	for _, tt := range []struct {
		event, changes string
		want           func(*shop.Order)
	}{
		{"order.created", `{"checkout_id":12}`, func(o *shop.Order) { o.Carts = []shop.CartID{"12"} }},
		{"order.created", `{"checkout_id":1.5e18}`, func(o *shop.Order) { o.Carts = []shop.CartID{"12"} }},
		{"order.created", `{"checkout_id":0,"cart_reference_id":null}`, func(o *shop.Order) { o.Carts = nil }},
		{"order.created", `{"customer":[]}`, func(o *shop.Order) { o.Person = shop.Person{} }},
		{"order.created", `{"amounts":[],"total":"12.00"}`, func(o *shop.Order) { o.Total, o.CouponCodes = sar("12.00"), nil }},
		{"order.created", `{"amounts":{"total":"lots","discounts":4}}`, func(o *shop.Order) { o.Total, o.CouponCodes = shop.Money{}, nil }},
		{"order.created", `{"status":"تم","payment_method":{"a":1}}`, func(o *shop.Order) {
			o.Status, o.Progress, o.PaymentMethod = "", "", ""
		}},
		{"order.created", `{"date":"yesterday"}`, func(o *shop.Order) { o.PlacedAt = sent }},
		{"order.created", `{"date":"2026-03-10 11:59:00"}`, func(o *shop.Order) { o.PlacedAt = sent }},
		{"order.created", `{"date":"2026-03-10 12:01:00"}`, func(o *shop.Order) { o.PlacedAt = sent }},
		{"order.created", `{"date":"2026-03-10 11:55:00"}`, func(o *shop.Order) { o.PlacedAt = sent.Add(-185 * time.Minute) }},
		{"order.created", `{"date":"2026-03-10 12:05:00"}`, func(o *shop.Order) { o.PlacedAt = sent.Add(-175 * time.Minute) }},
		{"order.updated", `{"date":"2026-03-10 12:00:00"}`, func(o *shop.Order) { o.PlacedAt = sent.Add(-3 * time.Hour) }},
	} {
		want := wantOrder()
		tt.want(&want)
		got := decode[shop.OrderSeen](t, delivery(tt.event, with(fullOrder, tt.changes))).Order
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s %s (-want +got):\n%s", tt.event, tt.changes, diff)
		}
	}
}

func TestCustomerShapes(t *testing.T) {
	saudi, emirati := shop.Person{Phone: "+966551234567"}, shop.Person{Phone: "+971551234567"}
	for customer, want := range map[string]shop.Person{
		`{"mobile":551234567,"mobile_code":"966"}`:            saudi,
		`{"mobile":"0551234567","mobile_code":966}`:           saudi,
		`{"mobile":966551234567,"mobile_code":"+966"}`:        saudi,
		`{"mobile":"+966551234567","mobile_code":"+971"}`:     saudi,
		`{"mobile":"966551234567"}`:                           saudi,
		`{"mobile":551234567,"country_code":"SA"}`:            saudi,
		`{"mobile":551234567,"mobile_code":"+971"}`:           emirati,
		`{"mobile":971551234567,"country_code":"AE"}`:         emirati,
		`{"mobile":551234567,"country_code":"AE"}`:            {},
		`{"mobile":551234567,"mobile_code":"+1"}`:             {},
		`{"mobile":"+96655***4567","email":"n**@a.example"}`:  {},
		`{"mobile":null,"mobile_code":"+966","email":"null"}`: {},
		`{"id":0,"name":"null","country":[]}`:                 {},
		`{"first_name":"Noura","last_name":null}`:             {Name: "Noura"},
		`{"name":" A\u0000B\r\nC ","country":"\u0000"}`:       {Name: "A B C"},
		"{\"name\":\"A\xffB\"}":                               {Name: "A\uFFFDB"},
		`{"name":"` + strings.Repeat("ن", 999) + `"}`:         {Name: strings.Repeat("ن", 200)},
	} {
		got := decode[shop.OrderSeen](t, delivery("order.created", `{"id":1,"customer":`+customer+`}`)).Order.Person
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%.100s (-want +got):\n%s", customer, diff)
		}
	}
}

func TestTimeFormats(t *testing.T) {
	for text, want := range map[string]time.Time{
		`"Tue Mar 10 2026 15:00:00 GMT+0300"`: sent,
		`"Tue Mar 10 2026 12:00:00 GMT+0000"`: sent,
		`"2026-03-10 15:00:00"`:               sent,
		`"2026-03-10T12:00:00.000000Z"`:       sent,
		`"2026-03-10T16:00:00+04:00"`:         sent,
		`"2026-03-10"`:                        sent.Add(-15 * time.Hour),

		`{"date":"2026-03-10 15:00:00.250000","timezone":"Asia/Riyadh"}`: sent.Add(250 * time.Millisecond),
		`{"date":"2026-03-10 16:00:00.000000","timezone":"Asia/Dubai"}`:  sent,
		`{"date":"2026-03-10 17:00:00.000000","timezone":"Asia/Dubai"}`:  sent.Add(time.Hour),
		`{"date":"2026-03-10 12:00:00.000000","timezone":"UTC"}`:         sent,
		`{"date":"2026-03-10 14:00:00.000000","timezone":"+02:00"}`:      sent,
		`{"date":"2026-03-10 15:00:00.000000"}`:                          sent,

		`{"date":"2026-03-10 15:00:00","timezone":"Local"}`:    {},
		`{"date":"2026-03-10 15:00:00","timezone":"Atlantis"}`: {},
		`"1970-01-01 03:00:00"`:                                {},
		`"9999-12-31T23:59:59-12:00"`:                          {},
		`1773144000`:                                           {},
	} {
		got := decode[shop.CartStatusChanged](t, deliveryAt("abandoned.cart.purchased", text, `{"id":1}`)).At
		if !got.Equal(want) || got.Location() != time.UTC {
			t.Errorf("%s = %v, want %v", text, got, want)
		}
	}
}
