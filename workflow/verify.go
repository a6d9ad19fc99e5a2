package workflow

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/backoff"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/shop"
)

const verificationsPerLane = 200

// verifyLane keeps the carts that a sweep found from delaying those that an event named.
type verifyLane struct {
	Store shop.StoreID
	Swept bool
}

func (l verifyLane) purpose() shop.Purpose {
	if l.Swept {
		return shop.ForBacklog
	}
	return shop.ForVerification
}

// verification is the first read of an observed cart.
type verification struct {
	cart     shop.CartID
	activity time.Time // as known before the read
	read     cartRead
}

var lanesToVerifySQL = db.FreeLanes("carts", "store_id, swept", "read_at", "read_at IS NOT NULL")

// A leased cart is being read, so it no longer waits for the store's quota.
const verificationsBacklog = `
	SELECT read_at, CASE WHEN lease_until IS NULL OR lease_until <= now() THEN ` + queue.WhileStoreBlocked + ` END FROM carts`

func (e *Engine) verificationQueue() queue.Queue {
	return queue.Jobs[verifyLane, verification]{
		Name: "verifications", Backlog: verificationsBacklog,
		Logger: e.config.Logger, Poll: e.config.Poll, PerLane: verificationsPerLane, Busy: db.Busy(e.config.Pool),
		Due:   db.Due[verifyLane](e.config.Pool, e.config.Now, lanesToVerifySQL),
		Claim: e.claimVerifications,
		Do: func(ctx context.Context, lane verifyLane, v verification) error {
			v.read = e.readCart(ctx, lane.Store, v.cart, lane.purpose())
			_, err := e.verifications.Do(ctx, lane.Store, v)
			return err
		},
	}
}

// claimVerifications takes only as many carts as the store's quota can pay for.
func (e *Engine) claimVerifications(ctx context.Context, lane verifyLane, limit int) ([]verification, error) {
	allowed, err := e.config.Reader.Allowance(ctx, lane.Store, lane.purpose())
	if err != nil || allowed == 0 {
		return nil, err
	}
	return db.Claim(ctx, e.config.Pool, func(row pgx.CollectableRow) (v verification, err error) {
		err = row.Scan(&v.cart, db.ScanTime(&v.activity))
		return v, err
	}, leaseCarts("read_at", "swept = $5")+`RETURNING id, last_activity`,
		lane.Store, e.config.Now(), min(limit, allowed), e.config.Lease, lane.Swept)
}

func (e *Engine) applyVerifications(ctx context.Context, store shop.StoreID, verifications []verification) ([]struct{}, error) {
	s := scope{claimed: true}
	for _, v := range verifications {
		s.addRead(v.cart, v.read)
	}
	return make([]struct{}, len(verifications)), e.transact(ctx, store, s, func(tx pgx.Tx, u *unit) error {
		u.cause = byVerification
		if err := u.findFloods(ctx, tx, s.carts); err != nil {
			return err
		}
		if err := u.confirmOptIns(ctx, tx, s, verifications); err != nil {
			return err
		}
		var waiting []shop.Cart
		for _, v := range verifications {
			c := u.carts[v.cart]
			c.leaseUntil = time.Time{}
			// A cart that is no longer observed was stopped, or read by another process, meanwhile. Only a purchase still counts.
			if c.state == Observed || v.read.cart.Status == shop.CartPurchased {
				u.verify(c, v)
			}
			if plan := u.advancePerson(c); v.read.active() && u.worthDetails(c, plan) {
				waiting = append(waiting, v.read.cart)
			}
		}
		return u.wantDetails(ctx, tx, waiting...)
	})
}

// verify applies a read, and lets an observed cart go on if it is active.
func (u *unit) verify(c *cart, v verification) {
	// The shopper went on while we read: the answer is already out of date.
	overtaken := c.lastActivity.After(v.activity) && c.lastActivity.After(v.read.cart.UpdatedAt)
	u.applyRead(c, v.read)
	switch wait := throttledFor(v.read.err); {
	case c.state != Observed:
	case wait > 0:
		c.verifyAt, c.readDelay = u.now.Add(wait), shop.WaitQuota
	case v.read.err != nil:
		c.readFailures++
		c.verifyAt = u.now.Add(backoff.Delay(u.config.RetryBase, c.readFailures))
	case overtaken:
		c.verifyAt = u.settledAt(u.now)
	case v.read.active() && c.inDoubt() == nil:
		u.move(c, VerifiedAbandoned, readActive, nil)
	}
}
