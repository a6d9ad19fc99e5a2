package shop

import (
	"errors"
	"time"
)

// Discount is what a coupon gives. Its amounts are decimals in the store's currency.
type Discount struct {
	Kind    DiscountKind
	Percent int    // of Percentage
	Amount  string // of FixedAmount; of Percentage, the most that it takes off
}

// DiscountKind is a kind of discount.
type DiscountKind string

// The kinds of discount.
const (
	Percentage   DiscountKind = "percentage"
	FixedAmount  DiscountKind = "fixed"
	FreeShipping DiscountKind = "free_shipping"
)

// CouponID is a store's own id for a coupon.
type CouponID string

// ErrCouponRefused reports that a store certainly did not make a coupon.
var ErrCouponRefused = errors.New("the store refused the coupon")

// MinCouponLife is the shortest life that a policy may give a coupon. Every adapter must be able to create such a coupon.
const MinCouponLife = 24 * time.Hour

// Coupon is a code that works once, until it expires.
type Coupon struct {
	Code      string
	Discount  Discount
	ExpiresAt time.Time
}
