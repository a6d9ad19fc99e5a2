package salla

import (
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/internal/quota"
	"github.com/awda/awda/workflow/shop"
)

const (
	ordersPath    = "/orders"
	ordersPerPage = 30
	maxOrderPages = 5
)

// Orders lists a person's orders since the given time, newest first. Salla
// filters by whole days, so some may be older. A missed order would mean a
// reminder after payment, so the list is complete or the read fails.
//
// It is the gate's second read: Cart has paid for its first page.
func (c *Client) Orders(ctx context.Context, store shop.StoreID, person shop.Person, since time.Time) (_ []shop.Order, err error) {
	defer wrap(&err, "list orders")
	search := orderList(since, quota.Cost{Purpose: shop.ForGate})
	if !narrowTo(person, search.query) {
		return nil, nil
	}
	rows, err := search.all(ctx, c, store, maxOrderPages)
	if err != nil {
		return nil, err
	}
	var orders []shop.Order
	seen := map[shop.OrderID]bool{} // a new order pushes a row onto the next page
	for _, order := range rows {
		if !seen[order.ID] {
			seen[order.ID] = true
			orders = append(orders, order)
		}
	}
	slices.SortStableFunc(orders, func(a, b shop.Order) int { return b.PlacedAt.Compare(a.PlacedAt) })
	return orders, nil
}

// HasOrdered reports whether a person has ever placed an order.
func (c *Client) HasOrdered(ctx context.Context, store shop.StoreID, person shop.Person) (_ bool, err error) {
	defer wrap(&err, "look for an earlier order")
	search := orderList(time.Time{}, oneCall(shop.ForGate))
	if search.query.Del("from_date"); !narrowTo(person, search.query) {
		return false, nil
	}
	page, err := search.page(ctx, c, store, 1)
	return len(page.Rows)+len(page.Skipped) > 0, err
}

// narrowTo limits a list of orders to a person's, if they can be named.
func narrowTo(person shop.Person, query url.Values) bool {
	switch {
	case person.Customer != "":
		query.Set("customer_id", string(person.Customer))
	case person.Phone != "":
		query.Set("keyword", phoneKeyword(person.Phone))
	case person.Email != "":
		query.Set("keyword", string(person.Email))
	default:
		return false
	}
	return true
}

// RecentOrders reads one page of everyone's orders since the given time, newest
// first. Some may be older, and none names its person: Order does.
func (c *Client) RecentOrders(ctx context.Context, store shop.StoreID, since time.Time, page int) (_ shop.Page[shop.Order], err error) {
	defer wrap(&err, "list recent orders")
	return orderList(since, oneCall(shop.ForSweep)).page(ctx, c, store, page)
}

// Order reads an order with its person and the carts that it names. It fails
// with shop.ErrNotFound only if Salla itself says that there is no such order.
func (c *Client) Order(ctx context.Context, store shop.StoreID, id shop.OrderID) (_ shop.Order, err error) {
	defer wrap(&err, "read order")
	data, err := c.details(ctx, store, string(id), request{
		path: ordersPath, query: url.Values{"format": {"light"}}, scope: readOrders, cost: oneCall(shop.ForSweep),
	})
	if err != nil {
		return shop.Order{}, err
	}
	order, err := readDatedOrder(data)
	if err != nil {
		return shop.Order{}, err
	}
	if order.Person, err = readPerson(data.Get("customer")); err != nil {
		return shop.Order{}, err
	}
	return order, nil
}

func orderList(since time.Time, cost quota.Cost) list[shop.Order] {
	query := url.Values{
		"from_date": {since.Add(-zoneSlip).In(riyadh).Format(time.DateOnly)},
		"sort_by":   {"created_at-desc"},
	}
	return list[shop.Order]{
		request: request{path: ordersPath, query: query, scope: readOrders, cost: cost},
		perPage: ordersPerPage,
		readRow: readDatedOrder,
	}
}

// readDatedOrder reads an order of the API, where no event's time can stand in for its date.
func readDatedOrder(data gjson.Result) (shop.Order, error) {
	order, err := readOrder(data)
	if err == nil && order.PlacedAt.IsZero() {
		return shop.Order{}, unreadableError("date")
	}
	return order, err
}
