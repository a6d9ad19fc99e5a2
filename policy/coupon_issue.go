package policy

import (
	"time"

	"github.com/awda/awda/shop"
)

// minReusableLife is how long a cart's coupon must still last to be offered again.
const minReusableLife = 12 * time.Hour

// Issue returns the coupon that a shopper would get now. It lasts to the end of
// its last day in the store's zone.
func (c Coupon) Issue(code string, now time.Time, zone *time.Location) shop.Coupon {
	year, month, day := c.ValidFor.after(now).In(zone).Date()
	return shop.Coupon{Code: code, Discount: c.Discount(), ExpiresAt: time.Date(year, month, day, 23, 59, 59, 0, zone)}
}

// Reuses reports whether a coupon that the same cart was given earlier is offered again, in place of a new one.
func (c Coupon) Reuses(earlier shop.Coupon, now time.Time) bool {
	return earlier.Discount == c.Discount() && earlier.ExpiresAt.Sub(now) > minReusableLife
}

// AllowsAnotherCoupon reports whether a person who was issued a coupon at one time may have a new one at another.
func (d *Document) AllowsAnotherCoupon(issued, now time.Time) bool {
	return !now.Before(d.CouponPeriod.after(issued))
}
