package salla

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/shop"
)

const (
	ordersPath         = "/orders"
	ordersPerPage      = 30
	maxOrderPages      = 5    // of one person's orders
	maxStoreOrderPages = 20   // of everyone's, in one read by the gate
	farDays            = 3000 // how many days to come may stand as the end of a list that has none
)

// Orders lists a person's orders since the given time, newest first. Salla filters by whole days, so some may be older.
// A missed order would mean a reminder after payment, so either the list is complete or the read fails. For a person
// without a customer id or a phone it fails with shop.ErrUnsearchable.
//
// The gate calls it after Cart, and says for what purpose that was called.
func (c *Client) Orders(
	ctx context.Context, store shop.StoreID, person shop.Person, since time.Time, after shop.Purpose,
) (_ []shop.Order, err error) {
	defer wrap(&err, "list orders")
	search := orderList(since, time.Time{}, costAfter(after))
	if err := narrowTo(person, search.query); err != nil {
		return nil, err
	}
	return c.allOrders(ctx, store, search, maxOrderPages)
}

// StoreOrders lists every order that may have been placed since the given time, or ever if that is zero. The orders do
// not name their shoppers. Either the list is complete or the read fails.
//
// The gate calls it instead of Orders, and says for what purpose it has called Cart, if it has.
func (c *Client) StoreOrders(ctx context.Context, store shop.StoreID, since time.Time, after shop.Purpose) (_ []shop.Order, err error) {
	defer wrap(&err, "list the store's orders")
	orders, err := c.allOrders(ctx, store, orderList(since, time.Time{}, costAfter(after)), maxStoreOrderPages)
	return slices.DeleteFunc(orders, func(order shop.Order) bool { return order.PlacedAt.Add(zoneSlip).Before(since) }), err
}

// OrderPages returns a function that reads the next page of everyone's orders at each call, newest first. The list begins
// some days before the given time, and its Total counts all of those days' orders. None names its person: Order does.
//
// Salla may keep the answer to a query. So that it cannot give an old one, each list ends on another day, far in the future.
func (c *Client) OrderPages(store shop.StoreID, since time.Time) func(context.Context) (shop.Page[shop.Order], error) {
	orders := orderList(since, c.now().AddDate(0, 0, 1+int(c.orderLists.Add(1)%farDays)), oneCall(shop.ForGate))
	orders.trim = nil
	number := 0
	return func(ctx context.Context) (_ shop.Page[shop.Order], err error) {
		defer wrap(&err, "list the store's newest orders")
		number++
		return orders.page(ctx, c, store, number)
	}
}

// costAfter is the cost of a first page of orders that follows the read of a cart for some purpose.
func costAfter(purpose shop.Purpose) quota.Cost {
	switch purpose {
	case shop.ForGate:
		return quota.Cost{Purpose: purpose} // withOrdersPage has paid for it
	case shop.ForSpare:
		return oneCall(purpose)
	default:
		return oneCall(shop.ForGate)
	}
}

// withOrdersPage is the cost of one call and, for the gate, of the first page of Orders after it.
func withOrdersPage(purpose shop.Purpose) quota.Cost {
	cost := oneCall(purpose)
	if purpose == shop.ForGate {
		cost.Calls++
	}
	return cost
}

func (c *Client) allOrders(ctx context.Context, store shop.StoreID, search list[shop.Order], maxPages int) ([]shop.Order, error) {
	rows, err := search.all(ctx, c, store, maxPages)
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
	slices.SortStableFunc(orders, newerFirst)
	return orders, nil
}

// OrderHistory reads one page of all the orders that a person has ever placed, and reports whether there are more. It
// fails with shop.ErrUnsearchable where Orders does.
func (c *Client) OrderHistory(ctx context.Context, store shop.StoreID, person shop.Person) (_ []shop.Order, more bool, err error) {
	defer wrap(&err, "look for an earlier order")
	search := orderList(time.Time{}, time.Time{}, oneCall(shop.ForGate))
	if err := narrowTo(person, search.query); err != nil {
		return nil, false, err
	}
	page, err := search.page(ctx, c, store, 1)
	return page.Rows, !page.Last && len(page.Rows) > 0 || len(page.Skipped) > 0, err
}

