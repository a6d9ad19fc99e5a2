package workflow

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/shop"
)

const (
	removalsPerLane = 2
	removalRetry    = 6 * time.Hour
	removalGiveUp   = 30 * 24 * time.Hour // an expired coupon is only clutter
)

var storesWithSpentCouponsSQL = db.FreeLanes("coupons", "store_id", "due_at", "due_at IS NOT NULL")

// couponRemovalQueue takes expired, unused coupons out of their stores, with quota that nothing else needs.
func (e *Engine) couponRemovalQueue() queue.Queue {
	return queue.Jobs[shop.StoreID, couponRow]{
		Name: "coupons", Backlog: `SELECT due_at, ` + queue.WhileStoreBlocked + ` FROM coupons`,
		Logger: e.config.Logger, Poll: e.config.Poll, PerLane: removalsPerLane,
		Due:   db.DueStores(e.config.Pool, e.config.Now, storesWithSpentCouponsSQL),
		Claim: e.claimRemovals, Do: e.retireCoupon,
	}
}

func (e *Engine) claimRemovals(ctx context.Context, store shop.StoreID, limit int) ([]couponRow, error) {
	allowed, err := e.config.Reader.Allowance(ctx, store, shop.ForEnrichment)
	if err != nil || allowed.Calls == 0 {
		return nil, err
	}
	return db.Claim(ctx, e.config.Pool, scanCoupon, `
		UPDATE coupons SET lease_until = clock_timestamp() + $4::interval
		WHERE `+db.Unleased("coupons", "store_id = $1 AND due_at <= $2", "due_at", "$3")+`
		RETURNING `+couponColumns, store, e.config.Now(), min(limit, allowed.Calls), e.config.Lease)
}

func (e *Engine) retireCoupon(ctx context.Context, store shop.StoreID, coupon couponRow) error {
	used, err := db.One(ctx, e.config.Pool, pgx.RowTo[bool], `
		SELECT EXISTS (
			SELECT FROM orders, json_array_elements_text(coupon_codes) code
			WHERE store_id = $1 AND coupon_codes IS NOT NULL AND placed_at > $2 AND upper(code) = $3)`,
		store, coupon.createdAt.Add(-removalDelay), coupon.Code)
	if err != nil {
		return err
	}
	var again time.Time
	status, now := "used", e.config.Now()
	if !used {
		status, err = "removed", e.removeCoupon(ctx, store, coupon)
	}
	if err != nil {
		status = "" // it stays as it was
		if now.Sub(coupon.ExpiresAt) < removalGiveUp {
			again = now.Add(cmp.Or(throttledFor(err), removalRetry))
		}
		e.config.Logger.Warn("cannot remove an expired coupon", "store", store, "cart", coupon.cart, "error", err)
	}
	_, err = e.config.Pool.Exec(ctx, `
		UPDATE coupons SET status = coalesce($4, status), due_at = $5, lease_until = NULL WHERE store_id = $1 AND cart_id = $2 AND code = $3`,
		store, coupon.cart, coupon.Code, db.Text(status), db.Time(again))
	return err
}

func (e *Engine) removeCoupon(ctx context.Context, store shop.StoreID, coupon couponRow) (err error) {
	if coupon.remoteID == "" {
		coupon.remoteID, err = e.config.Coupons.FindCoupon(ctx, store, coupon.Code, shop.ForEnrichment)
	}
	switch {
	case errors.Is(err, shop.ErrNotFound): // it was never made
		return nil
	case err != nil:
		return err
	default:
		return e.config.Coupons.RemoveCoupon(ctx, store, coupon.remoteID)
	}
}
