package salla

import (
	"cmp"
	"strconv"
	"time"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

const cashOnDelivery = "cod"

// deletedStatus is Awda's word for an order that Salla no longer has.
const deletedStatus = "deleted"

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

// readPayment reads what an order says about paying for it. Salla gives links, a remainder and time left for orders that
// are paid or shipped too, so these count only beside the order's status.
func readPayment(order gjson.Result, currency string) shop.Payment {
	remainder, page := order.Get("payment_actions.remaining_action"), readURL(order.Get("urls.customer"))
	return shop.Payment{
		URL:      cmp.Or(readURL(order.Get("urls.checkout")), readURL(remainder.Get("checkout_url")), page),
		PageURL:  page,
		TimeLeft: readTimeLeft(order.Get("pending_payment_ends_at")),
		Draft:    isTrue(order.Get("draft")) || isTrue(order.Get("is_price_quote")),
		Begun:    !isEmpty(order.Get("receipt_image")) || readMoney(remainder.Get("paid_amount"), currency).Positive(),
		NoneLeft: isFalse(remainder.Get("has_remaining_amount")),
	}
}

// longestTimeToPay is far above the two days that Salla has been seen to give, and far below any Unix time.
const longestTimeToPay = 90 * 24 * time.Hour

// readTimeLeft reads a number of seconds, although Salla's schema calls the field a date. It returns nil for anything else.
func readTimeLeft(v gjson.Result) *time.Duration {
	seconds, err := strconv.ParseInt(scalar(v), 10, 64)
	if err != nil || seconds > int64(longestTimeToPay/time.Second) {
		return nil
	}
	return new(time.Duration(max(0, seconds)) * time.Second)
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
