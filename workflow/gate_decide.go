package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// decidePermits answers a batch of one store's requests in one transaction, under the locks of their people and carts.
// It returns a permit for each request, or nil where the message must not go now.
func (e *Engine) decidePermits(ctx context.Context, store shop.StoreID, requests []permitRequest) (permits []*outbox.Permit, err error) {
	s := scope{claimed: true}
	for _, req := range requests {
		s.addRead(req.claim.Cart, req.read)
	}
	err = e.share(ctx, e.permitting, store, s, func(tx pgx.Tx, u *unit) error {
		checkedAt := time.Now() // the outbox measures a permit's age from just before the look for stops
		stopped, err := u.loadStops(ctx, tx, s)
		if err != nil {
			return err
		}
		if err := errors.Join(u.findFloods(ctx, tx, s.carts), u.countDay(ctx, tx)); err != nil {
			return err
		}
		u.cause = byGate
		// Apply every request's evidence before deciding any, since an order that was read for one cart may stop another.
		stillClaimed := sliceutil.Map(requests, u.applyEvidence)
		permitted := make([]*outbox.Message, len(requests))
		for i, req := range requests {
			switch {
			case !stillClaimed[i]:
			case req.claim.Replay:
				permitted[i] = u.decideReplay(req, stopped)
			default:
				permitted[i] = u.decide(req, stopped)
			}
		}
		permits, err = u.issuePermits(ctx, tx, requests, permitted, checkedAt)
		return err
	})
	return permits, err
}

// applyEvidence records what was read for a request. It reports false if the message has been cancelled or claimed by another
// worker since. The cart is then not planned again, so its read is recorded only if it has closed and could not reopen by it.
func (u *unit) applyEvidence(req permitRequest) bool {
	c := u.carts[req.claim.Cart]
	if !c.message(req.claim.Attempt).AwaitsPermit(req.claim) {
		if !req.readRecorded && !c.state.open() && !req.read.cart.UpdatedAt.After(c.lastActivity) {
			u.applyRead(c, req.read)
		}
		return false
	}
	if !req.readRecorded {
		u.applyRead(c, req.read)
	}
	c.earlierOrders = cmp.Or(req.earlierOrders, c.earlierOrders)
	for _, order := range req.orders {
		u.addOrder(order, req.read.cart.Person, req.read.at)
	}
	return true
}

// decide is the last check before a message is sent. It plans the cart again on the facts that were just read, and then
// takes the first case that applies. It returns the message, marked as sending, only if none objects.
//
// A message that may not go is left in one of four ways. Planning has cancelled it. Or it is postponed: it stays pending,
// with a reason in its history, and is due again after a wait (zero asks for the usual backoff). Or it is unclaimed: it
// stays pending and due as before, and comes to the gate again once the outbox can claim it. Or it is withheld for good.
func (u *unit) decide(req permitRequest, stopped []shop.Identifier) *outbox.Message {
	c := u.carts[req.claim.Cart]
	m := c.message(req.claim.Attempt)
	plan := u.advancePerson(c)
	postpone := func(reason policy.Reason, wait time.Duration) {
		u.changeMessage(c, m, nil, func() { u.config.Outbox.Postpone(m, string(reason), wait, u.now) })
	}
	switch readErr := cmp.Or(req.read.err, req.ordersErr); {
	case m.Status != outbox.Pending:
		// Planning cancelled it: the cart is bought, stopped or too old, or needs another message.
	case errors.Is(readErr, errOrdersUnclear):
		postpone(ordersUnclear, 0)
	case throttledFor(readErr) > 0:
		postpone(noQuota, throttledFor(readErr))
	case readErr != nil:
		postpone(readFailed, 0)
	case time.Since(req.read.answered) > u.config.ReadFreshFor:
		postpone(readStale, 0)
	case u.isStopped(c, u.deadLetters):
		postpone(deadLetter, 0)
	case u.isStopped(c, stopped), c.isBarred(m.Channel, stopped):
		// A stop has been acknowledged but not yet applied to this cart. Applying it will cancel the message.
		postpone(stopWaiting, 0)
	case m.DueAt.After(u.now): // planning has moved it, for quiet hours or a cap
		m.Unclaim()
	case !u.maySend(m.Channel, req.claim), !u.hasReadEnough(c, req):
		m.Unclaim()
	case plan.Unsure:
		postpone(detailsUnknown, 0)
	case c.arm != policy.Reminded:
		// Shadow and holdout carts pass every check above, so that their records show what would have been sent.
		m.SetProducts(c.snapshot.Cart.Products())
		u.changeMessage(c, m, plan.withArm(c), func() { m.Withhold(string(c.arm), u.now) })
		u.advance(c)
	case u.day.full():
		postpone(policy.DailyCap, u.tomorrow(c, plan).Sub(u.now))
	case u.offersCoupon(c, m) && !req.couponSettled: // the next request prepares the coupon
		m.Unclaim()
	default:
		u.day.sent++
		m.SetProducts(c.snapshot.Cart.Products())
		plan.Coupon, plan.NoCoupon = req.couponKind(), req.withheld
		u.changeMessage(c, m, plan.withArm(c), func() { m.Begin(req.claim, u.now) })
		return m
	}
	return nil
}

// hasReadEnough reports whether the request read all that the current policy needs. It may not have, since it chose what
// to read by the policy as last seen. The next request goes by the policy that this unit has loaded.
func (u *unit) hasReadEnough(c *cart, req permitRequest) bool {
	return u.ordersToCount(c) == 0 && u.hasRefreshed(c, req.refreshed) && !req.ordersSince.After(u.ordersSince(c.lastActivity))
}

// maySend reports whether the store may send, and whether the claim's account is still the channel's
// account and may be used. A paused account may be used only for a probe.
func (u *unit) maySend(channel shop.Channel, claim outbox.Claim) bool {
	account := u.store.Accounts[channel]
	usable := account.ID == claim.Account && !account.Guarded && (!account.Paused || claim.Probe)
	return usable && !u.store.Paused && u.store.Hold == "" && u.store.Connection == shop.Connected
}

// issuePermits returns a permit for each permitted message, with its rendered content. A replay needs no content,
// since it sends what was stored the first time.
func (u *unit) issuePermits(
	ctx context.Context, tx pgx.Tx, requests []permitRequest, permitted []*outbox.Message, checkedAt time.Time,
) ([]*outbox.Permit, error) {
	var (
		drafts    []Draft
		requestOf []int // the index of each draft's request
	)
	permits := make([]*outbox.Permit, len(permitted))
	for i, m := range permitted {
		if m == nil {
			continue
		}
		permits[i] = &outbox.Permit{Issued: checkedAt}
		if req := requests[i]; !req.claim.Replay {
			draft := u.draft(m, req.read.cart)
			draft.Coupon = req.coupon
			drafts, requestOf = append(drafts, draft), append(requestOf, i)
		}
	}
	if len(drafts) == 0 {
		return permits, nil
	}
	contents, err := u.config.Composer.Compose(ctx, tx, u.store, drafts)
	if err != nil {
		return nil, fmt.Errorf("compose messages: %w", err)
	}
	for n, i := range requestOf {
		permits[i].Content = permitted[i].Attach(contents[n])
	}
	return permits, nil
}
