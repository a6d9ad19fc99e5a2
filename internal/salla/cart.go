package salla

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

// readCart reads a cart without its status. It fails if a fact that decides a
// reminder is stated but unreadable, and then still returns what it could read.
// A cart that states no time was last active at fallback.
func readCart(data gjson.Result, fallback time.Time) (shop.Cart, error) {
	currency := scalar(first(data, "currency", "total.currency", "subtotal.currency"))
	cart := shop.Cart{
		Subtotal:    readMoney(data.Get("subtotal"), currency),
		Discount:    readMoney(data.Get("total_discount"), currency),
		CouponCode:  readCode(data.Get("coupon.code")),
		CheckoutURL: readURL(data.Get("checkout_url")),
	}
	var idErr, personErr, totalErr, itemsErr, timeErr error
	cart.ID, idErr = requireID[shop.CartID](data, "id")
	cart.Person, personErr = readPerson(data.Get("customer"))
	cart.Total, totalErr = readTotal(data.Get("total"), currency)
	cart.Items, itemsErr = readItems(data.Get("items"), currency)
	cart.UpdatedAt, timeErr = readActivity(first(data, "updated_at", "created_at"), fallback)
	cart.CreatedAt = cmp.Or(readTime(data.Get("created_at")), cart.UpdatedAt)
	return cart, errors.Join(idErr, personErr, totalErr, itemsErr, timeErr)
}

func readCartStatus(data gjson.Result) shop.CartStatus {
	return shop.CartStatus(strings.ToLower(readCode(data.Get("status"))))
}

func readTotal(v gjson.Result, currency string) (shop.Money, error) {
	total := readMoney(v, currency)
	stated := !isEmpty(v) && (!v.IsObject() || !isEmpty(v.Get("amount")))
	if stated && total == (shop.Money{}) {
		return total, unreadableError("total")
	}
	return total, nil
}

// readActivity reads a cart's last activity, or returns the fallback if none is stated. An unreadable time is an error,
// because an earlier time in its place would bring a reminder forward.
func readActivity(v gjson.Result, fallback time.Time) (time.Time, error) {
	at := fallback
	if !isEmpty(v) {
		at = readTime(v)
	}
	if at.IsZero() {
		return at, unreadableError("updated_at")
	}
	return at, nil
}

func readItems(list gjson.Result, currency string) ([]shop.Item, error) {
	if isEmpty(list) {
		return nil, nil
	}
	if !list.IsArray() {
		return nil, unreadableError("items")
	}
	var items []shop.Item
	for _, row := range list.Array() {
		product, ok := readID[shop.ProductID](first(row, "product_id", "product.id"))
		if !ok || !row.IsObject() { // it may be a product that the policy excludes
			return nil, unreadableError("items.product_id")
		}
		items = append(items, shop.Item{
			Product:  product,
			Name:     readName(first(row, "name", "product.name")),
			Quantity: readQuantity(row.Get("quantity")),
			Total:    readMoney(row.Get("amounts.total"), currency),
		})
	}
	return items, nil
}

// readQuantity counts a line as one thing if it holds no whole number, as with goods sold by weight.
func readQuantity(v gjson.Result) int {
	quantity, err := strconv.ParseInt(scalar(v), 10, 32)
	if err != nil || quantity < 0 {
		return 1
	}
	return int(quantity)
}
