package storefront

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/awda/awda/workflow/shop"
)

func (s *Shop) orderList(r *http.Request) (Call, replyJSON) {
	query := r.URL.Query()
	call := Call{Kind: OrderList, Page: pageNumber(query), Customer: shop.CustomerID(query.Get("customer_id")), Keyword: query.Get("keyword")}
	from, fromErr := time.ParseInLocation(time.DateOnly, cmp.Or(query.Get("from_date"), "0001-01-01"), riyadh)
	to, toErr := time.ParseInLocation(time.DateOnly, cmp.Or(query.Get("to_date"), "9999-12-31"), riyadh)
	if fromErr != nil || toErr != nil {
		return call, invalidFields()
	}
	orders := slices.DeleteFunc(s.findOrders(call.Customer, call.Keyword), func(order Order) bool {
		return order.PlacedAt.Before(from) || !order.PlacedAt.Before(to.AddDate(0, 0, 1))
	})
	slices.SortFunc(orders, func(a, b Order) int { return cmp.Or(a.PlacedAt.Compare(b.PlacedAt), cmp.Compare(a.ID, b.ID)) })
	if query.Get("sort_by") != "created_at-asc" {
		slices.Reverse(orders)
	}
	return call, paged(orders, query, func(order Order) orderJSON {
		row := order.row()
		if order.Garbled {
			row.Date.Date = "?"
		}
		return row
	})
}

func (s *Shop) orderDetails(r *http.Request) (Call, replyJSON) {
	call := Call{Kind: OrderDetails, Order: shop.OrderID(r.PathValue("id"))}
	order, ok := lookUp(s, s.orders, call.Order)
	if !ok {
		return call, notFound()
	}
	return call, success(order.wire(order.Shopper.full()))
}
