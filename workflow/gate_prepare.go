package workflow

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// preparation is the slow work that the gate does before it reads the store, since nothing may wait between that read
// and the provider's call.
type preparation struct {
	refreshed     shop.Subjects
	ordersToCount int
	couponSettled bool // the coupon was obtained, or it is certain that there will be none
	couponResult
}

// lastPolicy returns a store's policy as this process last saw it, which spares a query before each read. It may be
// out of date. If that made a request read too little, decide gives the claim up and the message is tried again.
func (e *Engine) lastPolicy(store shop.StoreID) *policy.Document {
	seen, _ := e.policies.Load(store)
	if document, ok := seen.(*policy.Document); ok {
		return document
	}
	return new(policy.Default())
}

// prepare has the cart's products read, and then gets a message's picture and coupon ready. It reports false if the message
// cannot be sent now, so that no read of the cart is wasted on it. Where the policy has neither, and goes by no fact that
// must be asked for, it takes no lock.
func (e *Engine) prepare(ctx context.Context, req *permitRequest) (proceed bool, err error) {
	claim, guess := req.claim, e.lastPolicy(req.claim.Store)
	needs := guess.Needs()
	if req.refreshed, err = e.refreshDetails(ctx, claim, needs); err != nil {
		return false, err
	}
	mayHavePicture := claim.Channel == shop.WhatsApp && guess.ShowsPictures()
	if !claim.Replay && needs.Orders == 0 && !needs.Details() && !guess.OffersCoupons() && !mayHavePicture {
		return true, nil
	}
	var (
		offer    couponRow
		store    shop.Store
		pictured Draft
	)
	s := scope{carts: []shop.CartID{claim.Cart}, claimed: true}
	err = e.transact(ctx, claim.Store, s, func(tx pgx.Tx, u *unit) (err error) {
		u.cause, offer, store, pictured = byGate, couponRow{}, u.store, Draft{}
		c := u.carts[claim.Cart]
		m := c.message(claim.Attempt)
		plan := u.advance(c)
		proceed = m.AwaitsPermit(claim) && (!claim.Replay || c.state == Dispatched && u.maySend(m.Channel, claim))
		req.ordersToCount, req.couponSettled = u.ordersToCount(c), false
		switch {
		case !proceed || claim.Replay:
			return nil
		case plan.Unsure && req.ordersToCount == 0 && !plan.Facts.CountryUnread && u.hasRefreshed(c, req.refreshed):
			// Reading the cart would not bring the fact that is missing.
			proceed = false
			u.changeMessage(c, m, nil, func() { u.config.Outbox.Postpone(m, string(detailsUnknown), 0, u.now) })
			return nil
		case c.arm == policy.Reminded:
			pictured = u.draft(m, c.snapshot.Cart)
		}
		if req.ordersToCount > 0 || plan.Unsure || !u.offersCoupon(c, m) {
			return nil
		}
		if req.couponSettled, err = u.likelyToSend(ctx, tx, s, c, m, claim); err == nil && req.couponSettled {
			offer, err = u.offerCoupon(ctx, tx, c, c.lastPlan.Facts, u.document(c).Steps[m.Step-1])
		}
		return err
	})
	if err == nil && pictured.Wording.Picture {
		err = e.config.Composer.Prepare(ctx, store, pictured)
	}
	if err == nil && req.couponSettled {
		req.couponResult, err = e.obtainCoupon(ctx, claim.Store, offer)
	}
	return proceed, err
}

// likelyToSend reports whether nothing that Awda knows yet would stop a message. A coupon is made only for such a
// message, so that the store is not left with unused ones.
func (u *unit) likelyToSend(ctx context.Context, tx pgx.Tx, s scope, c *cart, m *outbox.Message, claim outbox.Claim) (bool, error) {
	stopped, err := u.loadStops(ctx, tx, s)
	if err := errors.Join(err, u.findFloods(ctx, tx, s.carts), u.countDay(ctx, tx)); err != nil {
		return false, err
	}
	return !c.flooded && !u.day.full() && !u.isStopped(c, stopped) && !m.DueAt.After(u.now) && u.maySend(m.Channel, claim), nil
}
