package salla_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/shop"
)

const sallaNotFound = `{"status":404,"success":false,"error":{"code":"error","message":"غير متوفر"}}`

func TestCartReplies(t *testing.T) {
	active := with(fullCart, `{"status":"active"}`)
	for name, tt := range map[string]struct {
		status   int
		body     string
		want     shop.CartStatus // empty for an error
		notFound bool
	}{
		"active":         {200, succeeded(active), "active", false},
		"unknown status": {200, succeeded(with(active, `{"status":"frozen"}`)), "frozen", false},
		"purchased but unreadable": {
			200, succeeded(with(active, `{"status":"purchased","total":"?","customer":1,"updated_at":1}`)), "purchased", false,
		},
		"active but unreadable": {200, succeeded(with(active, `{"customer":1}`)), "", false},
		"active but undated":    {200, succeeded(with(active, `{"created_at":null,"updated_at":null}`)), "", false},
		"no status":             {200, succeeded(fullCart), "", false},
		"rounded id":            {200, succeeded(with(active, `{"id":9007199254740993000}`)), "", false},
		"no data":               {200, succeeded(`[]`), "", false},
		"success false":         {200, with(succeeded(active), `{"success":false}`), "", false},
		"cut short":             {200, strings.TrimSuffix(succeeded(active), "}"), "", false},
		"too long":              {200, succeeded(active) + strings.Repeat(" ", 4<<20), "", false},
		"Salla's 404":           {404, sallaNotFound, "", true},
		"Salla's numeric 404":   {404, `{"success":false,"error":{"code":404}}`, "", true},
		"a proxy's 404":         {404, `<h1>Not Found</h1>`, "", false},
		"a gateway's 404":       {404, `{"error":{"message":"no route"}}`, "", false},
		"404 only in the body":  {200, sallaNotFound, "", false},
		"server error":          {500, sallaNotFound, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			cart, err := clientOf(t, new(books), replying(tt.status, tt.body)).Cart(t.Context(), store, wantCart().ID, shop.ForGate)
			if cart.Status != tt.want || (err != nil) != (tt.want == "") || errors.Is(err, shop.ErrNotFound) != tt.notFound {
				t.Errorf("status %q and error %v; want status %q, not found %t", cart.Status, err, tt.want, tt.notFound)
			}
		})
	}
}

func TestNoCallIsMade(t *testing.T) {
	unexpected := func(_ http.ResponseWriter, r *http.Request) { t.Errorf("called %s", r.URL) }
	client := clientOf(t, new(books), unexpected)
	if _, err := client.Cart(t.Context(), store, "../../orders", shop.ForGate); err == nil {
		t.Error("a path was taken for a cart id")
	}
	for _, guest := range []shop.Person{{Name: "Noura"}, {Email: noura.Email}} {
		_, listErr := client.Orders(t.Context(), store, guest, sent, shop.ForGate)
		_, _, historyErr := client.OrderHistory(t.Context(), store, guest)
		if !errors.Is(listErr, shop.ErrUnsearchable) || !errors.Is(historyErr, shop.ErrUnsearchable) {
			t.Errorf("the orders of %+v: %v and %v", guest, listErr, historyErr)
		}
	}
	if page, err := client.FindCarts(t.Context(), store, shop.Person{Email: noura.Email}); !page.Last || page.Rows != nil || err != nil {
		t.Errorf("carts of an email = %+v, %v", page, err)
	}
	if _, err := client.Carts(t.Context(), store, 0); err == nil {
		t.Error("page 0 was taken for a page")
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	var calls atomic.Int32
	client := clientOf(t, new(books), func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusFound)
	})
	if _, err := client.Profile(t.Context(), store); err == nil || calls.Load() != 1 {
		t.Errorf("%d calls and error %v, want one call and an error", calls.Load(), err)
	}
}

func TestProfileNeedsAName(t *testing.T) {
	if profile, err := clientOf(t, new(books), replying(200, succeeded(`[]`))).Profile(t.Context(), store); err == nil {
		t.Errorf("got %+v, want an error", profile)
	}
}

func TestThrottling(t *testing.T) {
	reset := func(wait time.Duration) string { return strconv.FormatInt(sent.Add(wait).Unix(), 10) }
	for _, tt := range []struct {
		retryAfter, reset string
		want              time.Duration
	}{
		{"7", reset(40 * time.Second), 7 * time.Second},
		{sent.Add(9 * time.Second).Format(http.TimeFormat), "", 9 * time.Second},
		{"", reset(40 * time.Second), 40 * time.Second},
		{"soon", reset(40 * time.Second), 40 * time.Second},
		{"", reset(-time.Hour), time.Second},
		{"0", "", time.Second},
		{"999999", "", time.Hour},
		{"", "99999999999999", time.Hour},
		{"", "", time.Minute},
	} {
		client := clientOf(t, new(books), func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Date", sent.Format(http.TimeFormat))
			w.Header().Set("Retry-After", tt.retryAfter)
			w.Header().Set("X-RateLimit-Reset", tt.reset)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		_, err := client.Orders(t.Context(), store, noura, sent, shop.ForGate)
		if throttled, ok := errors.AsType[*shop.ThrottledError](err); !ok || throttled.Wait != tt.want || !throttled.Called {
			t.Errorf("Retry-After %q, reset %q: got %v, want a wait of %v", tt.retryAfter, tt.reset, err, tt.want)
		}
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"dropped connection": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"echo": func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusUnprocessableEntity)
			fmt.Fprintf(w, `{"success":false,"error":{"message":%q}}`, r.URL.RawQuery+r.Header.Get("Authorization"))
		},
	} {
		_, err := clientOf(t, new(books), handler).Orders(t.Context(), store, shop.Person{Phone: noura.Phone}, sent, shop.ForGate)
		if err == nil || strings.Contains(err.Error(), "551234567") || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %v, want an error without the phone or the token", name, err)
		}
	}
}

