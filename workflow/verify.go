package workflow

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/backoff"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

const (
	verificationsPerLane = 200
	readsPerReminder     = 3 // when quota is ample: the cart's first read, and the gate's two
)

// verifyLane keeps the carts that a sweep found from delaying those that an event named, and those that cannot be reminded
// from delaying any.
type verifyLane struct {
	Store shop.StoreID
	Swept bool
	Spare bool
}

func (l verifyLane) purpose() shop.Purpose {
	switch {
	case l.Spare:
		return shop.ForSpare
	case l.Swept:
		return shop.ForBacklog
	default:
		return shop.ForVerification
	}
}

// verification is the first read of an observed cart.
type verification struct {
	cart     shop.CartID
	activity time.Time // as known before the read
	thrifty  bool      // quota is short, so a message that is due goes to the gate with this read
	settle   func()    // if it is thrifty: ends the count of the call that its gate may make
	read     cartRead
}

var lanesToVerifySQL = db.FreeLanes("carts", "store_id, swept, spare", "read_at", "read_at IS NOT NULL")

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
			if v.thrifty {
				defer v.settle()
			}
			v.read = e.readCart(ctx, lane.Store, v.cart, lane.purpose())
			reserved, err := e.verifications.Do(ctx, lane.Store, v)
			if err != nil || reserved == nil {
				return err
			}
			return e.config.Outbox.SendReserved(ctx, gate{Engine: e, firstRead: &v.read}, reserved.claim, reserved.account)
		},
	}
}

// claimVerifications takes only as many carts as the store's quota can pay for, and first those whose reminder is due soonest.
func (e *Engine) claimVerifications(ctx context.Context, lane verifyLane, limit int) ([]verification, error) {
	allowed, err := e.allowance(ctx, lane.Store, lane.purpose())
	if limit = min(limit, allowed.Gathered()); err != nil || limit == 0 {
		return nil, err
	}
	// No more are read at once than could still be sent if the gates had to make their own reads after all.
	ample := allowed.Ample / readsPerReminder
	if !lane.Spare {
		limit = min(limit, ample+allowed.Batch)
	}
	claimed, err := db.Claim(ctx, e.config.Pool, func(row pgx.CollectableRow) (v verification, err error) {
		err = row.Scan(&v.cart, db.ScanTime(&v.activity))
		return v, err
	}, leaseCarts("read_at <= $2 AND swept = $5 AND spare = $6", "needed_at")+`RETURNING id, last_activity`,
		lane.Store, e.config.Now(), limit, e.config.Lease, lane.Swept, lane.Spare)
	if len(claimed) > ample && !lane.Spare {
		for i := range claimed {
			claimed[i].thrifty, claimed[i].settle = true, e.owed.owe(lane.Store, 1)
		}
	}
	return claimed, err
}

// applyVerifications applies some first reads. For each it returns the message that it has reserved, if any.
func (e *Engine) applyVerifications(ctx context.Context, store shop.StoreID, verifications []verification) ([]*reservation, error) {
	var reserved []*reservation
	s := scope{claimed: true}
	for _, v := range verifications {
		s.addRead(v.cart, v.read)
	}
	err := e.share(ctx, e.verifying, store, s, func(tx pgx.Tx, u *unit) error {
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
		reserved = sliceutil.Map(verifications, u.reserve) // last, since one cart's read may stop another
		return u.wantDetails(ctx, tx, waiting...)
	})
	return reserved, err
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
