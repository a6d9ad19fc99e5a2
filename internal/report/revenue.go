package report

import "github.com/awda/awda/shop"

// Revenue is the orders that were placed in the period, and what its reminders cost.
type Revenue struct {
	Attributed   OrderTotals `json:"attributed" doc:"Within the window after a reminder of their cart. Some would have come anyway: see lift."`
	Unaided      OrderTotals `json:"unaided" doc:"Every other order."`
	Discounts    Tally       `json:"discounts" doc:"What Awda's coupons took off attributed orders. The orders' values are after it."`
	MessageCosts Cost        `json:"message_costs"`
	Net          Amounts     `json:"net" nullable:"false" doc:"The attributed orders' net value, less message costs."`
}

// OrderTotals is some orders: all of them as placed, and each under one standing.
type OrderTotals struct {
	Placed          Tally   `json:"placed"`
	Paid            Tally   `json:"paid"`
	PaymentNotShown Tally   `json:"payment_not_shown" doc:"The store does not say whether these are paid, as with cash on delivery."`
	AwaitingPayment Tally   `json:"awaiting_payment"`
	Cancelled       Tally   `json:"cancelled"`
	Refunded        Tally   `json:"refunded"`
	Net             Amounts `json:"net" nullable:"false" doc:"The paid, and those whose payment is not shown."`
}

// Of returns the orders of one standing.
func (t *OrderTotals) Of(standing shop.Standing) *Tally {
	switch standing {
	case shop.Paid:
		return &t.Paid
	case shop.AwaitingPayment:
		return &t.AwaitingPayment
	case shop.Cancelled:
		return &t.Cancelled
	case shop.Refunded:
		return &t.Refunded
	default:
		return &t.PaymentNotShown
	}
}

func (r *Revenue) add(p purchase) {
	totals := &r.Unaided
	if p.attributed() {
		totals = &r.Attributed
	}
	totals.Placed.add(p.total)
	totals.Of(p.standing).add(p.total)
	if !p.standing.Earns() {
		return
	}
	totals.Net.add(p.total)
	if p.attributed() && p.coupon.Source == AwdasCoupon {
		r.Discounts.add(p.discount)
	}
}
