package fakesalla

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Coupon is a coupon as it was asked for.
type Coupon struct {
	ID                string      `json:"-"`
	Code              string      `json:"code"`
	Type              string      `json:"type"`
	Amount            json.Number `json:"amount"`
	MaximumAmount     json.Number `json:"maximum_amount"`
	FreeShipping      *bool       `json:"free_shipping"`
	ExcludeSale       *bool       `json:"exclude_sale_products"`
	ExpiryDate        string      `json:"expiry_date"`
	UsageLimit        int         `json:"usage_limit"`
	UsageLimitPerUser int         `json:"usage_limit_per_user"`
}

// Coupons returns the coupons that exist, oldest first.
func (s *Shop) Coupons() []Coupon {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.coupons)
}

// makeCoupon accepts a code that already exists, since Salla's documentation does not say that it refuses one.
func (s *Shop) makeCoupon(r *http.Request) (Call, replyJSON) {
	var coupon Coupon
	if json.NewDecoder(r.Body).Decode(&coupon) != nil || !coupon.valid(s.salla.now()) {
		return Call{Kind: MakeCoupon}, invalidFields()
	}
	coupon.ID = s.salla.newID(couponIDs)
	reply := success(coupon.wire())
	reply.commit = func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.coupons = append(s.coupons, coupon)
	}
	return Call{Kind: MakeCoupon}, reply
}

func (c Coupon) valid(now time.Time) bool {
	day, _, _ := strings.Cut(c.ExpiryDate, " ")
	_, err := time.Parse(time.DateOnly, day)
	return err == nil && day > now.In(riyadh).Format(time.DateOnly) &&
		c.Code != "" && c.Amount != "" && c.FreeShipping != nil && c.ExcludeSale != nil &&
		(c.Type == "fixed" || c.Type == "percentage" && c.MaximumAmount != "")
}

func (s *Shop) couponList(r *http.Request) (Call, replyJSON) {
	keyword := r.URL.Query().Get("keyword")
	found := slices.DeleteFunc(s.Coupons(), func(c Coupon) bool { return !strings.Contains(c.Code, keyword) })
	return Call{Kind: CouponList, Keyword: keyword}, paged(found, r.URL.Query(), Coupon.wire)
}

func (s *Shop) removeCoupon(r *http.Request) (Call, replyJSON) {
	named := func(c Coupon) bool { return c.ID == r.PathValue("id") }
	if !slices.ContainsFunc(s.Coupons(), named) {
		return Call{Kind: RemoveCoupon}, failure(http.StatusNotFound, "error", "Not found")
	}
	reply := success(struct{}{})
	reply.commit = func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.coupons = slices.DeleteFunc(s.coupons, named)
	}
	return Call{Kind: RemoveCoupon}, reply
}

type listedCouponJSON struct {
	ID   numeral `json:"id"`
	Code string  `json:"code"`
}

func (c Coupon) wire() listedCouponJSON { return listedCouponJSON{ID: numeral(c.ID), Code: c.Code} }
