package shop

import (
	"errors"
	"slices"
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

	// OwnCode stands for whatever a coupon that the merchant made gives.
	OwnCode DiscountKind = "own_code"
)

// CouponID is a store's own id for a coupon.
type CouponID string

// ErrCouponRefused reports that a store certainly did not make a coupon.
var ErrCouponRefused = errors.New("the store refused the coupon")

// MinCouponLife is the shortest life that a policy may give a coupon. Every adapter must be able to create such a coupon.
const MinCouponLife = 24 * time.Hour

// Coupon is a code that gives a discount. One that Awda makes works once.
type Coupon struct {
	Code      string
	Discount  Discount
	Terms     CouponTerms
	ExpiresAt time.Time // zero only for a merchant's coupon that has no end
	Own       bool      // the merchant made it, and many shoppers may use it
}

// CouponTerms limit the orders that a coupon applies to. The zero value sets no limit.
type CouponTerms struct {
	MinSpend         string      `json:"min_spend,omitempty"` // a decimal in the store's currency
	ExcludeSaleItems bool        `json:"exclude_sale_items,omitempty"`
	Include          CouponScope `json:"include,omitzero"`
	Exclude          CouponScope `json:"exclude,omitzero"`

	// Only a merchant's coupon has these.
	OncePerCustomer bool `json:"-"`
	Others          bool `json:"-"` // it has limits of other kinds, such as by brand or way of payment
}

// Equal reports whether two coupons that Awda makes have the same terms, however each is written.
func (t CouponTerms) Equal(other CouponTerms) bool {
	a, b := Money{Amount: t.MinSpend}, Money{Amount: other.MinSpend}
	return (t.MinSpend == "") == (other.MinSpend == "") && !a.Less(b) && !b.Less(a) &&
		t.ExcludeSaleItems == other.ExcludeSaleItems && t.Include.equal(other.Include) && t.Exclude.equal(other.Exclude)
}

// CouponScope names the products and the groups of customers that a coupon is for, or is not for.
type CouponScope struct {
	Products   []ProductID  `json:"products,omitempty"`
	Categories []CategoryID `json:"categories,omitempty"`
	Groups     []GroupID    `json:"groups,omitempty"`
}

// NamesProducts reports whether it names any product, itself or by a category.
func (s CouponScope) NamesProducts() bool { return len(s.Products)+len(s.Categories) > 0 }

func (s CouponScope) equal(other CouponScope) bool {
	return sameIDs(s.Products, other.Products) && sameIDs(s.Categories, other.Categories) && sameIDs(s.Groups, other.Groups)
}

func sameIDs[ID ~string](a, b []ID) bool {
	set := func(ids []ID) []ID { return slices.Compact(slices.Sorted(slices.Values(ids))) }
	return slices.Equal(set(a), set(b))
}

// ListedCoupon is a merchant's coupon as the store lists it.
type ListedCoupon struct {
	Coupon
	ID       CouponID
	Active   bool
	UsedUp   bool
	StartsAt time.Time // zero if it has no start
}
