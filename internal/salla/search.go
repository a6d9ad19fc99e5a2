package salla

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/workflow/shop"
)

const (
	ordersPerPage = 30
	maxOrderPages = 5

	// defaultPerPage is the length of a full page if Salla ignores per_page.
	defaultPerPage = 15
)

var errTooManyOrders = errors.New("the list goes on past page " + strconv.Itoa(maxOrderPages))

// Orders lists a person's orders since the given time, newest first. Salla
// filters by whole days, so some may be older. A missed order would mean a
// reminder after payment, so the list is complete or the read fails.
func (c *Client) Orders(ctx context.Context, store shop.StoreID, person shop.Person, since time.Time) ([]shop.Order, error) {
	query := url.Values{
		"from_date": {since.Add(-zoneSlip).In(riyadh).Format(time.DateOnly)},
		"sort_by":   {"created_at-desc"},
		"per_page":  {strconv.Itoa(ordersPerPage)},
	}
	switch {
	case person.Customer != "":
		query.Set("customer_id", string(person.Customer))
	case person.Phone != "":
		query.Set("keyword", strings.TrimPrefix(string(person.Phone), "+"))
	case person.Email != "":
		query.Set("keyword", string(person.Email))
	default:
		return nil, nil
	}
	orders, err := c.listOrders(ctx, store, query)
	if err != nil {
		return nil, fmt.Errorf("salla: list orders: %w", err)
	}
	slices.SortStableFunc(orders, func(a, b shop.Order) int { return b.PlacedAt.Compare(a.PlacedAt) })
	return orders, nil
}

func (c *Client) listOrders(ctx context.Context, store shop.StoreID, query url.Values) ([]shop.Order, error) {
	var orders []shop.Order
	seen := map[shop.OrderID]bool{} // a new order pushes a row onto the next page
	for page := 1; page <= maxOrderPages; page++ {
		query.Set("page", strconv.Itoa(page))
		reply, err := c.call(ctx, store, "/orders", query)
		if err != nil {
			return nil, err
		}
		rows, err := readOrderPage(reply, page)
		if err != nil {
			return nil, err
		}
		for _, order := range rows {
			if !seen[order.ID] {
				seen[order.ID] = true
				orders = append(orders, order)
			}
		}
		if !hasNextPage(reply.Get("pagination"), page, len(rows), len(orders)) {
			return orders, nil
		}
	}
	return nil, errTooManyOrders
}

func readOrderPage(reply gjson.Result, page int) ([]shop.Order, error) {
	if current, ok := readCount(reply.Get("pagination"), "currentPage", "current_page"); ok && current != page {
		return nil, fmt.Errorf("asked for page %d and got page %d", page, current)
	}
	list := reply.Get("data")
	if !list.IsArray() {
		return nil, unreadableError("data")
	}
	var orders []shop.Order
	for _, row := range list.Array() {
		order, err := readOrder(row)
		if err != nil {
			return nil, err
		}
		if order.PlacedAt.IsZero() {
			return nil, unreadableError("date")
		}
		orders = append(orders, order)
	}
	return orders, nil
}

// hasNextPage takes the best sign that the reply gives. A link is only a sign:
// following it would send the token wherever it points.
func hasNextPage(pagination gjson.Result, page, rowsOnPage, rowsSoFar int) bool {
	if pages, ok := readCount(pagination, "totalPages", "total_pages"); ok {
		return page < pages
	}
	if first(pagination, "next", "links.next").Exists() {
		return true
	}
	if total, ok := readCount(pagination, "total"); ok {
		return rowsSoFar < total
	}
	return rowsOnPage >= defaultPerPage
}

func readCount(object gjson.Result, paths ...string) (int, bool) {
	count, err := strconv.Atoi(scalar(first(object, paths...)))
	return count, err == nil
}
