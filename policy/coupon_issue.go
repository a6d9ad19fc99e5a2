package policy

import (
	"time"

	"github.com/awda/awda/shop"
)

// Issue returns the coupon that a shopper would get now. It lasts to the end of
// its last day in the store's zone.
func (c Coupon) Issue(code string, now time.Time, zone *time.Location) shop.Coupon {
	year, month, day := c.ValidFor.after(now).In(zone).Date()
	return shop.Coupon{Code: code, Discount: c.Discount(), ExpiresAt: time.Date(year, month, day, 23, 59, 59, 0, zone)}
}
