package shop

import (
	"strings"
	"time"
)

// SourcePrefix begins the name of a source: another system, such as a till, that tells Awda of orders and consent. The ids
// of its orders begin with that name.
const SourcePrefix = "source:"

// FromSource reports whether a source told of the order. The store itself does not have it.
func (id OrderID) FromSource() bool { return strings.HasPrefix(string(id), SourcePrefix) }

// Order is an order, paid or not, as one event or read showed it. An event or a list's row may leave out any
// field but the id and the time.
type Order struct {
	ID             OrderID
	Number         string   // the number that people see
	Carts          []CartID // the carts that it names, if the store says
	Person         Person   // empty in a list of one person's orders
	Total          Money
	Status         string   // the store's own word, which only its adapter interprets
	Progress       Progress // what the adapter says that Status means; empty if Status is
	PaymentMethod  string   // the store's own word too
	Prepaid        bool     // the adapter says that PaymentMethod takes the money at checkout
	PayOnDelivery  bool     // the adapter says that PaymentMethod takes no money before the goods arrive
	PendingPayment bool
	CouponCodes    []string
	Discount       Money // what those coupons took off; Total is after it
	PlacedAt       time.Time
	DatedEarly     time.Duration // how long before the true time PlacedAt may lie
	Payment        Payment
}

// MayBePaid reports whether the order, as shown, has been paid or might have been.
func (o Order) MayBePaid() bool {
	switch o.Progress {
	case OrderDelivered, OrderRefunded:
		return true
	case OrderUnpaid, OrderCancelled:
		return o.Payment.Begun
	default:
		return !o.PendingPayment && !o.PayOnDelivery
	}
}

// Progress is the meaning of an order's status, in words that belong to no platform.
type Progress string

// The kinds of progress.
const (
	OrderPlaced    Progress = "placed" // the status says nothing about payment
	OrderUnpaid    Progress = "unpaid"
	OrderAccepted  Progress = "accepted"  // the order is paid if its method is prepaid
	OrderDelivered Progress = "delivered" // the order is paid, whatever its method
	OrderCancelled Progress = "cancelled"
	OrderRefunded  Progress = "refunded"
)

// Standing says whether an order's money has been received. It follows from the order's Progress, Prepaid and
// PendingPayment. These may arrive in different events, so the workflow works it out as it merges them.
type Standing string

// The standings. An order has exactly one.
const (
	Paid            Standing = "paid"
	AwaitingPayment Standing = "awaiting_payment"
	PaymentNotShown Standing = "payment_not_shown" // placed, and the store does not say whether it is paid
	Cancelled       Standing = "cancelled"
	Refunded        Standing = "refunded"
)

// Standings lists them all.
func Standings() []Standing {
	return []Standing{Paid, PaymentNotShown, AwaitingPayment, Cancelled, Refunded}
}

// Earns reports whether such an order counts as revenue.
func (s Standing) Earns() bool { return s == Paid || s == PaymentNotShown }
