package console

import (
	"cmp"
	"slices"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// results lays a summary out for its page, and pairs each row with the same row of the period before.
type results struct {
	report.Summary
	Months []report.Month
}

// paired is a row of a table. Before is nil if it is not known.
type paired[Row any] struct {
	Now    Row
	Before *Row
}

// pair finds each row among the earlier rows by its key. A row that those lack counts as zero, unless they were cut short.
// If there are no earlier rows at all, it shows no column of zeros.
func pair[Row any, Key comparable](r results, rows func(report.Figures) []Row, key func(Row) Key) []paired[Row] {
	return sliceutil.Map(rows(r.Figures), func(row Row) paired[Row] {
		p := paired[Row]{Now: row}
		if r.Previous == nil {
			return p
		}
		earlier := rows(*r.Previous)
		if i := slices.IndexFunc(earlier, func(other Row) bool { return key(other) == key(row) }); i >= 0 {
			p.Before = &earlier[i]
		} else if len(earlier) > 0 && len(earlier) < report.MostRows {
			p.Before = new(Row)
		}
		return p
	})
}

func (r results) TotalsBeside() paired[report.Totals] {
	totals := paired[report.Totals]{Now: r.Totals}
	if r.Previous != nil {
		totals.Before = &r.Previous.Totals
	}
	return totals
}

// stage is a line of the funnel.
type stage struct {
	Name           string
	Carts, Percent int
}

func (r results) Stages() []paired[stage] {
	showRead := r.Funnel.Read > 0 || slices.ContainsFunc(r.ByChannel, func(p report.Performance) bool { return p.Channel == shop.WhatsApp })
	return pair(r, func(figures report.Figures) (stages []stage) {
		f := figures.Funnel
		add := func(name string, carts int) { stages = append(stages, stage{name, carts, share(carts, f.Abandoned)}) }
		add("abandoned", f.Abandoned)
		add("sent", f.Sent)
		add("delivered", f.Delivered)
		if showRead {
			add("read", f.Read)
		}
		add("clicked", f.Clicked)
		add("bought", f.Bought)
		return stages
	}, func(s stage) string { return s.Name })
}

func (r results) Reasons() []paired[report.ReasonTally] {
	return pair(r,
		func(f report.Figures) []report.ReasonTally { return f.NotReminded },
		func(row report.ReasonTally) policy.Reason { return row.Reason })
}

func cartsFor(reasons []report.ReasonTally, reason policy.Reason) int {
	if i := slices.IndexFunc(reasons, func(row report.ReasonTally) bool { return row.Reason == reason }); i >= 0 {
		return reasons[i].Count
	}
	return 0
}

// standingRow is the orders of one standing, or with "placed" all of them.
type standingRow struct {
	Standing            shop.Standing
	Attributed, Unaided report.Tally
}

// Standings returns the orders by their standing, and leaves out the standings that no order of either period has.
func (r results) Standings() []paired[standingRow] {
	rows := pair(r, func(f report.Figures) []standingRow {
		rows := []standingRow{{"placed", f.Revenue.Attributed.Placed, f.Revenue.Unaided.Placed}}
		for _, s := range shop.Standings() {
			rows = append(rows, standingRow{s, *f.Revenue.Attributed.Of(s), *f.Revenue.Unaided.Of(s)})
		}
		return rows
	}, func(row standingRow) shop.Standing { return row.Standing })
	empty := func(row *standingRow) bool { return row == nil || row.Attributed.Count+row.Unaided.Count == 0 }
	return append(rows[:1:1], sliceutil.WithoutFunc(rows[1:], func(p paired[standingRow]) bool { return empty(&p.Now) && empty(p.Before) })...)
}

// Breakdowns returns the messages by step, by channel and by policy version, or nil if none was sent.
func (r results) Breakdowns() [][]paired[report.Performance] {
	if len(r.ByStep) == 0 {
		return nil
	}
	type origin struct {
		step, version int
		channel       shop.Channel
	}
	key := func(p report.Performance) origin { return origin{p.Step, p.Version, p.Channel} }
	return [][]paired[report.Performance]{
		pair(r, func(f report.Figures) []report.Performance { return f.ByStep }, key),
		pair(r, func(f report.Figures) []report.Performance { return f.ByChannel }, key),
		pair(r, func(f report.Figures) []report.Performance { return f.ByVersion }, key),
	}
}

// Products returns the products that the page shows at once, and then any that it folds away.
func (r results) Products() (parts [][]paired[report.ProductFigures]) {
	const shownAtOnce = 10
	rows := pair(r,
		func(f report.Figures) []report.ProductFigures { return f.ByProduct },
		func(row report.ProductFigures) shop.ProductID { return row.Product })
	first := min(shownAtOnce, len(rows))
	return slices.DeleteFunc([][]paired[report.ProductFigures]{rows[:first], rows[first:]},
		func(part []paired[report.ProductFigures]) bool { return len(part) == 0 })
}

// Coupons returns nil if no coupon was made or used.
func (r results) Coupons() []paired[report.CouponFigures] {
	if len(r.ByCoupon) == 0 || r.ByCoupon[0].Source == report.NoCoupon {
		return nil
	}
	return pair(r,
		func(f report.Figures) []report.CouponFigures { return f.ByCoupon },
		func(row report.CouponFigures) report.Coupon { return row.Coupon })
}

// coupon names a row of orders by what they used.
func (r *renderer) coupon(c report.Coupon) string {
	amount := r.money(shop.Money{Amount: c.Amount, Currency: cmp.Or(r.store.Currency, shop.HomeCurrency)})
	switch {
	case c.Source == report.NoCoupon:
		return r.t("coupon_kind.none")
	case c.Source == report.OtherCoupon && c.Code == "":
		return r.t("coupons.other_codes")
	case c.Source == report.OtherCoupon:
		return r.t("coupons.code", "Code", c.Code)
	case c.Kind == shop.Percentage:
		return r.t("coupons.percentage", "Percent", grouped(c.Percent)+"%", "Amount", amount)
	case c.Kind == shop.FixedAmount:
		return r.t("coupons.fixed", "Amount", amount)
	default:
		return r.t("coupons.free_shipping")
	}
}
