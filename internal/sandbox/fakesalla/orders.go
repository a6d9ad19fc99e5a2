package fakesalla

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/awda/awda/shop"
)

const (
	maxOrdersPerPage  = 30
	orderListLifetime = 15 * time.Minute
)

func (s *Shop) orderList(r *http.Request) (Call, replyJSON) {
	query := r.URL.Query()
	call := Call{Kind: OrderList, Page: pageNumber(query), Customer: shop.CustomerID(query.Get("customer_id")), Keyword: query.Get("keyword")}
	from, fromErr := time.ParseInLocation(time.DateOnly, cmp.Or(query.Get("from_date"), "0001-01-01"), riyadh)
	to, toErr := time.ParseInLocation(time.DateOnly, cmp.Or(query.Get("to_date"), "9999-12-31"), riyadh)
	if fromErr != nil || toErr != nil {
		return call, invalidFields()
	}
	quirks, now := s.quirks(), s.salla.now()
	if quirks.FromDateExcluded {
		from = from.AddDate(0, 0, 1)
	}
	if !quirks.ToDateExcluded {
		to = to.AddDate(0, 0, 1)
	}
	orders := slices.DeleteFunc(s.findOrders(call.Customer, call.Keyword), func(order Order) bool {
		outside := order.PlacedAt.Before(from) || !order.PlacedAt.Before(to)
		return outside && !quirks.IgnoresDates || quirks.ListLag > 0 && now.Sub(order.PlacedAt) < quirks.ListLag
	})
	slices.SortFunc(orders, func(a, b Order) int { return cmp.Or(a.PlacedAt.Compare(b.PlacedAt), cmp.Compare(a.ID, b.ID)) })
	if query.Get("sort_by") != "created_at-asc" {
		slices.Reverse(orders)
	}
	query.Set("per_page", strconv.Itoa(min(positive(query.Get("per_page"), defaultPerPage), maxOrdersPerPage)))
	filters := maps.Clone(query)
	filters.Del("page")
	cursor, inOrder := s.nextOrderPage(filters.Encode(), call.Page)
	if !inOrder {
		return call, paged(nil, query, s.orderRow)
	}
	reply := paged(s.throughCache(query, orders), query, func(order Order) orderJSON {
		if order.ListLags {
			order = order.Unpaid()
		}
		row := s.orderRow(order)
		row.Date = s.orderDateInAPI(order)
		if order.Garbled {
			row.Date.Date = "?"
		}
		return row
	})
	reply.commit = func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.orderCursors[filters.Encode()] = cursor
	}
	return call, reply
}

// orderCursor is how far one list of orders has been read.
type orderCursor struct {
	openedAt time.Time
	page     int
}

// nextOrderPage reports whether a page of orders is asked for right after the page before
// it, and before the list has expired. Any other page comes back empty, as it does at Salla.
func (s *Shop) nextOrderPage(filters string, page int) (_ orderCursor, inOrder bool) {
	now := s.salla.now()
	if page == 1 {
		return orderCursor{now, page}, true
	}
	last, _ := lookUp(s, s.orderCursors, filters)
	return orderCursor{last.openedAt, page}, page == last.page+1 && now.Sub(last.openedAt) <= orderListLifetime
}

func (s *Shop) orderDetails(r *http.Request) (Call, replyJSON) {
	call := Call{Kind: OrderDetails, Order: shop.OrderID(r.PathValue("id"))}
	order, ok := lookUp(s, s.orders, call.Order)
	if !ok {
		return call, notFound()
	}
	call.Unpaid = order.PendingPayment && !order.Receipt
	details := s.wholeOrder(order, order.Shopper.full())
	details.Date = s.orderDateInAPI(order)
	return call, success(details)
}

func (s *Shop) orderDateInAPI(order Order) dateJSON {
	return date(order.PlacedAt.Add(s.quirks().OrderShift + s.quirks().APIShift))
}
