package fakesalla_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/shop"
)

var now = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

func start(t *testing.T) (*fakesalla.Salla, *fakesalla.Shop) {
	t.Helper()
	salla, err := fakesalla.Start(fakesalla.Config{Now: func() time.Time { return now }, Secret: "sesame"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(salla.Close)
	dates := salla.OpenShop("Dates")
	dates.Authorized()
	return salla, dates
}

// get returns the reply's status, or 0 if there was no reply, and its data.
func get[Data any](t *testing.T, salla *fakesalla.Salla, token, path string) (int, Data) {
	t.Helper()
	var reply struct{ Data Data }
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, salla.URL()+"/admin/v2"+path, nil)
	request.RequestURI = ""
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, reply.Data
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		t.Errorf("%s: %v", path, err)
	}
	return response.StatusCode, reply.Data
}

type resource struct {
	ID     json.Number
	Status json.RawMessage
}

func TestTokensOpenTheirOwnShopOnly(t *testing.T) {
	salla, dates := start(t)
	honey := salla.OpenShop("Honey")
	honey.Authorized()
	path := "/carts/abandoned/" + string(dates.PutCart(fakesalla.Cart{}).ID)
	expect := func(token string, want int) {
		t.Helper()
		if got, _ := get[resource](t, salla, token, path); got != want {
			t.Errorf("status %d, want %d", got, want)
		}
	}
	expect(dates.AccessToken(), http.StatusOK)
	expect("unknown", http.StatusUnauthorized)
	dates.RevokeTokens()
	expect(dates.AccessToken(), http.StatusUnauthorized)
	expect(honey.AccessToken(), http.StatusNotFound)
}

func TestHookRunsAfterTheReplyIsFixed(t *testing.T) {
	salla, dates := start(t)
	cart := dates.PutCart(fakesalla.Cart{})
	path := "/carts/abandoned/" + string(cart.ID)
	dates.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
		dates.PutCart(fakesalla.Cart{ID: call.Cart, Status: shop.CartPurchased})
		return nil
	})
	for _, want := range []string{`"active"`, `"purchased"`} {
		if _, got := get[resource](t, salla, dates.AccessToken(), path); string(got.Status) != want {
			t.Errorf("status %s, want %s", got.Status, want)
		}
	}
	dates.OnCall(func(fakesalla.Call) *fakesalla.Fault { return &fakesalla.Fault{Status: 503} })
	if status, _ := get[resource](t, salla, dates.AccessToken(), "/orders?customer_id=7"); status != 503 {
		t.Errorf("status %d, want the fault's", status)
	}

	read := fakesalla.Call{Kind: fakesalla.CartDetails, At: now, Cart: cart.ID, Said: shop.CartActive, Status: 200}
	reread := read
	reread.Said = shop.CartPurchased
	search := fakesalla.Call{Kind: fakesalla.OrderList, At: now, Page: 1, Customer: "7", Status: 503}
	if diff := cmp.Diff([]fakesalla.Call{read, reread, search}, dates.Calls()); diff != "" {
		t.Errorf("calls (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]fakesalla.Call{read, reread}, dates.Reads(cart.ID)); diff != "" {
		t.Errorf("reads (-want +got):\n%s", diff)
	}
}

func TestCloseEndsAHang(t *testing.T) {
	salla, dates := start(t)
	dates.OnCall(func(fakesalla.Call) *fakesalla.Fault {
		go salla.Close()
		return &fakesalla.Fault{Hang: true}
	})
	if status, _ := get[resource](t, salla, dates.AccessToken(), "/store/info"); status != 0 {
		t.Errorf("status %d, want no reply", status)
	}
}

func TestOrderFilters(t *testing.T) {
	salla, dates := start(t)
	noura, huda := dates.NewShopper("Noura"), dates.NewShopper("Huda")
	midnight := time.Date(2026, 3, 9, 21, 0, 0, 0, time.UTC) // 10 March begins in Riyadh
	dates.PutOrder(fakesalla.Order{ID: "1", Shopper: noura, PlacedAt: midnight.Add(-time.Second)})
	dates.PutOrder(fakesalla.Order{ID: "2", Shopper: noura, PlacedAt: midnight})
	dates.PutOrder(fakesalla.Order{ID: "3", Shopper: noura})
	dates.PutOrder(fakesalla.Order{ID: "3", Shopper: huda})
	for query, want := range map[string][]json.Number{
		"":                                {"3", "2", "1"},
		"sort_by=created_at-asc":          {"1", "2", "3"},
		"customer_id=" + string(noura.ID): {"2", "1"},
		"keyword=" + huda.Phone[1:]:       {"3"},
		"keyword=" + huda.Email:           nil,
		"from_date=2026-03-10":            {"3", "2"},
		"to_date=2026-03-09":              {"1"},
		"per_page=2&page=2":               nil, // page 1 was not read
		"per_page=1":                      {"3"},
		"page=9":                          nil,
	} {
		status, rows := get[[]resource](t, salla, dates.AccessToken(), "/orders?"+query)
		var got []json.Number
		for _, row := range rows {
			got = append(got, row.ID)
		}
		if status != http.StatusOK || !slices.Equal(got, want) {
			t.Errorf("%q: status %d and orders %v, want %v", query, status, got, want)
		}
	}
	if status, _ := get[[]resource](t, salla, dates.AccessToken(), "/orders?from_date=today"); status != 422 {
		t.Errorf("a bad date got %d, want 422", status)
	}
}

func TestConcurrentCartsStayApart(t *testing.T) {
	salla, dates := start(t)
	var shoppers sync.WaitGroup
	for range 16 {
		shoppers.Go(func() {
			cart := dates.PutCart(fakesalla.Cart{Shopper: dates.NewShopper("Noura")})
			_, got := get[resource](t, salla, dates.AccessToken(), "/carts/abandoned/"+string(cart.ID))
			if reads := dates.Reads(cart.ID); string(got.ID) != string(cart.ID) || len(reads) != 1 {
				t.Errorf("cart %s: got %s after %d reads", cart.ID, got.ID, len(reads))
			}
		})
	}
	shoppers.Wait()
}

func TestPostDeliversTheSignedBytes(t *testing.T) {
	_, dates := start(t)
	webhook := dates.Event("brand.created", []byte(`{"id":`))
	const want = `{"event":"brand.created","merchant":1000000001,"created_at":"Tue Mar 10 2026 15:00:00 GMT+0300","data":{"id":}`
	signature := fakesalla.Sign("sesame", []byte(want)).Header.Get("X-Salla-Signature")
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err != nil || string(body) != want || r.Header.Get("X-Salla-Signature") != signature {
			t.Errorf("received %s with %v: %v", body, r.Header, err)
		}
		w.WriteHeader(http.StatusTeapot)
	}))
	defer receiver.Close()
	for range 2 {
		if status, err := webhook.Post(t.Context(), receiver.Client(), receiver.URL); status != http.StatusTeapot || err != nil {
			t.Errorf("Post = %d, %v; want the receiver's status", status, err)
		}
	}
}
