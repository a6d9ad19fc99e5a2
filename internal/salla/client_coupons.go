package salla

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

const couponsPath = "/coupons"

// couponRequest states every switch, since several default to true.
type couponRequest struct {
	Code                string      `json:"code"`
	Type                string      `json:"type"`
	Amount              json.Number `json:"amount"`
	MaximumAmount       json.Number `json:"maximum_amount,omitempty"`
	FreeShipping        bool        `json:"free_shipping"`
	ExpiryDate          string      `json:"expiry_date"`
	ExcludeSaleProducts bool        `json:"exclude_sale_products"`
	ApplyWithOffer      bool        `json:"is_apply_with_offer"`
	UsageLimit          int         `json:"usage_limit"`
	UsageLimitPerUser   int         `json:"usage_limit_per_user"`

	MinimumAmount     json.Number       `json:"minimum_amount,omitempty"`
	IncludeProducts   []shop.ProductID  `json:"products_include,omitempty"`
	ExcludeProducts   []shop.ProductID  `json:"products_exclude,omitempty"`
	IncludeCategories []shop.CategoryID `json:"list_include_categories,omitempty"`
	ExcludeCategories []shop.CategoryID `json:"list_exclude_categories,omitempty"`
	IncludeGroups     []shop.GroupID    `json:"list_include_groups,omitempty"`
	ExcludeGroups     []shop.GroupID    `json:"list_exclude_groups,omitempty"`
}

// MakeCoupon asks once for a single-use coupon. Unless the error is a
// *shop.ThrottledError or wraps shop.ErrCouponRefused, the coupon may exist.
// Salla refuses an expiry that is less than a day away, which shop.MinCouponLife rules out.
func (c *Client) MakeCoupon(ctx context.Context, store shop.StoreID, coupon shop.Coupon) (_ shop.CouponID, err error) {
	defer wrap(&err, "make a coupon")
	discount, terms := coupon.Discount, coupon.Terms
	asked := couponRequest{
		Code: coupon.Code, Type: "fixed", Amount: asNumber(cmp.Or(discount.Amount, "0")), FreeShipping: discount.Kind == shop.FreeShipping,
		ExpiryDate: coupon.ExpiresAt.In(riyadh).Format(time.DateTime), UsageLimit: 1, UsageLimitPerUser: 1,
		MinimumAmount: asNumber(terms.MinSpend), ExcludeSaleProducts: terms.ExcludeSaleItems,
		IncludeProducts: terms.Include.Products, IncludeCategories: terms.Include.Categories, IncludeGroups: terms.Include.Groups,
		ExcludeProducts: terms.Exclude.Products, ExcludeCategories: terms.Exclude.Categories, ExcludeGroups: terms.Exclude.Groups,
	}
	if discount.Kind == shop.Percentage {
		asked.Type, asked.Amount, asked.MaximumAmount = "percentage", json.Number(strconv.Itoa(discount.Percent)), asked.Amount
	}
	body, err := json.Marshal(asked)
	if err != nil {
		return "", fmt.Errorf("%w: %w", shop.ErrCouponRefused, err)
	}
	reply, err := c.call(ctx, store, request{
		method: http.MethodPost, path: couponsPath, body: body, scope: writeCoupons, cost: oneCall(shop.ForGate),
	})
	if refusal, ok := errors.AsType[statusError](err); ok && refusal.fromSalla && refusal.status/100 == 4 || errors.Is(err, shop.ErrNoScope) {
		return "", fmt.Errorf("%w: %w", shop.ErrCouponRefused, err)
	}
	if err != nil {
		return "", err
	}
	row, err := readCouponRow(reply.Get("data"))
	return row.id, err
}

var leadingZeros = regexp.MustCompile(`^0+([0-9])`)

// asNumber drops a decimal's leading zeros, which JSON does not allow.
func asNumber(decimal string) json.Number {
	return json.Number(leadingZeros.ReplaceAllString(decimal, "$1"))
}

type couponRow struct {
	id     shop.CouponID
	code   string
	fields gjson.Result
}

func readCouponRow(row gjson.Result) (couponRow, error) {
	id := scalar(row.Get("id"))
	if !isPlainID(id) {
		return couponRow{}, unreadableError("id")
	}
	return couponRow{id: shop.CouponID(id), code: scalar(row.Get("code")), fields: row}, nil
}

// FindCoupon returns the id of the coupon with exactly this code, or shop.ErrNotFound.
func (c *Client) FindCoupon(ctx context.Context, store shop.StoreID, code string, purpose shop.Purpose) (_ shop.CouponID, err error) {
	defer wrap(&err, "find a coupon")
	row, err := c.searchCoupons(ctx, store, code, purpose)
	return row.id, err
}

// ReadCoupon returns what the store says of the coupon with exactly this code, or shop.ErrNotFound.
func (c *Client) ReadCoupon(ctx context.Context, store shop.StoreID, code string, purpose shop.Purpose) (_ shop.ListedCoupon, err error) {
	defer wrap(&err, "read a coupon")
	row, err := c.searchCoupons(ctx, store, code, purpose)
	if err != nil {
		return shop.ListedCoupon{}, err
	}
	return readListedCoupon(row)
}

// searchCoupons reads on until it finds a code, since a short one such as SALE is a part of many others.
func (c *Client) searchCoupons(ctx context.Context, store shop.StoreID, code string, purpose shop.Purpose) (couponRow, error) {
	const maxPages, perPage = 5, 60
	matches := list[couponRow]{
		request: request{path: couponsPath, query: url.Values{"keyword": {code}}, scope: writeCoupons, cost: oneCall(purpose)},
		perPage: perPage, readRow: readCouponRow,
	}
	for number := 1; number <= maxPages; number++ {
		page, err := matches.pageOfPass(ctx, c, store, number)
		if i := slices.IndexFunc(page.Rows, func(row couponRow) bool { return strings.EqualFold(row.code, code) }); i >= 0 {
			return page.Rows[i], nil
		}
		if err != nil || page.Last {
			return couponRow{}, cmp.Or(err, shop.ErrNotFound)
		}
	}
	return couponRow{}, badReply("the list goes on past page %d", maxPages)
}

// RemoveCoupon deletes a coupon. One that is gone already is no failure.
func (c *Client) RemoveCoupon(ctx context.Context, store shop.StoreID, id shop.CouponID) (err error) {
	defer wrap(&err, "remove a coupon")
	_, err = c.call(ctx, store, request{
		method: http.MethodDelete, path: couponsPath + "/" + string(id), scope: writeCoupons, cost: oneCall(shop.ForEnrichment),
	})
	refusal, ok := errors.AsType[statusError](err)
	if ok && (refusal.status/100 == 2 || refusal.fromSalla && refusal.status == http.StatusNotFound) {
		return nil
	}
	return err
}
