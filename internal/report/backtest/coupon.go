package backtest

import (
	"time"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

type issuedCoupon struct {
	shop.Coupon
	cart shop.CartID
	at   time.Time
}

// offerCoupon reports whether a reminder would have shown a coupon, by the gate's rules. Its channel needs a wording
// for one. A cart's coupon is offered again while it lasts, and a person gets one new coupon in the policy's period.
func (r *run) offerCoupon(p *person, c *cart, next policy.Reminder) bool {
	step := c.document.Steps[next.Step-1]
	if _, worded := step.MessageOn(next.Channel).Couponed(); !worded || step.Coupon.IsZero() {
		return false
	}
	if facts := r.facts(p, c, next.At); step.Coupon.Misses(&facts) {
		return false
	}
	offer, hadOne := step.Offer(r.Currency), false
	for _, earlier := range p.coupons {
		if earlier.cart == c.ID && offer.Reuses(earlier.Coupon, next.At) {
			return true
		}
		hadOne = hadOne || !c.document.AllowsAnotherCoupon(earlier.at, next.At)
	}
	if !hadOne {
		p.coupons = append(p.coupons, issuedCoupon{Coupon: offer.Issue("", next.At, r.Zone), cart: c.ID, at: next.At})
	}
	return !hadOne
}
