package storefront

import (
	"cmp"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/awda/awda/workflow/shop"
)

const (
	defaultPerPage = 15
	maxPerPage     = 60
	callsPerMinute = 1_000_000
)

// endpoint says what a request asks for, and fixes the reply's content.
type endpoint func(*Shop, *http.Request) (Call, replyJSON)

func (s *Salla) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /admin/v2/store/info", s.handle((*Shop).storeInfo))
	mux.Handle("GET /admin/v2/carts/abandoned/{id}", s.handle((*Shop).cartDetails))
	mux.Handle("GET /admin/v2/orders", s.handle((*Shop).orderList))
	return mux
}

func (s *Salla) handle(answer endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		owner := s.owner(r)
		if owner == nil {
			send(w, failure(http.StatusUnauthorized, "Unauthorized", "The access token is invalid"))
			return
		}
		call, reply := answer(owner, r)
		call.At = s.now()
		var fault Fault
		if injected := owner.begin(&call); injected != nil {
			fault = *injected
			status := cmp.Or(fault.Status, http.StatusInternalServerError)
			reply = failure(status, "error", http.StatusText(status))
		}
		if fault.Hang {
			<-r.Context().Done()
			return
		}
		owner.finish(&call, reply.Status)
		setQuota(w.Header(), s.now(), fault)
		send(w, reply)
	}
}

func (s *Salla) owner(r *http.Request) *Shop {
	token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !ok {
		return nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.tokens[token]
}

// setQuota reports a quota that only a fault exhausts.
func setQuota(header http.Header, now time.Time, fault Fault) {
	remaining := callsPerMinute - 1
	if fault.Status == http.StatusTooManyRequests {
		remaining = 0
	}
	if fault.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(fault.RetryAfter.Seconds()))))
	}
	header.Set("Date", now.UTC().Format(http.TimeFormat))
	header.Set("X-RateLimit-Limit", strconv.Itoa(callsPerMinute))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(remaining))
	header.Set("X-RateLimit-Reset", strconv.FormatInt(now.Add(cmp.Or(fault.RetryAfter, time.Minute)).Unix(), 10))
}

func send(w http.ResponseWriter, reply replyJSON) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(reply.Status)
	_, _ = w.Write(encode(reply)) // the caller may have given up
}

func (s *Shop) storeInfo(*http.Request) (Call, replyJSON) {
	return Call{Kind: StoreInfo}, success(storeJSON{
		ID: numeral(s.merchant), Name: s.name, Plan: "pro", Status: "active", Currency: DefaultCurrency, Domain: shopURL,
	})
}

func (s *Shop) cartDetails(r *http.Request) (Call, replyJSON) {
	call := Call{Kind: CartDetails, Cart: shop.CartID(r.PathValue("id"))}
	cart, ok := s.cart(call.Cart)
	if !ok {
		return call, failure(http.StatusNotFound, "error", "المحتوى غير متوفر")
	}
	details := cart.wire(s.salla.now())
	details.Status, call.Said = cart.Status, cart.Status
	return call, success(details)
}

func (s *Shop) orderList(r *http.Request) (Call, replyJSON) {
	query := r.URL.Query()
	call := Call{Kind: OrderList, Customer: shop.CustomerID(query.Get("customer_id")), Keyword: query.Get("keyword")}
	from, fromErr := time.ParseInLocation(time.DateOnly, cmp.Or(query.Get("from_date"), "0001-01-01"), riyadh)
	to, toErr := time.ParseInLocation(time.DateOnly, cmp.Or(query.Get("to_date"), "9999-12-31"), riyadh)
	if fromErr != nil || toErr != nil {
		return call, failure(http.StatusUnprocessableEntity, "error", "alert.invalid_fields")
	}
	orders := slices.DeleteFunc(s.findOrders(call.Customer, call.Keyword), func(order Order) bool {
		return order.PlacedAt.Before(from) || !order.PlacedAt.Before(to.AddDate(0, 0, 1))
	})
	slices.SortFunc(orders, func(a, b Order) int { return cmp.Or(a.PlacedAt.Compare(b.PlacedAt), cmp.Compare(a.ID, b.ID)) })
	if query.Get("sort_by") != "created_at-asc" {
		slices.Reverse(orders)
	}
	return call, orderPage(orders, query)
}

func orderPage(orders []Order, query url.Values) replyJSON {
	size, page := min(positive(query.Get("per_page"), defaultPerPage), maxPerPage), positive(query.Get("page"), 1)
	rows := []orderJSON{}
	for i := (page - 1) * size; i < min(page*size, len(orders)); i++ {
		rows = append(rows, orders[i].row())
	}
	reply := success(rows)
	reply.Pagination = &paginationJSON{
		Count: len(rows), Total: len(orders), PerPage: size, CurrentPage: page, TotalPages: max(1, (len(orders)+size-1)/size),
	}
	return reply
}

func positive(text string, fallback int) int {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 1 {
		return fallback
	}
	return int(n)
}
