package workflow

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// errRollBack ends a transaction that only read. Committing would wait for the disk, and a slow disk may be the very
// reason for a second look.
var errRollBack = errors.New("the transaction only looked")

// lookRequest asks whether a permit still holds.
type lookRequest struct {
	claim    outbox.Claim
	deadline time.Time
}

// unusedPermit is a permit under which the provider was not called.
type unusedPermit struct {
	claim  outbox.Claim
	reason string
}

// LookAgain judges a permitted message afresh, by all that is known except a new read of the store.
func (g gate) LookAgain(ctx context.Context, claim outbox.Claim, deadline time.Time) (outbox.Look, error) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	return g.looks.Do(ctx, claim.Store, lookRequest{claim, deadline})
}

// lookAgain answers a batch of second looks. It takes the same locks and loads the same facts as a permit does, so
// whatever would refuse a permit now also refuses the call.
func (e *Engine) lookAgain(ctx context.Context, store shop.StoreID, requests []lookRequest) (looks []outbox.Look, err error) {
	last := slices.MaxFunc(requests, func(a, b lookRequest) int { return a.deadline.Compare(b.deadline) })
	ctx, cancel := context.WithDeadline(ctx, last.deadline)
	defer cancel()
	s := scope{carts: sliceutil.Map(requests, func(r lookRequest) shop.CartID { return r.claim.Cart })}
	err = e.transact(ctx, store, s, func(tx pgx.Tx, u *unit) error {
		at := time.Now()
		stopped, err := u.loadStops(ctx, tx, s)
		if err != nil {
			return err
		}
		looks = sliceutil.Map(requests, func(r lookRequest) outbox.Look {
			return outbox.Look{At: at, Obstacle: string(u.reasonNotToCall(r.claim, stopped))}
		})
		return errRollBack
	})
	if !errors.Is(err, errRollBack) {
		return nil, err
	}
	return looks, nil
}

func (u *unit) reasonNotToCall(claim outbox.Claim, stopped []shop.Identifier) policy.Reason {
	c, m := u.permitted(claim)
	if m == nil {
		return replanned
	}
	return u.reasonNotToSend(c, m, claim, u.planWithout(c, m), stopped)
}

// permitted returns the message for which a claim holds a permit. It returns no message
// if the cart has been erased since, or the claim has passed to someone else.
func (u *unit) permitted(claim outbox.Claim) (*cart, *outbox.Message) {
	if c := u.carts[claim.Cart]; c != nil {
		if m := c.message(claim.Attempt); m != nil && m.AwaitsCall(claim) {
			return c, m
		}
	}
	return nil, nil
}

// reasonNotToSend returns why a message that has already passed the gate must not be handed to
// its provider now, or "" if it may be. The plan must have been made without the message.
func (u *unit) reasonNotToSend(c *cart, m *outbox.Message, claim outbox.Claim, plan *cartPlan, stopped []shop.Identifier) policy.Reason {
	expected := Scheduled
	if claim.Replay {
		expected = Dispatched
	}
	switch arm := u.assignment(c).arm; {
	case c.state != expected:
		return cmp.Or(c.reason, replanned)
	case plan.Verdict != policy.Send:
		return cmp.Or(plan.Reason, replanned)
	case !u.maySend(m.Channel, claim):
		return sendingPaused
	case u.isStopped(c, stopped), c.isBarred(m.Channel, stopped):
		return stopWaiting
	case arm != policy.Reminded:
		return policy.Reason(arm)
	case plan.Next.Step != m.Step || plan.Next.Channel != m.Channel:
		return replanned
	case plan.Next.At.After(u.now):
		return cmp.Or(plan.Next.DelayedBy, replanned)
	}
	return ""
}

// TakeBack records that a permit was not used, together with what follows for the cart.
func (g gate) TakeBack(ctx context.Context, claim outbox.Claim, reason string) error {
	_, err := g.unused.Do(ctx, claim.Store, unusedPermit{claim, reason})
	return err
}

func (e *Engine) takeBack(ctx context.Context, store shop.StoreID, permits []unusedPermit) ([]struct{}, error) {
	s := scope{carts: sliceutil.Map(permits, func(p unusedPermit) shop.CartID { return p.claim.Cart })}
	return make([]struct{}, len(permits)), e.transact(ctx, store, s, func(_ pgx.Tx, u *unit) error {
		u.cause = bySecondLook
		for _, permit := range permits {
			u.takeBack(permit)
		}
		return nil
	})
}

func (u *unit) takeBack(permit unusedPermit) {
	c, m := u.permitted(permit.claim)
	switch {
	case m == nil:
	case permit.claim.Replay: // the first attempt may still have arrived, so the message stays unknown
		u.recordMessage(c, m, m.Status, permit.reason, nil)
	default:
		u.changeMessage(c, m, nil, func() { u.config.Outbox.TakeBack(m, permit.reason, u.now) })
		if c.state != Scheduled { // a cart that was stopped and has reopened since must plan a new message
			u.cancelPending(c, c.reason)
		}
		u.advance(c)
	}
}