func TestOrdersQuery(t *testing.T) {
	midnight := time.Date(2026, 3, 9, 21, 0, 0, 0, time.UTC) // 10 March begins in Riyadh
	for _, tt := range []struct {
		person             shop.Person
		since              time.Time
		field, value, from string
	}{
		{noura, midnight.Add(3 * time.Hour), "customer_id", "77", "2026-03-09"},
		{shop.Person{Phone: noura.Phone, Email: noura.Email}, midnight.Add(3*time.Hour - time.Second), "keyword", "966551234567", "2026-03-08"},
	} {
		want := url.Values{tt.field: {tt.value}, "from_date": {tt.from}, "sort_by": {"created_at-desc"}, "per_page": {"30"}, "page": {"1"}}
		client := clientOf(t, new(books), func(w http.ResponseWriter, r *http.Request) {
			if diff := cmp.Diff(want, r.URL.Query()); diff != "" || r.URL.Path != "/admin/v2/orders" {
				t.Errorf("%s (-want +got):\n%s", r.URL.Path, diff)
			}
			fmt.Fprint(w, succeeded(`[]`))
		})
		if orders, err := client.Orders(t.Context(), store, tt.person, tt.since, shop.ForGate); len(orders) != 0 || err != nil {
			t.Errorf("got %v, %v; want no orders", orders, err)
		}
	}
}

// orderPage lists orders from..to, oldest first: a higher id is a later order.
func orderPage(from, to int, pagination string) string {
	var rows []string
	for id := from; id <= to; id++ {
		rows = append(rows, fmt.Sprintf(`{"id":%d,"date":%q}`, id, sent.Add(time.Duration(id)*time.Minute).Format(time.RFC3339)))
	}
	return `{"success":true,"data":[` + strings.Join(rows, ",") + `],"pagination":` + pagination + `}`
}

func TestOrdersPaging(t *testing.T) {
	const fails = -1
	endless := orderPage(1, 1, `{"next":2}`)
	for name, tt := range map[string]struct {
		pages []string
		want  int
	}{
		"totalPages": {
			[]string{
				orderPage(1, 2, `{"currentPage":1,"totalPages":2,"links":[]}`),
				orderPage(3, 3, `{"currentPage":2,"totalPages":2,"links":["a"]}`),
			},
			3,
		},
		"total_pages":   {[]string{orderPage(1, 2, `{"total_pages":"2"}`), orderPage(3, 3, `{"total_pages":"2"}`)}, 3},
		"links.next":    {[]string{orderPage(1, 2, `{"links":{"next":"/other"}}`), orderPage(3, 3, `{"links":{"previous":"/other"}}`)}, 3},
		"lone next":     {[]string{orderPage(1, 2, `{"next":"/other"}`), orderPage(3, 3, `{"next":null}`)}, 3},
		"total":         {[]string{orderPage(1, 2, `{"total":3,"perPage":2}`), orderPage(3, 3, `{"total":3,"perPage":2}`)}, 3},
		"wrongly empty": {[]string{orderPage(1, 0, `{"total":1,"totalPages":1}`)}, fails},
		"vanished page": {[]string{orderPage(1, 2, `{"totalPages":2}`), succeeded(`[]`)}, fails},
		"no pagination": {[]string{orderPage(1, 30, `null`), orderPage(31, 45, `[]`), orderPage(46, 46, `{}`)}, 46},
		"one full page": {[]string{orderPage(1, 30, `{"totalPages":1}`)}, 30},
		"shifted rows":  {[]string{orderPage(1, 2, `{"totalPages":2}`), orderPage(2, 3, `{"totalPages":2}`)}, 3},
		"endless":       {[]string{endless, endless, endless, endless, endless}, fails},
		"same page again": {
			[]string{orderPage(1, 2, `{"currentPage":1,"totalPages":2}`), orderPage(1, 2, `{"currentPage":1,"totalPages":2}`)}, fails,
		},
		"bad second page": {[]string{orderPage(1, 2, `{"totalPages":2}`), `<html>`}, fails},
		"null list":       {[]string{succeeded(`null`)}, fails},
		"object as list":  {[]string{succeeded(fullOrder)}, fails},
		"row without id":  {[]string{succeeded(`[{"date":"2026-03-10"}]`)}, fails},
		"undated row":     {[]string{succeeded(`[{"id":1}]`)}, fails},
		"odd total":       {[]string{succeeded(`[{"id":1,"date":"2026-03-10","total":"?"}]`)}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			client := clientOf(t, new(books), func(w http.ResponseWriter, r *http.Request) {
				page := int(calls.Add(1))
				if page > len(tt.pages) || r.URL.Query().Get("page") != strconv.Itoa(page) {
					t.Errorf("call %d is for %s", page, r.URL)
					return
				}
				fmt.Fprint(w, tt.pages[page-1])
			})
			orders, err := client.Orders(t.Context(), store, noura, sent, shop.ForGate)
			if (err != nil) != (tt.want == fails) || len(orders) != max(tt.want, 0) {
				t.Fatalf("got %d orders and error %v, want %d", len(orders), err, tt.want)
			}
			for i, order := range orders {
				if want := strconv.Itoa(tt.want - i); string(order.ID) != want {
					t.Errorf("order %d is %s, want %s", i, order.ID, want)
				}
			}
		})
	}
}
