package shop

import (
	"strings"
	"time"
)

// Kind says what a shopper is reminded of.
//
// An order that waits for payment goes through the same engine as an abandoned cart, so it is kept as a Cart, under an
// id that no store gives to one.
type Kind string

// The kinds.
const (
	AbandonedCart Kind = "cart"
	UnpaidOrder   Kind = "unpaid_order"
)

// unpaidPrefix begins the id of an unpaid order's Cart. The SQL function kind() knows it too.
const unpaidPrefix = "order:"

// CartID returns the id under which the order is kept while its shopper may be reminded to pay.
func (id OrderID) CartID() CartID { return CartID(unpaidPrefix + id) }

// Order returns the unpaid order that the id stands for, or "" if it is an abandoned cart's.
func (c CartID) Order() OrderID {
	if order, found := strings.CutPrefix(string(c), unpaidPrefix); found {
		return OrderID(order)
	}
	return ""
}

// Split returns the id as an abandoned cart's or as an unpaid order's, and leaves the other empty.
func (c CartID) Split() (CartID, OrderID) {
	if order := c.Order(); order != "" {
		return "", order
	}
	return c, ""
}

// Kind says what the id stands for.
func (c CartID) Kind() Kind {
	if c.Order() != "" {
		return UnpaidOrder
	}
	return AbandonedCart
}

// Payment is what a store says about paying for an order. None of it proves by itself that the order is unpaid.
type Payment struct {
	URL      string         // where to pay
	PageURL  string         // the order's own page
	TimeLeft *time.Duration // nil if the store does not say
	Draft    bool           // the order is a draft or a price quote
	Begun    bool           // there is a receipt, or a part has been paid
	NoneLeft bool           // the store says that nothing remains to be paid
}

// Bill is what the Cart of an unpaid order has besides a cart's own fields.
type Bill struct {
	Number   string    `json:"number,omitempty"`
	Method   string    `json:"method,omitempty"` // the store's own word
	Deadline time.Time `json:"deadline,omitzero"`
	PageURL  string    `json:"page_url,omitempty"`

	Unpaid        bool `json:"unpaid,omitempty"` // all that the store says agrees that no money has come
	PayOnDelivery bool `json:"pay_on_delivery,omitempty"`
	Draft         bool `json:"draft,omitempty"`
}

// NotPending is the status of an unpaid order's Cart once the order has left the store's unpaid state.
const NotPending CartStatus = "not_pending"

// AsCart returns the order as the engine keeps it, given when the store was asked for it.
func (o Order) AsCart(askedAt time.Time) Cart {
	cart := Cart{
		ID: o.ID.CartID(), Status: NotPending, Person: o.Person, Total: o.Total, CheckoutURL: o.Payment.URL,
		CreatedAt: o.PlacedAt, UpdatedAt: o.PlacedAt,
		Bill: Bill{
			Number: o.Number, Method: o.PaymentMethod, PageURL: o.Payment.PageURL, PayOnDelivery: o.PayOnDelivery, Draft: o.Payment.Draft,
		},
	}
	if o.Progress != OrderUnpaid {
		return cart
	}
	cart.Status, cart.Bill.Unpaid = CartActive, o.PendingPayment && !o.Payment.Begun && !o.Payment.NoneLeft
	if o.Payment.TimeLeft != nil {
		// Rounding down keeps two reads from differing by a second, and promises no shopper more time than she has.
		cart.Bill.Deadline = askedAt.Add(*o.Payment.TimeLeft).Truncate(time.Minute).UTC()
	}
	return cart
}
