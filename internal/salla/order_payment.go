package salla

import (
	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

const cashOnDelivery = "cod"

// prepaidMethods take the money at checkout. Cash on delivery, a bank transfer and
// any method that Awda does not know may leave an accepted order unpaid.
var prepaidMethods = []string{
	"mada", "credit_card", "apple_pay", "google_pay", "stc_pay", "paypal", "knet", "tabby_installment", "tamara_installment",
}

// progress says what one of Salla's statuses means. Salla has no flag that says "paid".
func progress(status string) shop.Progress {
	switch status {
	case "":
		return ""
	case "canceled":
		return shop.OrderCancelled
	case "restored", "restoring":
		return shop.OrderRefunded
	case "payment_pending":
		return shop.OrderUnpaid
	case "delivered":
		return shop.OrderDelivered
	case "under_review", "in_progress", "completed", "delivering", "shipped":
		return shop.OrderAccepted
	default:
		return shop.OrderPlaced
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
