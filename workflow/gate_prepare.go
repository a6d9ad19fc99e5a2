package workflow

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/sliceutil"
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
	plan, err := e.drafts.Do(ctx, claim.Store, *req)
	req.ordersToCount, req.couponSettled = plan.ordersToCount, plan.offers
	if err == nil && plan.draft.Wording.Picture {
		err = e.config.Composer.Prepare(ctx, plan.store, plan.draft)
	}
	if err == nil && plan.offers {
		req.couponResult, err = e.obtainCoupon(ctx, claim.Store, plan.offer)
	}
	return plan.proceed, err
}

// prepared is what a message needs before the gate reads its cart.
type prepared struct {
	proceed       bool
	ordersToCount int
	store         shop.Store
	draft         Draft // blank unless the message would really be sent
	offers        bool  // it is time to obtain the offer's coupon
	offer         couponRow
}

// draftAll works out what each of some claimed messages needs, under the locks of their people and carts.
func (e *Engine) draftAll(ctx context.Context, store shop.StoreID, requests []permitRequest) (plans []prepared, err error) {
	s := scope{carts: sliceutil.Map(requests, func(req permitRequest) shop.CartID { return req.claim.Cart }), claimed: true}
	err = e.share(ctx, e.preparing, store, s, func(tx pgx.Tx, u *unit) error {
		u.cause = byGate
		plans = sliceutil.Map(requests, u.prepare)
		if !slices.ContainsFunc(plans, func(p prepared) bool { return p.offers }) {
			return nil
		}
		stopped, err := u.loadStops(ctx, tx, s)
		if err := errors.Join(err, u.findFloods(ctx, tx, s.carts), u.countDay(ctx, tx)); err != nil {
			return err
		}
		for i, req := range requests {
			c, p := u.carts[req.claim.Cart], &plans[i]
			m := c.message(req.claim.Attempt)
			if p.offers = p.offers && u.likelyToSend(c, m, req.claim, stopped); !p.offers {
				continue
			}
			u.day.sent++
			if p.offer, err = u.offerCoupon(ctx, tx, c, c.lastPlan.Facts, u.document(c).Steps[m.Step-1]); err != nil {
				return err
			}
		}
		return nil
	})
	return plans, err
}

// prepare plans a request's cart again. If the message has a coupon, the result says that it offers one.
func (u *unit) prepare(req permitRequest) prepared {
	claim, c := req.claim, u.carts[req.claim.Cart]
	m := c.message(claim.Attempt)
	plan := u.advance(c)
	p := prepared{store: u.store, ordersToCount: u.ordersToCount(c)}
	p.proceed = m.AwaitsPermit(claim) && (!claim.Replay || c.state == Dispatched && u.maySend(m.Channel, claim))
	switch {
	case !p.proceed || claim.Replay:
		return p
	case plan.Unsure && p.ordersToCount == 0 && !plan.Facts.CountryUnread && u.hasRefreshed(c, req.refreshed):
		// Reading the cart would not bring the fact that is missing.
		u.changeMessage(c, m, nil, func() { u.config.Outbox.Postpone(m, string(detailsUnknown), 0, u.now) })
		return prepared{}
	case c.arm == policy.Reminded:
		p.draft = u.draft(m, c.snapshot.Cart)
	}
	p.offers = p.ordersToCount == 0 && !plan.Unsure && u.offersCoupon(c, m)
	return p
}

// likelyToSend reports whether nothing that Awda knows yet would stop a message. A coupon is made only for such a
// message, so that the store is not left with unused ones.
func (u *unit) likelyToSend(c *cart, m *outbox.Message, claim outbox.Claim, stopped []shop.Identifier) bool {
	return m.AwaitsPermit(claim) && !m.DueAt.After(u.now) && u.maySend(m.Channel, claim) &&
		!c.flooded && !u.day.full() && !u.isStopped(c, stopped)
}
