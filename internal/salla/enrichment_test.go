package salla_test

import (
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/shop"
)

func TestProduct(t *testing.T) {
	const image = "https://cdn.example.com/sukkari.jpg"
	want := shop.Product{Name: "سكري", ImageURL: image}
	dates := connect(t)
	put := dates.PutProduct(fakesalla.Product{Name: want.Name, ImageURL: image})
	if got, err := dates.client.Product(t.Context(), store, put.ID); got != want || err != nil {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}

	for changes, want := range map[string]shop.Product{
		`{"images":[{"url":"https://cdn.example.com/box.jpg"},{"main":true,"url":"` + image + `"}]}`: want,
		`{"main_image":null,"thumbnail":"` + image + `"}`:                                            want,
		`{"images":[{"url":"` + image + `"}]}`:                                                       want,
		`{"main_image":"sukkari.jpg","images":[]}`:                                                   {Name: want.Name},
		`{"name":null}`: {},
		`{"id":6}`:      {},
	} {
		client := clientOf(t, new(books), replying(200, succeeded(with(`{"id":5,"name":"سكري"}`, changes))))
		if got, err := client.Product(t.Context(), store, "5"); got != want || (err != nil) != (want.Name == "") {
			t.Errorf("%s: got %+v, %v; want %+v", changes, got, err, want)
		}
	}
}

func TestCustomer(t *testing.T) {
	dates := connect(t)
	shopper := dates.NewShopper("Noura")
	expect := func(want shop.Customer) {
		t.Helper()
		dates.PutCart(fakesalla.Cart{Shopper: shopper})
		if got, err := dates.client.Customer(t.Context(), store, shopper.ID); got != want || err != nil {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
	expect(shop.Customer{Notifications: shop.Enabled})
	dates.PutCustomer(fakesalla.Customer{Shopper: shopper, Language: "EN", NotificationsOff: true})
	expect(shop.Customer{Language: shop.English, Notifications: shop.Disabled})
	dates.PutCustomer(fakesalla.Customer{Shopper: shopper, Language: "ur"})
	expect(shop.Customer{Notifications: shop.Enabled})
}

func TestCustomersHaveTheirOwnLimit(t *testing.T) {
	dates := connect(t)
	shopper := dates.PutCart(fakesalla.Cart{Shopper: dates.NewShopper("Noura")}).Shopper
	read := func() error { return errorOf(dates.client.Customer(t.Context(), store, shopper.ID)) }
	for range 500 {
		if err := read(); err != nil {
			t.Fatal(err)
		}
	}
	dates.skip(9 * time.Minute)
	wantThrottle(t, read(), time.Minute)
	if err := dates.profile(t.Context()); err != nil {
		t.Errorf("another call: %v", err)
	}
	dates.skip(time.Minute)
	if err := read(); err != nil {
		t.Errorf("after the window: %v", err)
	}
}
