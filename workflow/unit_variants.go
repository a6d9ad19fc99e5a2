package workflow

import (
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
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
	people := sliceutil.Map(drawn, u.assignment)
	writes.Queue(`
		INSERT INTO entries (store_id, at, holdout_percent, policy_version, cart_id, arm, person, variant)
		SELECT $1, $2, $3, $4, * FROM unnest($5::text[], $6::text[], $7::text[], $8::text[])
		ON CONFLICT DO NOTHING`,
		u.store.ID, u.now, document.HoldoutPercent, u.policy.Number,
		sliceutil.Map(drawn, func(c *cart) string { return string(c.id) }),
		sliceutil.Map(drawn, func(c *cart) string { return string(c.draw) }),
		sliceutil.Map(people, func(a assignment) string { return string(a.person) }),
		sliceutil.Map(drawn, func(c *cart) string { return document.For(c.id.Kind()).VariantOf(u.assignment(c).person) }))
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
		INSERT INTO past_activity (store_id, cart_id, at) SELECT $1, * FROM unnest($2::text[], $3::timestamptz[])
		ON CONFLICT DO NOTHING`, u.store.ID,
		sliceutil.Map(touched, func(c *cart) string { return string(c.id) }),
		db.Times(touched, func(c *cart) time.Time { return c.stored.lastActivity }))
}