// narrowTo limits a list of orders to a person's. Salla's keyword does not match an email.
func narrowTo(person shop.Person, query url.Values) error {
	switch {
	case person.Customer != "":
		query.Set("customer_id", string(person.Customer))
	case person.Phone != "":
		query.Set("keyword", phoneKeyword(person.Phone))
	default:
		return shop.ErrUnsearchable
	}
	return nil
}

// RecentOrders reads one page of everyone's orders between two times, newest first; a
// zero until sets no end. Some may lie outside, and none names its person: Order does.
// Salla gives a list's pages only in order.
func (c *Client) RecentOrders(
	ctx context.Context, store shop.StoreID, since, until time.Time, page int,
) (_ shop.Page[shop.Order], err error) {
	defer wrap(&err, "list recent orders")
	return orderList(since, until, oneCall(shop.ForSweep)).page(ctx, c, store, page)
}

// OrderListLimits describes RecentOrders. Salla filters by whole days, and orderList asks for a day more.
func (*Client) OrderListLimits() shop.ListLimits {
	return shop.ListLimits{PagesExpire: 15 * time.Minute, Precision: 48 * time.Hour, DatedEarly: zoneSlip}
}

// Order reads an order with its person and the carts that it names. It fails
// with shop.ErrNotFound only if Salla itself says that there is no such order.
func (c *Client) Order(ctx context.Context, store shop.StoreID, id shop.OrderID, purpose shop.Purpose) (shop.Order, error) {
	return c.order(ctx, store, id, oneCall(purpose))
}

// UnpaidOrder is Order for one that its shopper may be reminded to pay, so it must have a status. For the gate it also
// pays for the first page of Orders, as Cart does.
func (c *Client) UnpaidOrder(ctx context.Context, store shop.StoreID, id shop.OrderID, purpose shop.Purpose) (shop.Order, error) {
	order, err := c.order(ctx, store, id, withOrdersPage(purpose))
	if err == nil && order.Status == "" {
		return shop.Order{}, fmt.Errorf("read order: %w", unreadableError("status"))
	}
	return order, err
}

func (c *Client) order(ctx context.Context, store shop.StoreID, id shop.OrderID, cost quota.Cost) (_ shop.Order, err error) {
	defer wrap(&err, "read order")
	data, err := c.details(ctx, store, string(id), request{
		path: ordersPath, query: url.Values{"format": {"light"}}, scope: readOrders, cost: cost,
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

// orderList covers the whole days from one time to another, of which either may be zero.
// Salla does not say whether a date filter includes its own day, so each asks for a day more.
func orderList(since, until time.Time, cost quota.Cost) list[shop.Order] {
	orders := list[shop.Order]{
		request: request{path: ordersPath, query: url.Values{"sort_by": {"created_at-desc"}}, scope: readOrders, cost: cost},
		perPage: ordersPerPage,
		readRow: readDatedOrder,
	}
	if !since.IsZero() {
		firstDay := startOfDay(since.Add(-zoneSlip))
		orders.query.Set("from_date", firstDay.AddDate(0, 0, -1).Format(time.DateOnly))
		orders.trim = func(page *shop.Page[shop.Order]) { dropOrdersBefore(firstDay, page) }
	}
	if !until.IsZero() {
		orders.query.Set("to_date", startOfDay(until.Add(zoneSlip)).AddDate(0, 0, 1).Format(time.DateOnly))
	}
	return orders
}

func startOfDay(t time.Time) time.Time {
	year, month, day := t.In(riyadh).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, riyadh)
}

// dropOrdersBefore removes the orders of the extra day that orderList asked for. It ends the list once a sorted page
// has two such orders. One is not enough, since a single order may be misdated.
func dropOrdersBefore(firstDay time.Time, page *shop.Page[shop.Order]) {
	listed := len(page.Rows)
	newestFirst := slices.IsSortedFunc(page.Rows, newerFirst)
	page.Rows = slices.DeleteFunc(page.Rows, func(order shop.Order) bool { return order.PlacedAt.Before(firstDay) })
	page.Last = page.Last || newestFirst && listed-len(page.Rows) > 1
}

func newerFirst(a, b shop.Order) int { return b.PlacedAt.Compare(a.PlacedAt) }

// readDatedOrder reads an order of the API, where no event's time can stand in for its date.
func readDatedOrder(data gjson.Result) (shop.Order, error) {
	order, err := readOrder(data)
	if err == nil && order.PlacedAt.IsZero() {
		return shop.Order{}, unreadableError("date")
	}
	return order, err
}
