package shop

import "time"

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
