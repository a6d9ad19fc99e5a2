package shop

import (
	"time"

	"github.com/bojanz/currency"
)

// Cart is a shopper's cart as its store reports it. Its JSON form holds no
// name or address.
type Cart struct {
	ID          CartID     `json:"id"`
	Status      CartStatus `json:"status,omitempty"` // empty in events, which do not carry it
	Person      Person     `json:"person"`
	Total       Money      `json:"total,omitzero"`
	Subtotal    Money      `json:"subtotal,omitzero"`
	Discount    Money      `json:"discount,omitzero"`
	CouponCode  string     `json:"coupon_code,omitempty"`
	Items       []Item     `json:"items,omitempty"`
	CheckoutURL string     `json:"checkout_url,omitempty"` // absolute http(s), or empty
	CreatedAt   time.Time  `json:"created_at"`
	UpdatedAt   time.Time  `json:"updated_at"` // the shopper's last activity

	Bill Bill `json:"bill,omitzero"` // only if it stands for an unpaid order
}

// CartStatus is the store's word for a cart. Only CartActive allows a reminder.
type CartStatus string

// The statuses that Awda knows. A store may report others.
const (
	CartActive    CartStatus = "active"
	CartPurchased CartStatus = "purchased"
)

// Item is one line of a cart.
type Item struct {
	Product  ProductID `json:"product"`
	Name     string    `json:"name,omitempty"` // empty if the store did not say
	Quantity int       `json:"quantity"`
	Total    Money     `json:"total,omitzero"`
}

// Products lists the products of which the cart holds any.
func (c Cart) Products() (products []ProductID) {
	for _, item := range c.Items {
		if item.Quantity > 0 && item.Product != "" {
			products = append(products, item.Product)
		}
	}
	return products
}

// TotalOf adds up some lines of a cart. It returns zero unless each has a total, and all are in one currency.
func TotalOf(items []Item) Money {
	var sum currency.Amount
	for _, item := range items {
		line, err := currency.NewAmount(item.Total.Amount, item.Total.Currency)
		if err == nil {
			sum, err = sum.Add(line)
		}
		if err != nil || item.Total == (Money{}) {
			return Money{}
		}
	}
	if len(items) == 0 {
		return Money{}
	}
	return Money{Amount: sum.Number(), Currency: sum.CurrencyCode()}
}
