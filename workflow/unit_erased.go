package workflow

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// ErrErased reports that a cart is an erased shopper's, so that nothing of it may be shown.
var ErrErased = fmt.Errorf("%w, since its shopper was erased", shop.ErrNotFound)

func (u *unit) ofErasedShopper(c *cart) bool {
	return u.erasures.Has(c.id.Identifier()) || u.erasures.Covers(c.customer.Identifier(u.config.Hasher, u.store.ID), u.ownPeople(c))
}

// emptyCart erases a cart's contents and history. It keeps the id, the state and the used steps, because the store
// goes on listing the cart, and Awda would otherwise take it for a new one.
func (u *unit) emptyCart(c *cart) {
	if c.erased {
		return
	}
	u.cancelPending(c, policy.OptedOut)
	for _, m := range c.messages {
		m.SetProducts(nil)
	}
	u.setPeople(c, nil, nil)
	u.log = slices.DeleteFunc(u.log, func(row logRow) bool { return row.cart == c.id })
	u.newReads = slices.DeleteFunc(u.newReads, func(row readRow) bool { return row.cart == c.id })
	u.newlyLeft = sliceutil.Without(u.newlyLeft, []*cart{c})
	u.emptied = append(u.emptied, c)

	state, reason := Suppressed, policy.OptedOut
	if c.state == Converted {
		state, reason = c.state, c.reason
	}
	c.snapshot = nil
	c.cartRow = cartRow{
		id: c.id, state: state, erased: true, version: u.policy.Number, heardAt: c.heardAt, observedAt: c.observedAt,
		logLength: c.stored.logLength, readCount: c.readCount, forgivenAttempts: c.forgivenAttempts,
	}
	u.setReason(c, "", reason, nil) // its history starts anew
}

// advanceErased is advance for an erased shopper's cart, which stays stopped.
func (u *unit) advanceErased(c *cart) *cartPlan {
	u.cancelPending(c, policy.OptedOut)
	c.readAt, c.neededAt, c.wakeAt = time.Time{}, time.Time{}, time.Time{}
	return &cartPlan{Facts: &policy.Facts{OptedOut: true}, Decision: policy.Decision{Verdict: policy.Stop, Reason: policy.OptedOut}}
}

// reopenErased starts an emptied cart over, now that its shopper has consented again.
func (u *unit) reopenErased(c *cart) {
	c.erased = false
	u.reopen(c, agreedAgain, u.settledAt(u.now))
}

// RefuseErased returns ErrErased if a cart, as its store has just given it, is an erased shopper's.
func (e *Engine) RefuseErased(ctx context.Context, store shop.StoreID, cart shop.Cart) error {
	var reads pgx.Batch
	people := cart.Person.Identifiers(e.config.Hasher, store)
	erasures := e.config.Consents.QueueErasures(&reads, store, append(people, cart.ID.Identifier()))
	if err := db.Tx(ctx, e.config.Pool, func(tx pgx.Tx) error { return tx.SendBatch(ctx, &reads).Close() }); err != nil {
		return err
	}
	if erasures.Has(cart.ID.Identifier()) || erasures.Covers(cart.Person.Customer.Identifier(e.config.Hasher, store), people) {
		return ErrErased
	}
	return nil
}
