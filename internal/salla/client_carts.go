package salla

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

const (
	cartsPath    = "/carts/abandoned"
	cartsPerPage = 60
)

// Cart reads a cart's current state. It fails with shop.ErrNotFound only if
// Salla itself says that there is no such cart.
//
// For the gate it also pays for the first page of Orders, so that nothing waits
// between the two reads.
func (c *Client) Cart(ctx context.Context, store shop.StoreID, id shop.CartID, purpose shop.Purpose) (_ shop.Cart, err error) {
	defer wrap(&err, "read cart")
	data, err := c.details(ctx, store, string(id), request{path: cartsPath, scope: readCarts, cost: withOrdersPage(purpose)})
	if err != nil {
		return shop.Cart{}, err
	}
	cart, err := readCart(data, time.Time{})
	cart.Status = readCartStatus(data)
	switch {
	case cart.Status == "":
		return shop.Cart{}, unreadableError("status")
	case cart.Status == shop.CartActive && err != nil: // any other status is a stop, and needs no more facts
		return shop.Cart{}, err
	default:
		return cart, nil
	}
}

// Carts reads one page of a store's abandoned carts, counting from 1. They come
// in no known order, and without a status.
func (c *Client) Carts(ctx context.Context, store shop.StoreID, page int) (_ shop.Page[shop.Cart], err error) {
	defer wrap(&err, "list carts")
	return cartList(nil, shop.ForSweep).page(ctx, c, store, page)
}

// FindCarts reads the first page of a person's carts. Salla searches by customer
// id or phone, so a person with neither has none.
func (c *Client) FindCarts(ctx context.Context, store shop.StoreID, person shop.Person) (_ shop.Page[shop.Cart], err error) {
	defer wrap(&err, "find carts")
	keyword := cmp.Or(string(person.Customer), phoneKeyword(person.Phone))
	if keyword == "" {
		return shop.Page[shop.Cart]{Last: true}, nil
	}
	return cartList(url.Values{"keyword": {keyword}}, shop.ForGate).page(ctx, c, store, 1)
}

func cartList(query url.Values, purpose shop.Purpose) list[shop.Cart] {
	return list[shop.Cart]{
		request: request{path: cartsPath, query: query, scope: readCarts, cost: oneCall(purpose)},
		perPage: cartsPerPage,
		readRow: func(row gjson.Result) (shop.Cart, error) { return readCart(row, time.Time{}) },
	}
}

func phoneKeyword(phone shop.Address) string { return strings.TrimPrefix(string(phone), "+") }
