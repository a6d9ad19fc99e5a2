package salla

import (
	"slices"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

// prepaidMethods take the money at checkout. Cash on delivery, a bank transfer and
// any method that Awda does not know may leave an accepted order unpaid.
var prepaidMethods = []string{
	"mada", "credit_card", "apple_pay", "google_pay", "stc_pay", "paypal", "knet", "tabby_installment", "tamara_installment",
}

// Standing judges an order by its status and way of payment, since Salla has no
// flag that says "paid".
func Standing(order shop.Order) shop.Standing {
	switch status := order.Status; {
	case status == "canceled":
		return shop.Cancelled
	case status == "restored" || status == "restoring":
		return shop.Refunded
	case status == "payment_pending" || order.PendingPayment:
		return shop.AwaitingPayment
	case status == "delivered",
		slices.Contains(prepaidMethods, order.PaymentMethod) &&
			slices.Contains([]string{"under_review", "in_progress", "completed", "delivering", "shipped"}, status):
		return shop.Paid
	default:
		return shop.PaymentNotShown
	}
}

// couponDiscount adds up what an order's coupons took off its goods and its shipping.
func couponDiscount(order gjson.Result, currency string) shop.Money {
	var sum decimal.Decimal
	for _, discount := range order.Get("amounts.discounts").Array() {
		for _, field := range []string{"discount", "discounted_shipping"} {
			amount, err := decimal.NewFromString(readMoney(discount.Get(field), currency).Amount)
			if err == nil && readCode(discount.Get("code")) != "" {
				sum = sum.Add(amount.Abs())
			}
		}
	}
	if sum.IsZero() {
		return shop.Money{}
	}
	return shop.Money{Amount: sum.String(), Currency: currency}
}
