package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// CouponSource says whose coupon an order used.
type CouponSource string

// The sources, in the order of their rows.
const (
	AwdasCoupon CouponSource = "awda"
	OtherCoupon CouponSource = "other"
	NoCoupon    CouponSource = "none"
)

// Coupon is what one row of orders used. Each of Awda's codes works once, so those are grouped by what they offer.
type Coupon struct {
	Source  CouponSource      `json:"source" enum:"awda,other,none"`
	Kind    shop.DiscountKind `json:"kind,omitempty" doc:"Of Awda's coupons, as are percent and amount."`
	Percent int               `json:"percent,omitempty"`
	Amount  string            `json:"amount,omitempty" doc:"What it takes off or, with a percent, the most."`
	Code    string            `json:"code,omitempty" doc:"Of another coupon. Past the 50 commonest, the rest share a row without one."`
}

// CouponFigures is the attributed orders that used one coupon, or none.
type CouponFigures struct {
	Coupon
	Issued   int     `json:"issued" doc:"The coupons with this offer that Awda made in the period."`
	Orders   Tally   `json:"orders" doc:"Their values are after the discount."`
	Discount Amounts `json:"discount" nullable:"false"`
}

type byCoupon map[Coupon]*CouponFigures

func (rows byCoupon) row(coupon Coupon) *CouponFigures {
	row := getOrAdd(rows, coupon)
	row.Coupon = coupon
	return row
}

func (rows byCoupon) add(p purchase) {
	row := rows.row(p.coupon)
	row.Orders.add(p.total)
	if p.coupon.Source != NoCoupon {
		row.Discount.add(p.discount)
	}
}

const issuedSQL = `
	SELECT kind, percent, amount, count(*) FROM coupons
	WHERE store_id = $1 AND created_at >= $2 AND created_at < $3 AND remote_id IS NOT NULL AND kind <> 'own_code' GROUP BY 1, 2, 3`

func (v *storeView) countIssued(rows byCoupon, p Period) error {
	offer, issued := Coupon{Source: AwdasCoupon}, 0
	err := v.each(issuedSQL, []any{p.start, p.end}, []any{&offer.Kind, &offer.Percent, &offer.Amount, &issued}, func() error {
		rows.row(offer).Issued = issued
		return nil
	})
	if err != nil {
		return fmt.Errorf("count coupons: %w", err)
	}
	return nil
}

// sorted puts the commonest first within each source.
func (rows byCoupon) sorted() []CouponFigures {
	sources := []CouponSource{AwdasCoupon, OtherCoupon, NoCoupon}
	ranked := slices.SortedFunc(maps.Values(rows), func(a, b *CouponFigures) int {
		return cmp.Or(slices.Index(sources, a.Source)-slices.Index(sources, b.Source), b.Orders.Count-a.Orders.Count,
			cmp.Compare(a.Code, b.Code), cmp.Compare(a.Kind, b.Kind), a.Percent-b.Percent, cmp.Compare(a.Amount, b.Amount))
	})
	var (
		shown []*CouponFigures
		codes int
		rest  = &CouponFigures{Coupon: Coupon{Source: OtherCoupon}}
	)
	for _, row := range ranked {
		if codes += oneIf(row.Source == OtherCoupon); row.Source != OtherCoupon || codes <= MostRows {
			shown = append(shown, row)
			continue
		}
		if rest.Orders.Count == 0 {
			shown = append(shown, rest)
		}
		rest.Orders.Count += row.Orders.Count
		rest.Orders.Value.addAll(row.Orders.Value)
		rest.Discount.addAll(row.Discount)
	}
	return sliceutil.Map(shown, func(row *CouponFigures) CouponFigures { return *row })
}
