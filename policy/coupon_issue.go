package policy

import (
	"cmp"
	"strings"
	"time"

	"github.com/awda/awda/shop"
)

const (
	// minReusableLife is how long a cart's coupon must still last to be offered again.
	minReusableLife = 12 * time.Hour
	// minOwnCodeLife is how long a merchant's code must still last to be offered. It is short, since a sale's last day is its best.
	minOwnCodeLife = time.Hour
)

// NoCoupon says why a message goes without its step's coupon.
type NoCoupon string

// The reasons that follow from the policy and the cart.
const (
	NoCouponWording    NoCoupon = "no_wording"    // its channel's message has no with_coupon
	WithinCouponPeriod NoCoupon = "coupon_period" // the person has had another coupon
	NotCovered         NoCoupon = "not_covered"   // it is for other products or customers
)

// The reasons that only the store can give.
const (
	CouponRefused NoCoupon = "refused"  // it would not make the coupon
	CouponInDoubt NoCoupon = "in_doubt" // it did not say whether it has the coupon

	CodeMissing    NoCoupon = "code_missing"
	CodeInactive   NoCoupon = "code_inactive"
	CodeNotStarted NoCoupon = "code_not_started"
	CodeExpired    NoCoupon = "code_expired"
	CodeUsedUp     NoCoupon = "code_used_up"
)

// Offer is a step's coupon as it applies in one store.
type Offer struct {
	Discount shop.Discount
	Terms    shop.CouponTerms
	ValidFor Duration
	OwnCode  string // if it is set, the store has the discount, the terms and the life
}

// Offer returns what the step's coupon gives in a store with some currency. Awda knows no rates of exchange, so a step
// whose least values are all in other currencies gives its coupon no minimum.
func (s Step) Offer(currency string) Offer {
	c := s.Coupon
	if c.Kind == shop.OwnCode {
		return Offer{Discount: c.Discount(), OwnCode: c.Code}
	}
	least := string(c.MinSpend)
	if c.MinSpend == StepsMinimum {
		least = s.When.MinValue[cmp.Or(currency, shop.HomeCurrency)]
	}
	if !isAboveZero(least) {
		least = ""
	}
	return Offer{Discount: c.Discount(), ValidFor: c.ValidFor, Terms: shop.CouponTerms{
		MinSpend: least, ExcludeSaleItems: c.ExcludeSaleItems, Include: shop.CouponScope(c.Include), Exclude: shop.CouponScope(c.Exclude),
	}}
}

// encodedOffer is the same for two steps only if their coupons give the same, whatever the store's currency.
func (s Step) encodedOffer() string {
	offer := encoded(s.Coupon)
	if s.Coupon.MinSpend == StepsMinimum && s.Coupon.Kind != shop.OwnCode {
		offer = append(offer, encoded(s.When.MinValue)...)
	}
	return string(offer)
}

// Misses reports whether the coupon is known to give a cart nothing: it covers none of the products that are left, or is
// not for the shopper. Where a fact is not known the coupon is offered, and its terms say that it is limited.
func (c Coupon) Misses(facts *Facts) bool {
	p := planner{Facts: *facts}
	if p.inGroups(c.Exclude) == yes || len(c.Include.Groups) > 0 && p.inGroups(c.Include) == no {
		return true
	}
	return facts.anyProduct(func(product Product) answer {
		included := !c.Include.namesProducts() || c.Include.names(product) != no
		excluded := c.Exclude.names(product) == yes || c.ExcludeSaleItems && product.Discounted
		return answerOf(included && !excluded && product.Stock != shop.SoldOut)
	}) == no
}

// Issue returns the coupon that a shopper would get now. It lasts to the end of its last day in the store's zone. A
// merchant's own code comes back in place of the given one, with nothing of what the store knows about it.
func (o Offer) Issue(code string, now time.Time, zone *time.Location) shop.Coupon {
	if o.OwnCode != "" {
		return shop.Coupon{Code: o.OwnCode, Discount: o.Discount, Own: true}
	}
	year, month, day := o.ValidFor.after(now).In(zone).Date()
	return shop.Coupon{Code: code, Discount: o.Discount, Terms: o.Terms, ExpiresAt: time.Date(year, month, day, 23, 59, 59, 0, zone)}
}

// Reuses reports whether a coupon that the same cart was given earlier is offered again, in place of a new one.
func (o Offer) Reuses(earlier shop.Coupon, now time.Time) bool {
	if o.OwnCode != "" {
		return strings.EqualFold(earlier.Code, o.OwnCode)
	}
	return earlier.Discount == o.Discount && earlier.Terms.Equal(o.Terms) && earlier.ExpiresAt.Sub(now) > minReusableLife
}

// AllowsAnotherCoupon reports whether a person who was issued a coupon at one time may have a new one at another.
func (d *Document) AllowsAnotherCoupon(issued, now time.Time) bool {
	return !now.Before(d.CouponPeriod.after(issued))
}

// FaultOfCode says why a merchant's code may not be offered at some time, or returns "" if it may.
func FaultOfCode(listed shop.ListedCoupon, now time.Time) NoCoupon {
	switch {
	case listed.Code == "":
		return CodeMissing
	case !listed.ExpiresAt.IsZero() && listed.ExpiresAt.Sub(now) < minOwnCodeLife:
		return CodeExpired
	case listed.UsedUp:
		return CodeUsedUp
	case listed.StartsAt.After(now):
		return CodeNotStarted
	case !listed.Active:
		return CodeInactive
	default:
		return ""
	}
}
