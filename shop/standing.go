package shop

// Standing is what an order's status shows of its money.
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
