package salla_test

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

func TestAPassOverTheCarts(t *testing.T) {
	dates := connect(t)
	var want []shop.CartID
	for range 130 {
		want = append(want, dates.PutCart(fakesalla.Cart{}).ID)
	}
	want = append(want, dates.PutCart(fakesalla.Cart{Gone: true}).ID)
	garbled := dates.PutCart(fakesalla.Cart{Garbled: true})
	dates.PutCart(fakesalla.Cart{Unlisted: true})
	dates.PutCart(fakesalla.Cart{Status: shop.CartPurchased})

	pass := func() (listed []shop.CartID) {
		var skipped []shop.SkippedRow
		for number := 1; number <= 4; number++ {
			page, err := dates.client.Carts(t.Context(), store, number)
			if err != nil || page.Last != (number >= 3) || page.Pages != 3 {
				t.Fatalf("page %d of %d: last %t, error %v", number, page.Pages, page.Last, err)
			}
			for _, cart := range page.Rows {
				listed = append(listed, cart.ID)
			}
			skipped = append(skipped, page.Skipped...)
		}
		assert.Equal(t, "carts", slices.Sorted(slices.Values(listed)), want)
		assert.Equal(t, "skipped", skipped, []shop.SkippedRow{{ID: string(garbled.ID), Problem: unreadableField("total")}})
		return listed
	}
	first := pass()
	assert.Equal(t, "a second pass", pass(), first)
	dates.Shuffle(rand.New(rand.NewPCG(1, 2)))
	if slices.IsSorted(first) || slices.Equal(pass(), first) {
		t.Error("the order is not arbitrary")
	}
	assert.Equal(t, "second call", dates.Calls()[1], fakesalla.Call{Kind: fakesalla.CartList, At: sent, Page: 2, Status: http.StatusOK})
	if _, err := dates.client.Cart(t.Context(), store, want[130], shop.ForSweep); !errors.Is(err, shop.ErrNotFound) {
		t.Errorf("a cart that is gone gave %v", err)
	}
}

func TestOddPages(t *testing.T) {
	type summary struct {
		Rows, Skipped int
		Last          bool
	}
	rows := func(n int) string { return "[" + strings.Join(slices.Repeat([]string{fullCart}, n), ",") + "]" }
	for name, tt := range map[string]struct {
		page             int
		data, pagination string
		want             *summary // nil for an error
	}{
		"no carts":                {1, `[]`, `{"count":0,"total":0,"totalPages":1}`, &summary{Last: true}},
		"no carts and no pages":   {1, `[]`, `{"total":0,"totalPages":0}`, &summary{Last: true}},
		"past the last page":      {3, `[]`, `{"total":70,"currentPage":3,"totalPages":2}`, &summary{Last: true}},
		"past the total":          {3, `[]`, `{"total":120}`, &summary{Last: true}},
		"empty and unpaged":       {2, `[]`, `null`, &summary{Last: true}},
		"full and unpaged":        {2, rows(15), `null`, &summary{Rows: 15}},
		"shorter than asked":      {2, rows(15), `{"total":40}`, &summary{Rows: 15}},
		"bad rows":                {1, `[7,null,{"id":3},` + fullCart + `]`, `{"totalPages":1}`, &summary{Rows: 1, Skipped: 3, Last: true}},
		"only bad rows":           {1, `[7]`, `{"totalPages":2}`, &summary{Skipped: 1}},
		"empty with a total":      {1, `[]`, `{"total":5,"totalPages":1}`, nil},
		"empty with a count":      {1, `[]`, `{"count":5}`, nil},
		"empty before the last":   {1, `[]`, `{"totalPages":3}`, nil},
		"empty last page":         {3, `[]`, `{"totalPages":3}`, nil},
		"empty within the total":  {3, `[]`, `{"total":121}`, nil},
		"empty with a next page":  {1, `[]`, `{"links":{"next":"/more"}}`, nil},
		"another page":            {2, rows(1), `{"currentPage":1,"totalPages":2}`, nil},
		"null in place of a list": {1, `null`, `{"total":0}`, nil},
		"an object":               {1, `{}`, `null`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			body := `{"success":true,"data":` + tt.data + `,"pagination":` + tt.pagination + `}`
			page, err := clientOf(t, new(books), replying(200, body)).Carts(t.Context(), store, tt.page)
			var got *summary
			if err == nil {
				got = &summary{len(page.Rows), len(page.Skipped), page.Last}
			}
			assert.Equal(t, "page", got, tt.want)
		})
	}
}

