package fakesalla

import (
	"cmp"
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

	StartDate         string      `json:"start_date"`
	MinimumAmount     json.Number `json:"minimum_amount"`
	IncludeProducts   []string    `json:"products_include"`
	ExcludeProducts   []string    `json:"products_exclude"`
	IncludeCategories []string    `json:"list_include_categories"`
	ExcludeCategories []string    `json:"list_exclude_categories"`
	IncludeGroups     []string    `json:"list_include_groups"`
	ExcludeGroups     []string    `json:"list_exclude_groups"`

	Inactive bool `json:"-"`
	Uses     int  `json:"-"`
}

// PutCoupon adds a coupon as a merchant does in the dashboard, or changes the one that has its code.
func (s *Shop) PutCoupon(coupon Coupon) {
	coupon.ID = s.salla.newID(couponIDs)
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.coupons, func(c Coupon) bool { return c.Code == coupon.Code }); i >= 0 {
		coupon.ID = s.coupons[i].ID
		s.coupons[i] = coupon
		return
	}
	s.coupons = append(s.coupons, coupon)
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
	ids := slices.Concat(c.IncludeProducts, c.ExcludeProducts, c.IncludeCategories, c.ExcludeCategories, c.IncludeGroups, c.ExcludeGroups)
	return err == nil && strings.Trim(strings.Join(ids, ""), "0123456789") == "" && day > now.In(riyadh).Format(time.DateOnly) &&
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

// listedCouponJSON has other names for the terms than a request has.
type listedCouponJSON struct {
	ID                numeral    `json:"id"`
	Code              string     `json:"code"`
	Type              string     `json:"type"`
	Status            string     `json:"status"`
	Amount            *moneyJSON `json:"amount"`
	MinimumAmount     *moneyJSON `json:"minimum_amount"`
	MaximumAmount     *moneyJSON `json:"maximum_amount"`
	FreeShipping      *bool      `json:"free_shipping"`
	ExcludeSale       *bool      `json:"is_sale_products_exclude"`
	StartDate         string     `json:"start_date,omitempty"`
	ExpiryDate        string     `json:"expiry_date"`
	UsageLimit        int        `json:"usage_limit"`
	UsageLimitPerUser int        `json:"usage_limit_per_user"`
	IncludeProducts   []string   `json:"include_product_ids"`
	ExcludeProducts   []string   `json:"exclude_product_ids"`
	IncludeCategories []string   `json:"include_category_ids"`
	ExcludeCategories []string   `json:"exclude_category_ids"`
	IncludeGroups     []string   `json:"include_customer_group_ids"`
	ExcludeGroups     []string   `json:"exclude_customer_group_ids"`
	Statistics        struct {
		Uses int `json:"num_of_usage"`
	} `json:"statistics"`
}

func (c Coupon) wire() listedCouponJSON {
	money := func(amount json.Number) *moneyJSON {
		if amount == "" {
			return nil
		}
		return &moneyJSON{Amount: numeral(amount), Currency: "SAR"}
	}
	listed := listedCouponJSON{
		ID: numeral(c.ID), Code: c.Code, Type: c.Type, Status: "active",
		Amount: money(cmp.Or(c.Amount, "0")), MinimumAmount: money(c.MinimumAmount), MaximumAmount: money(c.MaximumAmount),
		FreeShipping: c.FreeShipping, ExcludeSale: c.ExcludeSale, StartDate: c.StartDate, ExpiryDate: c.ExpiryDate,
		UsageLimit: c.UsageLimit, UsageLimitPerUser: c.UsageLimitPerUser,
		IncludeProducts: c.IncludeProducts, IncludeCategories: c.IncludeCategories, IncludeGroups: c.IncludeGroups,
		ExcludeProducts: c.ExcludeProducts, ExcludeCategories: c.ExcludeCategories, ExcludeGroups: c.ExcludeGroups,
	}
	if listed.Statistics.Uses = c.Uses; c.Inactive {
		listed.Status = "inactive"
	}
	return listed
}
