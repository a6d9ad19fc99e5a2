package salla

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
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
}

// MakeCoupon asks once for a single-use coupon. Unless the error is a
// *shop.ThrottledError or wraps shop.ErrCouponRefused, the coupon may exist.
// Salla refuses an expiry that is less than a day away, which shop.MinCouponLife rules out.
func (c *Client) MakeCoupon(ctx context.Context, store shop.StoreID, coupon shop.Coupon) (_ shop.CouponID, err error) {
	defer wrap(&err, "make a coupon")
	discount := coupon.Discount
	asked := couponRequest{
		Code: coupon.Code, Type: "fixed", Amount: json.Number(cmp.Or(discount.Amount, "0")), FreeShipping: discount.Kind == shop.FreeShipping,
		ExpiryDate: coupon.ExpiresAt.In(riyadh).Format(time.DateTime), UsageLimit: 1, UsageLimitPerUser: 1,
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

type couponRow struct {
	id   shop.CouponID
	code string
}

func readCouponRow(row gjson.Result) (couponRow, error) {
	id := scalar(row.Get("id"))
	if !isPlainID(id) {
		return couponRow{}, unreadableError("id")
	}
	return couponRow{id: shop.CouponID(id), code: row.Get("code").Str}, nil
}

// FindCoupon returns the id of the coupon with exactly this code, or shop.ErrNotFound.
func (c *Client) FindCoupon(ctx context.Context, store shop.StoreID, code string, purpose shop.Purpose) (_ shop.CouponID, err error) {
	defer wrap(&err, "find a coupon")
	page, err := list[couponRow]{
		request: request{path: couponsPath, query: url.Values{"keyword": {code}}, scope: writeCoupons, cost: oneCall(purpose)},
		perPage: defaultPerPage, readRow: readCouponRow,
	}.page(ctx, c, store, 1)
	i := slices.IndexFunc(page.Rows, func(row couponRow) bool { return strings.EqualFold(row.code, code) })
	if i < 0 {
		return "", cmp.Or(err, shop.ErrNotFound)
	}
	return page.Rows[i].id, nil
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
