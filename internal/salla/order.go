package salla

import (
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

// Salla sometimes labels an order's UTC time as Riyadh's, which dates it three
// hours early.
const (
	zoneSlip          = 3 * time.Hour
	zoneSlipTolerance = 90 * time.Second
)

// readOrder reads an order without its customer. Only the id is required, and
// PlacedAt is zero if the date cannot be read.
func readOrder(data gjson.Result) (shop.Order, error) {
	id, err := requireID[shop.OrderID](data, "id")
	if err != nil {
		return shop.Order{}, err
	}
	total := readMoney(first(data, "amounts.total", "total"), scalar(data.Get("currency")))
	status, method := readCode(data.Get("status.slug")), readCode(data.Get("payment_method"))
	return shop.Order{
		ID:             id,
		Number:         readCode(data.Get("reference_id")),
		Carts:          namedCarts(data),
		Total:          total,
		Status:         status,
		Progress:       progress(status),
		PaymentMethod:  method,
		Prepaid:        slices.Contains(prepaidMethods, method),
		PayOnDelivery:  method == cashOnDelivery,
		PendingPayment: isTrue(data.Get("is_pending_payment")),
		CouponCodes:    couponCodes(data),
		Discount:       couponDiscount(data, total.Currency),
		PlacedAt:       readTime(data.Get("date")),
		DatedEarly:     zoneSlip,
		Payment:        readPayment(data, total.Currency),
	}, nil
}

// namedCarts reads both fields that may hold the cart's id: Salla confirms neither.
func namedCarts(order gjson.Result) []shop.CartID {
	var carts []shop.CartID
	for _, field := range []string{"checkout_id", "cart_reference_id"} {
		if id, _ := readID[shop.CartID](order.Get(field)); id != "" {
			carts = append(carts, id)
		}
	}
	return slices.Compact(carts)
}

func couponCodes(order gjson.Result) []string {
	var codes []string
	for _, discount := range order.Get("amounts.discounts").Array() {
		if code := readCode(discount.Get("code")); code != "" {
			codes = append(codes, code)
		}
	}
	return codes
}

// hasSlipped reports whether the date of an order created at the given time shows the zone slip.
func hasSlipped(date, created time.Time) bool {
	return created.Sub(date.Add(zoneSlip)).Abs() <= zoneSlipTolerance
}
