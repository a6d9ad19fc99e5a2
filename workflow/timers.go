package workflow

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/backoff"
	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/internal/lanes"
	"github.com/awda/awda/workflow/shop"
)

const wakingsPerStore = 64

// waking is a cart whose timer has run out: it is due to be verified, to get its
// next step, to go to review or to expire.
type waking struct {
	cart     shop.CartID
	verify   bool
	activity time.Time // as known when it was claimed
	reading  reading
}

func (e *Engine) runTimers(ctx context.Context) {
	lanes.Jobs[shop.StoreID, waking]{
		Logger: e.config.Logger.With("queue", "carts"), Poll: e.config.Poll, PerLane: wakingsPerStore,
		Due: e.storesToWake, Claim: e.claimWakings, Do: e.wake,
	}.Run(ctx)
}

var storesToWakeSQL = db.DueLanes("carts", "store_id", "wake_at", "wake_at IS NOT NULL")

func (e *Engine) storesToWake(ctx context.Context) ([]shop.StoreID, error) {
	return db.Collect(ctx, e.config.Pool, pgx.RowTo[shop.StoreID], storesToWakeSQL, e.config.Now())
}

// claimWakings never waits for a lock, so it needs no person's.
func (e *Engine) claimWakings(ctx context.Context, store shop.StoreID, limit int) ([]waking, error) {
	return db.Claim(ctx, e.config.Pool, func(row pgx.CollectableRow) (w waking, err error) {
		err = row.Scan(&w.cart, &w.verify, db.ScanTime(&w.activity))
		return w, err
	}, `
		UPDATE carts SET lease_until = clock_timestamp() + $4::interval
		WHERE `+db.Unleased("carts", "store_id = $1 AND wake_at <= $2", "wake_at", "$3")+`
		RETURNING id, state = 'observed' AND verify_at <= $2, last_activity`, store, e.config.Now(), limit, e.config.Lease)
}

func (e *Engine) wake(ctx context.Context, store shop.StoreID, w waking) error {
	if w.verify {
		w.reading = e.read(ctx, store, w.cart)
	}
	_, err := e.wakings.Do(ctx, store, w)
	return err
}

func (e *Engine) applyWakings(ctx context.Context, store shop.StoreID, wakings []waking) ([]struct{}, error) {
	var s scope
	for _, w := range wakings {
		s.carts, s.people = append(s.carts, w.cart), append(s.people, w.reading.people...)
	}
	return make([]struct{}, len(wakings)), e.transact(ctx, store, s, func(_ pgx.Tx, u *unit) error {
		for _, w := range wakings {
			c := u.carts[w.cart]
			c.leaseUntil, u.cause = time.Time{}, byTimer
			if w.verify {
				u.cause = byVerification
				u.verify(c, w)
			}
			u.advancePerson(c)
		}
		return nil
	})
}

// verify applies the read of an observed cart.
func (u *unit) verify(c *cart, w waking) {
	// The shopper went on while we read: the answer is already out of date.
	overtaken := c.lastActivity.After(w.activity) && c.lastActivity.After(w.reading.cart.UpdatedAt)
	if c.state != Observed && w.reading.cart.Status != shop.CartPurchased {
		return // it was stopped, or another process has read it since
	}
	u.absorb(c, w.reading)
	switch wait := throttledFor(w.reading.err); {
	case c.state != Observed:
	case wait > 0:
		c.verifyAt = u.now.Add(wait)
	case w.reading.err != nil:
		c.readFailures++
		c.verifyAt = u.now.Add(backoff.Delay(u.config.RetryBase, c.readFailures))
	case overtaken:
		c.verifyAt = u.settledAt(u.now)
	case w.reading.active() && c.inDoubt() == nil:
		u.move(c, VerifiedAbandoned, readActive, nil)
	}
}
