package salla

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

// readListedCoupon fails on a date that it cannot read, since that might be the one that ends the coupon.
func readListedCoupon(row couponRow) (shop.ListedCoupon, error) {
	data := row.fields
	for _, field := range []string{"start_date", "expiry_date"} {
		if date := data.Get(field); !isEmpty(date) && readTime(date).IsZero() {
			return shop.ListedCoupon{}, unreadableError(field)
		}
	}
	limit := data.Get("usage_limit").Int()
	return shop.ListedCoupon{
		Coupon: shop.Coupon{
			Code: row.code, Own: true, Discount: readDiscount(data), Terms: readCouponTerms(data), ExpiresAt: readTime(data.Get("expiry_date")),
		},
		ID: row.id, StartsAt: readTime(data.Get("start_date")),
		// A group's code is only the stem of those that work.
		Active: data.Get("status").Str == "active" && !isTrue(data.Get("is_group")),
		UsedUp: limit > 0 && data.Get("statistics.num_of_usage").Int() >= limit,
	}, nil
}

// readDiscount gives the kind shop.OwnCode to a discount that it cannot state exactly, such as 12.5%.
func readDiscount(coupon gjson.Result) shop.Discount {
	kind, amount := strings.ToLower(coupon.Get("type").Str), readPositive(coupon.Get("amount"))
	percent, _ := strconv.ParseFloat(amount, 64) // zero if there is none
	switch {
	case amount == "" && isTrue(coupon.Get("free_shipping")):
		return shop.Discount{Kind: shop.FreeShipping}
	case amount != "" && kind == "fixed":
		return shop.Discount{Kind: shop.FixedAmount, Amount: amount}
	case amount != "" && kind == "percentage" && percent == float64(int(percent)):
		return shop.Discount{Kind: shop.Percentage, Percent: int(percent), Amount: readPositive(coupon.Get("maximum_amount"))}
	default:
		return shop.Discount{Kind: shop.OwnCode}
	}
}

// readPositive reads a bare amount or a money object. It returns "" for zero, which is how Salla writes "none".
func readPositive(v gjson.Result) string {
	money := readMoney(v, shop.HomeCurrency)
	if !(shop.Money{Amount: "0", Currency: money.Currency}).Less(money) {
		return ""
	}
	return money.Amount
}

func readCouponTerms(coupon gjson.Result) shop.CouponTerms {
	scope := func(prefix string) shop.CouponScope {
		return shop.CouponScope{
			Products:   readScope[shop.ProductID](coupon.Get(prefix + "_product_ids")),
			Categories: readScope[shop.CategoryID](coupon.Get(prefix + "_category_ids")),
			Groups:     readScope[shop.GroupID](coupon.Get(prefix + "_customer_group_ids")),
		}
	}
	otherLimits := []string{
		"exclude_brands_ids", "exclude_shipping_ids", "include_customer_ids", "include_payment_methods", "applied_in", "beneficiary_domain",
	}
	isLimit := func(v gjson.Result) bool { return !isEmpty(v) && v.Str != "all" }
	return shop.CouponTerms{
		MinSpend: readPositive(coupon.Get("minimum_amount")), ExcludeSaleItems: isTrue(coupon.Get("is_sale_products_exclude")),
		Include: scope("include"), Exclude: scope("exclude"), OncePerCustomer: coupon.Get("usage_limit_per_user").Int() == 1,
		Others: slices.ContainsFunc(otherLimits, func(field string) bool { return slices.ContainsFunc(coupon.Get(field).Array(), isLimit) }),
	}
}

// readScope reads a coupon's list of ids. Salla's examples include one whose entry is itself a list, written as a string.
func readScope[ID ~string](list gjson.Result) (ids []ID) {
	for _, entry := range list.Array() {
		for _, id := range gjson.Parse(scalar(entry)).Array() {
			ids = append(ids, ID(scalar(id)))
		}
	}
	return ids
}
