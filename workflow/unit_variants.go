package workflow

import (
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// document returns the current policy with the steps that the cart's person gets.
func (u *unit) document(c *cart) *policy.Document {
	document := u.policy.Document.For(c.id.Kind())
	if !document.HasTest() {
		return document
	}
	return document.WithVariant(document.VariantOf(u.assignment(c).person))
}

// assignUnreached enters a cart into an A/B test although its own variant cannot remind it, if another variant could.
// Otherwise each variant would be judged only on the people whom it reaches.
func (u *unit) assignUnreached(c *cart, plan *cartPlan) {
	document := u.policy.Document.For(c.id.Kind())
	unreached := plan.Verdict == policy.Skip || plan.Verdict == policy.Rest
	if !document.HasTest() || c.draw != "" || !unreached || !c.verified() && !mendable(c.reason) {
		return
	}
	if slices.ContainsFunc(document.VariantNames(), func(name string) bool {
		variant, facts := document.WithVariant(name), *plan.Facts
		facts.Unapproved = u.unapproved(c, variant)
		return variant.Plan(facts, u.now).Verdict == policy.Send
	}) {
		u.assignArm(c)
	}
}

// saveEntries records the carts that this unit put in the reminded or the holdout arm. Lift and A/B tests are measured
// on these rows.
func (u *unit) saveEntries(writes *pgx.Batch, changed []*cart) {
	drawn := sliceutil.WithoutFunc(changed, func(c *cart) bool { return c.draw == c.stored.draw })
	if len(drawn) == 0 {
		return
	}
	document := &u.policy.Document
	columns := db.Columns[*cart]{
		db.TimeColumn("at", func(*cart) time.Time { return u.now }),
		db.ColumnOf("holdout_percent", "int", func(*cart) int { return document.HoldoutPercent }),
		db.ColumnOf("policy_version", "int", func(*cart) int { return u.policy.Number }),
		db.TextColumn("cart_id", func(c *cart) shop.CartID { return c.id }),
		db.TextColumn("arm", func(c *cart) policy.Arm { return c.draw }),
		db.TextColumn("person", func(c *cart) shop.Identifier { return u.assignment(c).person }),
		db.TextColumn("variant", func(c *cart) string { return document.For(c.id.Kind()).VariantOf(u.assignment(c).person) }),
	}
	writes.Queue(columns.Insert("entries")+` ON CONFLICT DO NOTHING`, columns.StoreArgs(drawn, u.store.ID)...)
}

// savePastActivity keeps each cart's earlier times of activity, which backtests replay.
func (u *unit) savePastActivity(writes *pgx.Batch, changed []*cart) {
	touched := sliceutil.WithoutFunc(changed, func(c *cart) bool {
		return c.stored.lastActivity.IsZero() || c.lastActivity.Equal(c.stored.lastActivity)
	})
	if len(touched) == 0 {
		return
	}
	writes.Queue(`
		INSERT INTO past_activity (store_id, cart_id, at) SELECT * FROM unnest($1::text[], $2::text[], $3::timestamptz[])
		ON CONFLICT DO NOTHING`, db.ColumnOfStore(u.store.ID, touched),
		sliceutil.Map(touched, func(c *cart) string { return string(c.id) }),
		db.Times(touched, func(c *cart) time.Time { return c.stored.lastActivity }))
}
