package workflow

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// timerQueue advances the carts that are due to get their next step, to go to
// review or to expire.
func (e *Engine) timerQueue() queue.Queue {
	return queue.Turns[shop.StoreID]{
		Name: "timers", Backlog: `SELECT wake_at, NULL FROM carts`,
		Logger: e.config.Logger, Poll: e.config.Poll, Due: db.DueStores(e.config.Pool, e.config.Now, storesToWakeSQL), Turn: e.wake,
	}
}

var storesToWakeSQL = db.FreeLanes("carts", "store_id", "wake_at", "wake_at IS NOT NULL")

// wake advances a batch of a store's carts whose timer is due. It leases them first, so that processes share the work,
// and a cart that keeps failing does not stay at the head of the queue.
func (e *Engine) wake(ctx context.Context, store shop.StoreID) (more bool, err error) {
	due, err := db.Claim(ctx, e.config.Pool, pgx.RowTo[shop.CartID], leaseCarts("wake_at <= $2", "wake_at")+`RETURNING id`,
		store, e.config.Now(), cartsPerUnit, e.config.Lease)
	if err != nil || len(due) == 0 {
		return false, err
	}
	wake := func(ids ...shop.CartID) error {
		return e.share(ctx, e.waking, store, scope{carts: ids, claimed: true}, func(_ pgx.Tx, u *unit) error {
			u.cause = byTimer
			for _, id := range ids {
				u.carts[id].leaseUntil = time.Time{}
				u.advancePerson(u.carts[id])
			}
			return nil
		})
	}
	if err = wake(due...); err != nil && !db.Unavailable(err) { // one cart must not hold the rest back
		err = errors.Join(sliceutil.Map(due, func(id shop.CartID) error { return wake(id) })...)
	}
	return len(due) == cartsPerUnit, err
}

// leaseCarts returns a statement that leases up to $3 of the matching carts of the store $1, for the interval $4. It skips
// locked rows instead of waiting for them, so it needs no person's lock.
func leaseCarts(matches, order string) string {
	return `UPDATE carts SET lease_until = clock_timestamp() + $4::interval WHERE ` +
		db.Unleased("carts", "store_id = $1 AND "+matches, order, "$3")
}
