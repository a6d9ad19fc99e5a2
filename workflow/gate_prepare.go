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
	askAudience   bool
	couponSettled bool        // the coupon was obtained, or it is certain that there will be none
	coupon        shop.Coupon // zero for none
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

// prepare obtains a message's coupon, and finds out whether the store must be asked if the person has ordered before.
// It reports false if the message can no longer be sent, so that no read is wasted on it. Under most policies there is
// nothing to prepare, and it makes no query.
func (e *Engine) prepare(ctx context.Context, req *permitRequest) (proceed bool, err error) {
	claim, guess := req.claim, e.lastPolicy(req.claim.Store)
	if !claim.Replay && !guess.NeedsOrderHistory() && !guess.OffersCoupons() && claim.Channel != shop.WhatsApp {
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
		u.advance(c)
		proceed = m.AwaitsPermit(claim) && (!claim.Replay || c.state == Dispatched && u.maySend(m.Channel, claim))
		req.preparation = preparation{askAudience: u.lacksAudience(c)}
		if proceed && !claim.Replay && c.arm == policy.Reminded {
			pictured = Draft{Cart: c.snapshot.Cart, Attempt: m.Attempt, Wording: u.wording(m)}
		}
		if !proceed || claim.Replay || req.askAudience || !u.offersCoupon(c, m) {
			return nil
		}
		if req.couponSettled, err = u.likelyToSend(ctx, tx, s, c, m, claim); err == nil && req.couponSettled {
			offer, err = u.offerCoupon(ctx, tx, c, u.document(c).Steps[m.Step-1].Coupon)
		}
		return err
	})
	if err == nil && pictured.Wording.Picture {
		err = e.config.Composer.Prepare(ctx, store, pictured)
	}
	if err == nil && offer.Code != "" {
		req.coupon, err = e.obtainCoupon(ctx, claim.Store, offer)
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
