package workflow

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// preparation is what the gate settles before its read, since nothing may wait
// between the read and the call.
type preparation struct {
	askAudience   bool
	couponSettled bool        // one was issued, or it is certain that none will be
	coupon        shop.Coupon // zero for none
}

// lastPolicy is only a guess: the permit refuses a petition that it misled.
func (e *Engine) lastPolicy(store shop.StoreID) *policy.Document {
	seen, _ := e.policies.Load(store)
	if document, ok := seen.(*policy.Document); ok {
		return document
	}
	return new(policy.Default())
}

// prepare reports whether the petition is worth a read of the store. Most
// policies need no preparation, and pay for none.
func (e *Engine) prepare(ctx context.Context, req *permitRequest) (proceed bool, err error) {
	claim, guess := req.claim, e.lastPolicy(req.claim.Store)
	if !claim.Replay && !guess.NeedsOrderHistory() && !guess.OffersCoupons() {
		return true, nil
	}
	var offer couponRow
	s := scope{carts: []shop.CartID{claim.Cart}, claimed: true}
	err = e.transact(ctx, claim.Store, s, func(tx pgx.Tx, u *unit) (err error) {
		u.cause, offer = byGate, couponRow{}
		c := u.carts[claim.Cart]
		m := c.message(claim.Attempt)
		u.advance(c)
		proceed = m.AwaitsPermit(claim) && (!claim.Replay || c.state == Dispatched && u.maySend(m.Channel, claim))
		req.preparation = preparation{askAudience: u.lacksAudience(c)}
		if !proceed || claim.Replay || req.askAudience || !u.offersCoupon(c, m) {
			return nil
		}
		if req.couponSettled, err = u.likelyToSend(ctx, tx, s, c, m, claim); err == nil && req.couponSettled {
			offer, err = u.offerCoupon(ctx, tx, c, u.document(c).Steps[m.Step-1].Coupon)
		}
		return err
	})
	if err == nil && offer.Code != "" {
		req.coupon, err = e.obtainCoupon(ctx, claim.Store, offer)
	}
	return proceed, err
}

// likelyToSend reports whether only the store's answer could still stop the message.
func (u *unit) likelyToSend(ctx context.Context, tx pgx.Tx, s scope, c *cart, m *outbox.Message, claim outbox.Claim) (bool, error) {
	stopped, err := u.loadStops(ctx, tx, s)
	if err := errors.Join(err, u.findFloods(ctx, tx, s.carts), u.countDay(ctx, tx)); err != nil {
		return false, err
	}
	return !c.flooded && !u.day.full() && !u.isStopped(c, stopped) && !m.DueAt.After(u.now) && u.maySend(m.Channel, claim), nil
}

func (e *Engine) readAudience(ctx context.Context, store shop.StoreID, person shop.Person) (policy.Audience, error) {
	ordered, err := e.config.Reader.HasOrdered(ctx, store, person)
	if errors.Is(err, shop.ErrUnsearchable) {
		ordered, err = e.guestHasOrdered(ctx, store, person)
	}
	switch {
	case err != nil:
		return "", err
	case ordered:
		return policy.Returning, nil
	default:
		return policy.FirstTime, nil
	}
}
