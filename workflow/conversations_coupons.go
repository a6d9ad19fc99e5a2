package workflow

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// StepCoupon is a coupon that one of the policy's steps offers.
type StepCoupon struct {
	Step int // from 1
	policy.Offer
}

// StepCoupons lists the coupons that the store's team may give by hand. They are those of the current policy's steps, so
// nobody can give more than whoever published it allows.
func (e *Engine) StepCoupons(ctx context.Context, store shop.Store) (coupons []StepCoupon, err error) {
	var current *policy.Version
	if err := db.Snapshot(ctx, e.config.Pool, func(tx pgx.Tx) (err error) {
		current, err = e.config.Policies.Current(ctx, tx, store.ID)
		return err
	}); err != nil {
		return nil, err
	}
	for i, step := range current.Document.Steps {
		offer := step.Offer(store.Currency)
		repeats := func(c StepCoupon) bool {
			return c.Discount == offer.Discount && c.OwnCode == offer.OwnCode && c.Terms.Equal(offer.Terms)
		}
		if !step.Coupon.IsZero() && !slices.ContainsFunc(coupons, repeats) {
			coupons = append(coupons, StepCoupon{Step: i + 1, Offer: offer})
		}
	}
	return coupons, nil
}

// IssueCoupon gives a cart the coupon of one of the policy's steps, by the same rules as a reminder would, or says why
// it cannot. Asked again, it returns the same coupon. It returns shop.ErrNotFound if the step has none.
func (e *Engine) IssueCoupon(ctx context.Context, store shop.StoreID, id shop.CartID, step int) (shop.Coupon, policy.NoCoupon, error) {
	var offer couponRow
	err := e.transact(ctx, store, scope{carts: []shop.CartID{id}}, func(tx pgx.Tx, u *unit) (err error) {
		c, steps := u.carts[id], u.policy.Document.Steps
		if c == nil || step < 1 || step > len(steps) || steps[step-1].Coupon.IsZero() {
			return shop.ErrNotFound
		}
		offer, err = u.offerCoupon(ctx, tx, c, u.planWith(c, c.snapshot).Facts, steps[step-1])
		return err
	})
	if err != nil {
		return shop.Coupon{}, "", err
	}
	result, err := e.obtainCoupon(ctx, store, offer)
	return result.coupon, result.withheld, err
}
