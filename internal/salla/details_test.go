package salla_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/shop"
)

func TestProduct(t *testing.T) {
	const image = "https://cdn.example.com/sukkari.jpg"
	sar := func(amount string) shop.Money { return shop.Money{Amount: amount, Currency: "SAR"} }
	for changes, want := range map[string]shop.Product{
		`{"images":[{"url":"https://cdn.example.com/box.jpg"},{"main":true,"url":"` + image + `"}]}`:   {ImageURL: image},
		`{"images":[{"type":"video","url":"https://cdn.example.com/ad.jpg"},{"url":"` + image + `"}]}`: {ImageURL: image},
		`{"main_image":null,"thumbnail":"` + image + `"}`:                                              {ImageURL: image},
		`{"main_image":"sukkari.jpg","images":[]}`:                                                     {},

		`{"status":"sale","is_available":true,"quantity":0}`: {Stock: shop.InStock},
		`{"status":"sale"}`:                                     {Stock: shop.InStock},
		`{"status":"sale","is_available":false}`:                {Stock: shop.SoldOut},
		`{"status":"hidden","is_available":true,"quantity":20}`: {Stock: shop.SoldOut},
		`{"status":"out"}`:                                      {Stock: shop.SoldOut},
		`{"status":null,"is_available":null,"quantity":0}`:      {},

		`{"with_tax":true,"price":{"amount":299,"currency":"SAR"},"taxed_price":{"amount":343.85,"currency":"SAR"}}`: {Price: sar("343.85")},
		`{"with_tax":false,"price":{"amount":299,"currency":"SAR"}}`:                                                 {Price: sar("299")},
		`{"with_tax":true,"price":{"amount":299,"currency":"SAR"}}`:                                                  {},
		`{"price":{"amount":0,"currency":"SAR"}}`:                                                                    {},

		`{"price":{"amount":149,"currency":"SAR"},"regular_price":{"amount":299,"currency":"SAR"}}`: {Price: sar("149"), Discounted: true},
		`{"price":{"amount":299,"currency":"SAR"},"sale_price":{"amount":149,"currency":"SAR"}}`:    {Price: sar("299")},

		`{"categories":[]}`: {Categories: []shop.CategoryID{}},
		`{"categories":[{"id":7,"parent_id":3},{"id":3,"parent_id":0}]}`: {Categories: []shop.CategoryID{"7", "3"}},
		`{"categories":[{"id":7,"parent_id":3}]}`:                        {Categories: []shop.CategoryID{"7", "3"}},
		`{"categories":[{"id":7},{"name":"no id"}]}`:                     {},
	} {
		client := clientOf(t, new(books), replying(200, succeeded(with(`{"id":5,"name":"سكري"}`, changes))))
		want.Name = "سكري"
		if got, err := client.Product(t.Context(), store, "5", shop.ForGate); !reflect.DeepEqual(got, want) || err != nil {
			t.Errorf("%s: got %+v, %v; want %+v", changes, got, err, want)
		}
	}
}

func TestCategoriesAtEveryDepth(t *testing.T) {
	dates := connect(t)
	food := dates.AddCategory("Food", "")
	fruit := dates.AddCategory("Fruit", food)
	dried := dates.AddCategory("Dried", fruit)
	got, err := dates.client.Categories(t.Context(), store, shop.ForGate)
	want := []shop.Category{{ID: food, Name: "Food"}, {ID: fruit, Name: "Fruit", Parent: food}, {ID: dried, Name: "Dried", Parent: fruit}}
	if !reflect.DeepEqual(got, want) || err != nil {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestCustomer(t *testing.T) {
	dates := connect(t)
	shopper := dates.NewShopper("Noura")
	expect := func(want shop.Customer) {
		t.Helper()
		dates.PutCart(fakesalla.Cart{Shopper: shopper})
		if got, err := dates.client.Customer(t.Context(), store, shopper.ID, shop.ForEnrichment); !reflect.DeepEqual(got, want) || err != nil {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
	expect(shop.Customer{Notifications: shop.Enabled, Groups: []shop.GroupID{}})
	dates.PutCustomer(fakesalla.Customer{Shopper: shopper, Language: "EN", NotificationsOff: true, Groups: []shop.GroupID{"4"}})
	expect(shop.Customer{Language: shop.English, Notifications: shop.Disabled, Groups: []shop.GroupID{"4"}})
	dates.PutCustomer(fakesalla.Customer{Shopper: shopper, Language: "ur"})
	expect(shop.Customer{Notifications: shop.Enabled, Groups: []shop.GroupID{}})
}

func TestCustomersHaveTheirOwnLimit(t *testing.T) {
	dates := connect(t)
	shopper := dates.PutCart(fakesalla.Cart{Shopper: dates.NewShopper("Noura")}).Shopper
	read := func() error {
		return errorOf(dates.client.Customer(t.Context(), store, shopper.ID, shop.ForEnrichment))
	}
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
