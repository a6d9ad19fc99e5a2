package salla

import (
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

func TestListedCouponIsRead(t *testing.T) {
	type listed = shop.ListedCoupon
	for fields, change := range map[string]func(*listed){
		`"status": "active", "usage_limit": null, "expiry_date": null, "include_payment_methods": ["all"], "applied_in": "all",
			"minimum_amount": null, "include_category_ids": [], "beneficiary_domain": null`: func(c *listed) { c.Active = true },
		`"status": "active", "is_group": true`: func(*listed) {},
		`"status": "paused"`:                   func(*listed) {},
		`"type": "Percentage", "amount": {"amount": 20, "currency": "SAR"}, "maximum_amount": {"amount": 0},
			"minimum_amount": 90`: func(c *listed) {
			c.Discount, c.Terms.MinSpend = shop.Discount{Kind: shop.Percentage, Percent: 20}, "90"
		},
		`"type": "percentage", "amount": 12.5`: func(*listed) {},
		`"type": "fixed", "amount": 30, "free_shipping": true`: func(c *listed) {
			c.Discount = shop.Discount{Kind: shop.FixedAmount, Amount: "30"}
		},
		`"type": "fixed", "amount": 0, "free_shipping": true`:  func(c *listed) { c.Discount.Kind = shop.FreeShipping },
		`"usage_limit": 10, "statistics": {"num_of_usage": 9}`: func(*listed) {},
		`"usage_limit": "10", "usage_limit_per_user": 1, "statistics": {"num_of_usage": 10}`: func(c *listed) {
			c.UsedUp, c.Terms.OncePerCustomer = true, true
		},
		`"start_date": "2027-03-01", "expiry_date": "2027-03-17 00:00:00"`: func(c *listed) {
			c.StartsAt, c.ExpiresAt = time.Date(2027, 3, 1, 0, 0, 0, 0, riyadh), time.Date(2027, 3, 17, 0, 0, 0, 0, riyadh)
		},
		`"include_category_ids": [1, "2", "[\"3\", \"4\"]"], "is_sale_products_exclude": true`: func(c *listed) {
			c.Terms.Include.Categories, c.Terms.ExcludeSaleItems = []shop.CategoryID{"1", "2", "3", "4"}, true
		},
		`"applied_in": "app"`:       func(c *listed) { c.Terms.Others = true },
		`"exclude_brands_ids": [7]`: func(c *listed) { c.Terms.Others = true },
	} {
		want := listed{ID: "1", Coupon: shop.Coupon{Code: "EID", Own: true, Discount: shop.Discount{Kind: shop.OwnCode}}}
		change(&want)
		got, err := readListedCoupon(couponRow{id: "1", code: "EID", fields: gjson.Parse("{" + fields + "}")})
		assert.NoError(t, err)
		assert.Equal(t, fields, got, want)
	}
}

func TestCouponWithAnUnreadableEndIsNotTakenToHaveNone(t *testing.T) {
	if got, err := readListedCoupon(couponRow{fields: gjson.Parse(`{"status": "active", "expiry_date": "17/03/2027"}`)}); err == nil {
		t.Errorf("read as %+v", got)
	}
}
