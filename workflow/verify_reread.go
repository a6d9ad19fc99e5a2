package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// ErrUnread reports that a store could not be read, so that nothing was changed.
var ErrUnread = errors.New("the store could not be read")

// RereadOptions says why a cart is read again.
type RereadOptions struct {
	Purpose  shop.Purpose
	Trigger  string
	Actor    string // empty for Awda itself
	Unlisted bool   // the store's list lacks the cart, so an active one is a contradiction

	// Then, if set, runs in the transaction that applies the read.
	Then func(tx pgx.Tx, state State, reason policy.Reason) error
}

// Reread reads a cart's details and applies them. It never sends, and a used step
// stays used. It returns shop.ErrNotFound if neither Awda nor the store has the cart, and for an unknown
// order that does not wait for payment or that the policy has no steps for.
func (e *Engine) Reread(ctx context.Context, store shop.StoreID, id shop.CartID, why RereadOptions) error {
	r := e.readCart(ctx, store, id, why.Purpose)
	if r.err != nil && !errors.Is(r.err, shop.ErrNotFound) {
		return fmt.Errorf("%w: %w", ErrUnread, r.err)
	}
	var s scope
	s.addRead(id, r)
	return e.transact(ctx, store, s, func(tx pgx.Tx, u *unit) error {
		if _, known := u.carts[id]; !known && r.err != nil {
			return r.err
		}
		u.cause = cause{actor: cmp.Or(why.Actor, actorEngine), trigger: why.Trigger}
		if _, known := u.carts[id]; !known && id.Kind() == shop.UnpaidOrder {
			if u.applyOrderRead(r); u.observeUnpaid(id.Order()) == nil {
				return shop.ErrNotFound
			}
		}
		c := u.observe(id)
		// A later read may have been applied meanwhile, but a purchase is final.
		if !c.verifiedAt.After(r.at) || r.cart.Status == shop.CartPurchased {
			u.refresh(c, r, why.Unlisted)
		}
		if plan := u.advancePerson(c); r.active() && u.worthDetails(c, plan) {
			if err := u.wantDetails(ctx, tx, r.cart); err != nil {
				return err
			}
		}
		if why.Then == nil {
			return nil
		}
		return why.Then(tx, c.state, c.reason)
	})
}

func (u *unit) refresh(c *cart, r cartRead, unlisted bool) {
	if r.active() {
		if u.setPerson(c, r.cart.Person); c.erased {
			return
		}
		u.noteActivity(c, r.cart.UpdatedAt)
		if c.goneFromStore() {
			u.reopen(c, foundAgain, u.now)
		}
		if unlisted {
			c.addContradiction(u.now)
		}
	}
	u.verify(c, verification{activity: r.cart.UpdatedAt, read: r})
}
