package salla_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

// canned answers every request with 200 and itself, without a network.
type canned string

func (c canned) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(string(c)))}, nil
}

func (c canned) client() *salla.Client {
	config := configFor("http://127.0.0.1", new(books))
	config.HTTP = &http.Client{Transport: c}
	return salla.NewClient(config)
}

// readable reports whether a call succeeded, which it may only if Salla said so.
func readable(t *testing.T, body string, err error) bool {
	t.Helper()
	if errors.Is(err, shop.ErrNotFound) {
		t.Error("a reply of 200 said that there is no such thing")
	}
	if err == nil && (!json.Valid([]byte(body)) || !gjson.Get(body, "success").Bool()) {
		t.Error("a reply that reports no success was believed")
	}
	return err == nil
}

// checkFacts requires what the engine and its tables rely on.
func checkFacts(t *testing.T, whole any, person shop.Person, amounts ...shop.Money) {
	t.Helper()
	if encoded, err := json.Marshal(whole); err != nil || strings.Contains(strings.ReplaceAll(string(encoded), `\\`, ""), `\u0000`) {
		t.Errorf("%+v cannot be stored: %v", whole, err)
	}
	phone, _ := shop.ParsePhone(string(person.Phone))
	email, _ := shop.ParseEmail(string(person.Email))
	if phone != person.Phone || email != person.Email || person.Customer == "0" {
		t.Errorf("%#v is not normalised", person)
	}
	for _, money := range amounts {
		if _, err := shop.NewMoney(money.Amount, money.Currency); err != nil && money != (shop.Money{}) {
			t.Errorf("%+v: %v", money, err)
		}
	}
}

func checkCart(t *testing.T, cart shop.Cart) {
	t.Helper()
	checkFacts(t, cart, cart.Person, cart.Total, cart.Subtotal, cart.Discount)
	if cart.ID == "" || cart.UpdatedAt.IsZero() && (cart.Status == "" || cart.Status == shop.CartActive) {
		t.Errorf("a reminder could be planned for %+v", cart)
	}
	if url := strings.ToLower(cart.CheckoutURL); url != "" && !strings.HasPrefix(url, "https://") && !strings.HasPrefix(url, "http://") {
		t.Errorf("a link would lead to %q", cart.CheckoutURL)
	}
}

func checkOrder(t *testing.T, order shop.Order) {
	t.Helper()
	checkFacts(t, order, order.Person, order.Total, order.Discount)
	if order.ID == "" || order.PlacedAt.IsZero() || slices.Contains(order.Carts, "") {
		t.Errorf("%+v cannot be weighed against a cart", order)
	}
}

func FuzzCartReplies(f *testing.F) {
	f.Add(succeeded(with(fullCart, `{"id":5,"status":"active"}`)))
	f.Add(succeeded(`{"id":"5","status":"Purchased","total":[],"customer":"null"}`))
	f.Fuzz(func(t *testing.T, body string) {
		if cart, err := canned(body).client().Cart(t.Context(), store, "5", shop.ForGate); readable(t, body, err) {
			checkCart(t, cart)
			assert.Equal(t, "the id, and whether it has a status", []any{cart.ID, cart.Status != ""}, []any{shop.CartID("5"), true})
		}
	})
}

func FuzzOrderReplies(f *testing.F) {
	f.Add(succeeded(with(fullOrder, `{"id":5}`)))
	f.Add(succeeded(`{"id":5,"date":"2026-03-10","total":9,"currency":"sar","amounts":{"discounts":[{"code":"A","discount":"1.5"}]}}`))
	f.Fuzz(func(t *testing.T, body string) {
		if order, err := canned(body).client().Order(t.Context(), store, "5", shop.ForSweep); readable(t, body, err) {
			checkOrder(t, order)
			assert.Equal(t, "the id", order.ID, "5")
		}
	})
}

func FuzzListReplies(f *testing.F) {
	f.Add(`{"success":true,"data":[` + fullCart + `,{"id":2}],` +
		`"pagination":{"count":2,"total":61,"perPage":60,"currentPage":1,"totalPages":2}}`)
	f.Add(`{"success":true,"data":[` + fullOrder + `,{"id":2,"date":"2026-03-11"}],"pagination":{"links":{"next":null}}}`)
	f.Add(`{"success":true,"data":[],"pagination":{"total":3}}`)
	f.Fuzz(func(t *testing.T, body string) {
		client, rows := canned(body).client(), gjson.Get(body, "data").Array()
		if page, err := client.Carts(t.Context(), store, 1); readable(t, body, err) {
			assert.Equal(t, "rows that were read or skipped", len(page.Rows)+len(page.Skipped), len(rows))
			for _, cart := range page.Rows {
				checkCart(t, cart)
			}
		}
		orders, err := client.Orders(t.Context(), store, noura, sent, shop.ForGate)
		if !readable(t, body, err) {
			return
		}
		for _, row := range rows {
			id := row.Get("id")
			if !slices.ContainsFunc(orders, func(o shop.Order) bool { return string(o.ID) == id.Str || string(o.ID) == id.Raw }) {
				t.Errorf("the gate would miss the order %s", id.Raw)
			}
		}
		for _, order := range orders {
			checkOrder(t, order)
		}
	})
}
