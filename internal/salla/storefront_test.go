package salla_test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/shop"
)

func personOf(s fakesalla.Shopper) shop.Person {
	return shop.Person{Customer: s.ID, Country: "السعودية", Name: s.Name, Phone: shop.Address(s.Phone), Email: shop.Address(s.Email)}
}

func cartOf(c fakesalla.Cart, status shop.CartStatus) shop.Cart {
	return shop.Cart{
		ID: c.ID, Status: status, Person: personOf(c.Shopper),
		Total: sar(c.Total), Subtotal: sar(c.Total), Discount: sar("0"), CouponCode: c.CouponCode,
		Items:       []shop.Item{{Product: fakesalla.DefaultProduct, Quantity: 1}},
		CheckoutURL: c.CheckoutURL, CreatedAt: c.CreatedAt, UpdatedAt: c.UpdatedAt,
	}
}

func TestStorefrontWebhooks(t *testing.T) {
	dates := connect(t)
	shopper, earlier := dates.NewShopper("Noura Al Otaibi"), sent.Add(-time.Hour)
	cart := dates.PutCart(fakesalla.Cart{Shopper: shopper, CouponCode: "EID25", UpdatedAt: earlier})
	order := dates.PutOrder(fakesalla.Order{ID: "12", Shopper: shopper, Cart: cart.ID, Total: "10.50", CouponCode: "EID25"})
	ordered := shop.OrderSeen{At: sent, Order: shop.Order{
		ID: "12", Number: "912", Carts: []shop.CartID{cart.ID}, Person: personOf(shopper), Total: sar("10.50"),
		Status: "under_review", Progress: shop.OrderAccepted, PaymentMethod: "mada", Prepaid: true,
		CouponCodes: []string{"EID25"}, PlacedAt: sent, DatedEarly: 3 * time.Hour,
		Payment: shop.Payment{URL: order.PaymentURL(), PageURL: order.PageURL(), TimeLeft: new(48 * time.Hour)},
	}}
	source := salla.NewWebhooks([]string{"sesame"}, plainHasher{})
	for _, tt := range []struct {
		webhook fakesalla.Webhook
		want    shop.Event
	}{
		{dates.At(earlier).Installed(), shop.Installed{At: earlier}},
		{dates.Uninstalled(), shop.Uninstalled{At: sent}},
		{dates.CartAbandoned(cart), shop.CartSeen{At: sent, Cart: cartOf(cart, "")}},
		{dates.At(earlier).CartUpdated(cart), shop.CartSeen{At: earlier, Cart: cartOf(cart, "")}},
		{dates.CartPurchased(cart), shop.CartStatusChanged{At: sent, Cart: cart.ID, Status: shop.CartPurchased, Total: sar(cart.Total)}},
		{dates.CartStatusChanged(cart, shop.CartActive), shop.CartStatusChanged{At: sent, Cart: cart.ID, Status: shop.CartActive}},
		{dates.OrderCreated(order), ordered},
		{dates.OrderStatusUpdated(order), ordered},
		{dates.CustomerUpdated(shopper, false), shop.CustomerSeen{At: sent, Person: personOf(shopper), Notifications: shop.Disabled}},
		{dates.Event("brand.created", []byte(`{"id":1}`)), nil},
	} {
		body := tt.webhook.Body
		if !source.Verify(tt.webhook.Header, body) || split(t, string(body)).Store != dates.StoreID() {
			t.Errorf("not a signed event of %s: %s", dates.StoreID(), body)
		}
		got, err := source.Decode(body)
		if diff := cmp.Diff(tt.want, got); err != nil || diff != "" {
			t.Errorf("%s: error %v, (-want +got):\n%s", body, err, diff)
		}
	}
}

func TestStorefrontCartAndProfile(t *testing.T) {
	dates := connect(t)
	cart := dates.PutCart(fakesalla.Cart{Shopper: dates.NewShopper("Noura")})
	got, err := dates.client.Cart(t.Context(), dates.StoreID(), cart.ID, shop.ForGate)
	if diff := cmp.Diff(cartOf(cart, shop.CartActive), got); err != nil || diff != "" {
		t.Errorf("error %v, (-want +got):\n%s", err, diff)
	}

	dates.RemoveCart(cart.ID)
	if _, err := dates.client.Cart(t.Context(), dates.StoreID(), cart.ID, shop.ForGate); !errors.Is(err, shop.ErrNotFound) {
		t.Errorf("a removed cart gave %v", err)
	}

	profile, err := dates.client.Profile(t.Context(), dates.StoreID())
	want := shop.Profile{
		Name: "تمور القصيم", URL: "https://shop.example.com", LogoURL: "https://shop.example.com/logo.png",
		Currency: "SAR", Email: dates.OwnAddress(),
	}
	if err != nil || profile != want {
		t.Errorf("got %+v, %v; want %+v", profile, err, want)
	}
}

func TestStorefrontOrders(t *testing.T) {
	dates := connect(t)
	shopper := dates.NewShopper("Noura")
	dates.PutOrder(fakesalla.Order{Shopper: dates.NewShopper("Huda")})
	dates.PutOrder(fakesalla.Order{Shopper: shopper, PlacedAt: sent.AddDate(0, 0, -2)})
	var want []shop.OrderID
	for age := range 35 {
		want = append(want, dates.PutOrder(fakesalla.Order{Shopper: shopper, PlacedAt: sent.Add(-time.Duration(age) * time.Minute)}).ID)
	}
	known := personOf(shopper)
	for _, person := range []shop.Person{known, {Phone: known.Phone}} {
		orders, err := dates.client.Orders(t.Context(), dates.StoreID(), person, sent.Add(-24*time.Hour), shop.ForGate)
		var got []shop.OrderID
		for _, order := range orders {
			got = append(got, order.ID)
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%+v: error %v, (-want +got):\n%s", person, err, diff)
		}
	}
}

func TestStorefrontThrottles(t *testing.T) {
	dates := connect(t)
	dates.OnCall(func(fakesalla.Call) *fakesalla.Fault {
		return &fakesalla.Fault{Status: http.StatusTooManyRequests, RetryAfter: 2500 * time.Millisecond}
	})
	_, err := dates.client.Cart(t.Context(), dates.StoreID(), "5", shop.ForGate)
	if throttled, ok := errors.AsType[*shop.ThrottledError](err); !ok || throttled.Wait != 3*time.Second {
		t.Errorf("got %v, want a wait of 3s", err)
	}
}
