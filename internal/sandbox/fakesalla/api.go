package fakesalla

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

const (
	defaultPerPage = 15
	maxPerPage     = 60
)

// endpoint handles one route. It returns the record of the call and the reply. It must change
// nothing itself, since the call may yet be refused: a write goes in the reply's commit function.
type endpoint func(*Shop, *http.Request) (Call, replyJSON)

func (s *Salla) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /admin/v2/store/info", s.handle("", (*Shop).storeInfo))
	mux.Handle("GET /admin/v2/carts/abandoned", s.handle("carts.read", (*Shop).cartList))
	mux.Handle("GET /admin/v2/carts/abandoned/{id}", s.handle("carts.read", (*Shop).cartDetails))
	mux.Handle("GET /admin/v2/orders", s.handle("orders.read", (*Shop).orderList))
	mux.Handle("GET /admin/v2/orders/{id}", s.handle("orders.read", (*Shop).orderDetails))
	mux.Handle("GET /admin/v2/products/{id}", s.handle("products.read", (*Shop).productDetails))
	mux.Handle("GET /admin/v2/products", s.handle("products.read", (*Shop).productList))
	mux.Handle("GET /admin/v2/categories", s.handle("categories.read", (*Shop).categoryList))
	mux.Handle("GET /admin/v2/customers/groups", s.handle("customers.read", (*Shop).groupList))
	mux.Handle("GET /admin/v2/customers/{id}", s.handle("customers.read", (*Shop).customerDetails))
	mux.Handle("GET /admin/v2/webhooks/events", s.handle("webhooks.read", (*Shop).eventList))
	mux.Handle("GET /admin/v2/webhooks", s.handle("webhooks.read", (*Shop).hookList))
	mux.Handle("POST /admin/v2/webhooks/subscribe", s.handle("webhooks.read_write", (*Shop).subscribe))
	mux.Handle("POST /admin/v2/coupons", s.handle("marketing.read_write", (*Shop).makeCoupon))
	mux.Handle("GET /admin/v2/coupons", s.handle("marketing.read", (*Shop).couponList))
	mux.Handle("DELETE /admin/v2/coupons/{id}", s.handle("marketing.read_write", (*Shop).removeCoupon))
	mux.HandleFunc("POST /oauth2/token", s.refresh)
	mux.HandleFunc("GET /products/{id}/{name}", servePicture)
	mux.HandleFunc("GET /embedded/app", s.dashboard)
	mux.HandleFunc("GET /oauth2/user/info", s.userInfo)
	mux.HandleFunc("POST /exchange-authority/v1/introspect", s.introspect)
	return mux
}

func (s *Salla) handle(scope string, answer endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		owner := s.owner(token)
		if owner == nil || !isBearer {
			s.send(w, response{status: http.StatusUnauthorized, body: encode(unauthorized(invalidToken))})
			return
		}
		at := s.now()
		call, reply := answer(owner, r)
		call.At = at
		header := http.Header{}
		if refusal, refused := owner.admit(call, token, scope, header); refused {
			reply, call.Said = refusal, ""
		}
		fault := owner.begin(&call)
		if reply.commit != nil && (fault == nil || fault.Applied) {
			reply.commit()
		}
		if fault != nil {
			owner.finish(w, r, &call, fault.response(header))
			return
		}
		owner.finish(w, r, &call, response{status: reply.Status, header: header, body: encode(reply)})
	}
}

// admit checks a call's token and takes it from the quota, which it reports in the header.
func (s *Shop) admit(call Call, token, scope string, header http.Header) (refusal replyJSON, refused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if message := s.access.authError(token, scope, call.At); message != "" {
		return unauthorized(message), true
	}
	wait := s.quota.take(call.At, call.Kind == CustomerDetails || call.Kind == GroupList)
	if quirks := s.quirks(); !quirks.NoQuotaHeaders {
		s.quota.report(header, cmp.Or(quirks.StatedQuota, s.quota.perMinute))
	}
	if wait > 0 {
		header.Set("Retry-After", wholeSeconds(wait))
		return failure(http.StatusTooManyRequests, "error", "Too many requests"), true
	}
	return replyJSON{}, false
}

func unauthorized(message string) replyJSON {
	return failure(http.StatusUnauthorized, "Unauthorized", message)
}

func (s *Shop) storeInfo(*http.Request) (Call, replyJSON) {
	return Call{Kind: StoreInfo}, success(storeJSON{
		ID: numeral(s.merchant), Name: s.name, Plan: "pro", Status: "active", Currency: defaultCurrency, Domain: shopURL,
		Avatar: shopURL + "/logo.png", Email: string(s.OwnAddress()),
	})
}

// paged replies with the page of the records that the query asks for.
func paged[Record, Row any](records []Record, query url.Values, row func(Record) Row) replyJSON {
	size, page := min(positive(query.Get("per_page"), defaultPerPage), maxPerPage), pageNumber(query)
	rows := []Row{}
	for i := (page - 1) * size; i < min(page*size, len(records)); i++ {
		rows = append(rows, row(records[i]))
	}
	reply := success(rows)
	reply.Pagination = &paginationJSON{
		Count: len(rows), Total: len(records), PerPage: size, CurrentPage: page, TotalPages: max(1, (len(records)+size-1)/size),
	}
	return reply
}

func pageNumber(query url.Values) int { return positive(query.Get("page"), 1) }

func positive(text string, fallback int) int {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 1 {
		return fallback
	}
	return int(n)
}
