package console

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// prefillCoupon gives the default terms to a step whose hidden fields would otherwise have none, ready for when a kind
// of coupon is chosen. A coupon that has terms keeps them.
func (f policyForm) prefillCoupon(step string) {
	coupon := step + ".coupon"
	if kind := shop.DiscountKind(f.Get(coupon + ".kind")); kind == "" || kind == shop.OwnCode {
		terms := policy.DefaultCoupon()
		terms.Kind = kind
		f.encode(coupon, reflect.ValueOf(terms))
	}
	if f.Get(coupon+".min_spend") == string(policy.StepsMinimum) { // the page says this with an empty field
		f.Set(coupon+".min_spend", "")
	}
}

// dropUnusedCoupon leaves out the fields that the page hides for a step's kind of coupon.
func (f policyForm) dropUnusedCoupon(step string) {
	coupon := step + ".coupon."
	kind, typed := shop.DiscountKind(f.Get(coupon+"kind")), f.cut(coupon)
	if kind == "" {
		for _, message := range f.rows(step + ".messages") {
			f.cut(message + ".with_coupon.")
		}
		return
	}
	for name, values := range typed {
		if kindHasField(kind, name) {
			f.Values[coupon+name] = values
		}
	}
	if f.value(coupon+"min_spend") == "" {
		f.Del(coupon + "min_spend")
	}
}

func kindHasField(kind shop.DiscountKind, name string) bool {
	switch name {
	case "kind":
		return true
	case "code":
		return kind == shop.OwnCode
	case "percent", "max_amount":
		return kind == shop.Percentage
	case "amount":
		return kind == shop.FixedAmount
	default:
		return kind != shop.OwnCode
	}
}

// lacksField reports whether a field belongs to a coupon whose kind has no such field. A checkbox that is not ticked is
// otherwise read as false.
func (f policyForm) lacksField(name string) bool {
	step, field, inCoupon := strings.Cut(name, ".coupon.")
	kind := shop.DiscountKind(f.Get(step + ".coupon.kind"))
	return inCoupon && (kind == "" || !kindHasField(kind, field))
}

// typedCoupon reads as much as it can of a step's coupon and of its least values, for a preview.
func (f policyForm) typedCoupon(step string) (coupon policy.Coupon, least map[string]string) {
	if f.Get(step+".coupon.kind") == "" {
		return coupon, nil
	}
	own := f.clone()
	own.dropUnusedCoupon(step)
	coupon = policy.DefaultCoupon()
	// A field with a mistake keeps its default.
	_ = json.Unmarshal(own.decode(step+".coupon", reflect.TypeOf(coupon), false), &coupon)
	_ = json.Unmarshal(own.decode(step+".when.min_value", reflect.TypeOf(least), false), &least)
	return coupon, least
}

// CouponSides returns the names of the two selections of a step's coupon.
func (editor) CouponSides(step string) []string {
	return []string{step + ".coupon.include", step + ".coupon.exclude"}
}

// LimitsCoupon reports whether either of them names anything.
func (e editor) LimitsCoupon(step string) bool {
	return slices.ContainsFunc(e.CouponSides(step), func(side string) bool {
		return e.decode(side, reflect.TypeFor[policy.Selection](), true) != nil
	})
}

func (v *visit) warningsOf(document *policy.Document) []shop.FieldError {
	return v.Channels.Previews.Warnings(v.ctx, v.store, document)
}

// describeCoupon words what a step offers, or returns "" if it has no coupon.
func (v *visit) describeCoupon(step policy.Step) string {
	if step.Coupon.IsZero() {
		return ""
	}
	offer := step.Offer(v.currency())
	discount, terms := offer.Discount, offer.Terms
	parts := []string{v.t("offer."+string(discount.Kind), "Code", offer.OwnCode,
		"Percent", percent(discount.Percent), "Amount", v.formatAmount(discount.Amount, v.currency()), "Life", v.formatDuration(offer.ValidFor))}
	state := func(applies bool, words string) {
		if applies {
			parts = append(parts, words)
		}
	}
	state(terms.MinSpend != "", v.t("offer.min_spend", "Amount", v.formatAmount(terms.MinSpend, v.currency())))
	state(terms.Include.NamesProducts() || terms.Exclude.NamesProducts(), v.t("offer.some_products"))
	state(len(terms.Include.Groups)+len(terms.Exclude.Groups) > 0, v.t("offer.some_customers"))
	state(terms.ExcludeSaleItems, v.t("offer.not_sale_items"))
	return strings.Join(parts, " · ")
}