func TestListThatIsCutShortWaitsForTheQuotaToRefill(t *testing.T) {
	ctx := t.Context()
	for name, read := range map[string]func(*salla.Client) error{
		"orders":        func(c *salla.Client) error { return errorOf(c.Orders(ctx, store, noura, sent, shop.ForGate)) },
		"groups":        func(c *salla.Client) error { return errorOf(c.Groups(ctx, store, shop.ForSweep)) },
		"categories":    func(c *salla.Client) error { return errorOf(c.Categories(ctx, store, shop.ForSweep)) },
		"subscriptions": func(c *salla.Client) error { return errorOf(c.Subscriptions(ctx, store)) },
		"coupons":       func(c *salla.Client) error { return errorOf(c.FindCoupon(ctx, store, "SALE", shop.ForGate)) },
	} {
		for refusedPage, wait := range map[string]time.Duration{"1": time.Second, "2": 30 * time.Second} {
			t.Run(name+" at page "+refusedPage, func(t *testing.T) {
				client := clientOf(t, new(books), func(w http.ResponseWriter, r *http.Request) {
					if r.URL.Query().Get("page") == refusedPage {
						w.Header().Set("Retry-After", "1")
						w.WriteHeader(http.StatusTooManyRequests)
						return
					}
					row := with(fullOrder, `{"name":"Oud","code":"OTHER"}`)
					replying(200, `{"success":true,"data":[`+row+`],"pagination":{"totalPages":2}}`)(w, r)
				})
				wantThrottle(t, read(client), wait)
			})
		}
	}
}

func TestFindCarts(t *testing.T) {
	dates := connect(t)
	dates.PutCart(fakesalla.Cart{Shopper: dates.NewShopper("Huda")})
	cart := dates.PutCart(fakesalla.Cart{Shopper: dates.NewShopper("Noura")})
	known := personOf(cart.Shopper)
	for i, person := range []shop.Person{known, {Phone: known.Phone}} {
		page, err := dates.client.FindCarts(t.Context(), store, person)
		if err != nil {
			t.Fatal(err)
		}
		assert.Equal(t, "page", page, shop.Page[shop.Cart]{Rows: []shop.Cart{cartOf(cart, "")}, Last: true, Pages: 1, Total: 1})
		assert.Equal(t, "keyword", dates.Calls()[i].Keyword, []string{string(known.Customer), cart.Shopper.Phone[1:]}[i])
	}
}

func TestRecentOrders(t *testing.T) {
	dates := connect(t)
	midnight := time.Date(2026, 3, 9, 21, 0, 0, 0, time.UTC) // 10 March begins in Riyadh
	for range 30 {
		dates.PutOrder(fakesalla.Order{Shopper: dates.NewShopper("Huda")})
	}
	garbled := dates.PutOrder(fakesalla.Order{PlacedAt: midnight, Garbled: true})
	slipped := dates.PutOrder(fakesalla.Order{PlacedAt: midnight.Add(-time.Hour)})
	dates.PutOrder(fakesalla.Order{PlacedAt: midnight.Add(-25 * time.Hour)})

	since := midnight.Add(2 * time.Hour)
	page, err := dates.client.RecentOrders(t.Context(), store, since, time.Time{}, 1)
	if err != nil || len(page.Rows) != 30 || page.Last {
		t.Errorf("page 1: %d rows, last %t, error %v", len(page.Rows), page.Last, err)
	}
	page, err = dates.client.RecentOrders(t.Context(), store, since, time.Time{}, 2)
	if err != nil || len(page.Rows) != 1 || page.Rows[0].ID != slipped.ID || !page.Last {
		t.Errorf("page 2: %+v, error %v", page, err)
	}
	assert.Equal(t, "skipped", page.Skipped, []shop.SkippedRow{{ID: string(garbled.ID), Problem: unreadableField("date")}})
}

func TestOrderDetails(t *testing.T) {
	client := clientOf(t, new(books), func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "path", r.URL.Path, "/admin/v2/orders/3300000007")
		assert.Equal(t, "query", r.URL.Query(), url.Values{"format": {"light"}})
		replying(200, succeeded(fullOrder))(w, r)
	})
	order, err := client.Order(t.Context(), store, wantOrder().ID, shop.ForSweep)
	if err != nil {
		t.Fatal(err)
	}
	assert.Equal(t, "order", order, wantOrder())

	for _, changes := range []string{`{"id":1}`, `{"date":"?"}`, `{"customer":7}`} {
		client := clientOf(t, new(books), replying(200, succeeded(with(fullOrder, changes))))
		if _, err := client.Order(t.Context(), store, wantOrder().ID, shop.ForSweep); err == nil || errors.Is(err, shop.ErrNotFound) {
			t.Errorf("%s: got %v, want a plain failure", changes, err)
		}
	}
}

func TestOnlySallas404OfOneRecordIsNotFound(t *testing.T) {
	records := []string{"gate's cart", "cart", "order", "product", "customer"}
	for _, body := range []string{sallaNotFound, "<h1>Not Found</h1>"} {
		client := clientOf(t, new(books), replying(404, body))
		for name, call := range scopedCalls() {
			want := body == sallaNotFound && slices.Contains(records, name)
			if err := call.run(t.Context(), client); err == nil || errors.Is(err, shop.ErrNotFound) != want {
				t.Errorf("%s: %s gave %v, want not found %t", name, body, err, want)
			}
		}
	}
}

func unreadableField(name string) shop.Explanation {
	return shop.Explanation{
		English:   name + " is missing or unreadable",
		Sentences: []shop.Sentence{{Code: "unreadable_field", Args: map[string]string{"field": name}}},
	}
}
