package workflow

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

const (
	couponCodeLength = 10 // 50 random bits
	// removalDelay lets word of an order that used a coupon at the last moment arrive.
	removalDelay = 24 * time.Hour
)

// Coupons keeps a store's coupons. A call that must wait for quota fails with a
// *shop.ThrottledError, and has no effect.
type Coupons interface {
	// MakeCoupon asks once. Unless its error wraps shop.ErrCouponRefused, the coupon may exist.
	MakeCoupon(ctx context.Context, store shop.StoreID, coupon shop.Coupon) (shop.CouponID, error)
	// FindCoupon returns shop.ErrNotFound if the store lists no such code.
	FindCoupon(ctx context.Context, store shop.StoreID, code string, purpose shop.Purpose) (shop.CouponID, error)
	RemoveCoupon(ctx context.Context, store shop.StoreID, id shop.CouponID) error
}

type couponRow struct {
	shop.Coupon
	cart      shop.CartID
	remoteID  shop.CouponID // empty until the store is known to have it
	createdAt time.Time
	isNew     bool // this process has just saved it, so it alone may ask the store to create it
}

const couponColumns = `cart_id, code, kind, percent, amount, coalesce(remote_id, ''), created_at, expires_at`

func scanCoupon(row pgx.CollectableRow) (c couponRow, err error) {
	err = row.Scan(&c.cart, &c.Code, &c.Discount.Kind, &c.Discount.Percent, &c.Discount.Amount, &c.remoteID,
		db.ScanTime(&c.createdAt), db.ScanTime(&c.ExpiresAt))
	return c, err
}

// offersCoupon reports whether a message is to carry a coupon. The message must have been planned under the current
// policy.
func (u *unit) offersCoupon(c *cart, m *outbox.Message) bool {
	_, worded := u.wording(m).Couponed()
	return worded && c.arm == policy.Reminded && !u.document(c).Steps[m.Step-1].Coupon.IsZero()
}

// offerCoupon returns the coupon for a cart's next message: its earlier one if that still lasts, or else a new code,
// which it saves. It returns none if the person has had a coupon within the policy's period. The person's lock keeps
// two of their carts from each getting one.
func (u *unit) offerCoupon(ctx context.Context, tx pgx.Tx, c *cart, terms policy.Coupon) (couponRow, error) {
	carts := sliceutil.Map(append(u.siblingCarts(c), c), func(c *cart) string { return string(c.id) })
	earlier, err := db.Collect(ctx, tx, scanCoupon,
		db.ForEach("$2", `SELECT `+couponColumns+` FROM coupons WHERE store_id = $1 AND cart_id = wanted`), u.store.ID, carts)
	if err != nil {
		return couponRow{}, fmt.Errorf("load coupons: %w", err)
	}
	hadOne := false
	for _, coupon := range earlier {
		if coupon.cart == c.id && terms.Reuses(coupon.Coupon, u.now) {
			return coupon, nil
		}
		hadOne = hadOne || !u.policy.Document.AllowsAnotherCoupon(coupon.createdAt, u.now)
	}
	if hadOne {
		return couponRow{}, nil
	}
	offer := couponRow{cart: c.id, createdAt: u.now, isNew: true, Coupon: terms.Issue(rand.Text()[:couponCodeLength], u.now, u.store.Zone)}
	_, err = tx.Exec(ctx, `
		INSERT INTO coupons (store_id, cart_id, code, kind, percent, amount, status, created_at, expires_at, due_at)
		VALUES ($1, $2, $3, $4, $5, $6, 'requested', $7, $8, $9)`, u.store.ID, c.id, offer.Code,
		offer.Discount.Kind, offer.Discount.Percent, offer.Discount.Amount, u.now, offer.ExpiresAt, offer.ExpiresAt.Add(removalDelay))
	return offer, err
}

// obtainCoupon makes sure that the store has a coupon, and returns none if that cannot be confirmed. It asks the store
// to create a code only once. If that answer is lost, later attempts only search for the code.
func (e *Engine) obtainCoupon(ctx context.Context, store shop.StoreID, offer couponRow) (shop.Coupon, error) {
	var err error
	if offer.remoteID != "" {
		return offer.Coupon, nil
	}
	if offer.isNew {
		offer.remoteID, err = e.config.Coupons.MakeCoupon(ctx, store, offer.Coupon)
		if throttledFor(err) > 0 || errors.Is(err, shop.ErrCouponRefused) {
			return shop.Coupon{}, e.withdrawCoupon(ctx, store, offer, err)
		}
	}
	if offer.remoteID == "" {
		offer.remoteID, err = e.config.Coupons.FindCoupon(ctx, store, offer.Code, shop.ForGate)
	}
	switch {
	case throttledFor(err) > 0:
		return shop.Coupon{}, err
	case err != nil:
		e.config.Logger.Warn("a coupon is in doubt, so the reminder offers none", "store", store, "cart", offer.cart, "error", err)
		return shop.Coupon{}, nil
	}
	return offer.Coupon, db.Tx(ctx, e.config.Pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE coupons SET status = 'made', remote_id = $4 WHERE store_id = $1 AND cart_id = $2 AND code = $3`,
			store, offer.cart, offer.Code, offer.remoteID)
		return errors.Join(err, alert.Resolve(ctx, tx, alert.Condition{Store: store, Kind: alert.CouponsFailing}, e.config.Now()))
	})
}

// withdrawCoupon deletes a coupon that the store certainly did not create. If the cause was a lack of quota, it
// returns that error so that the message waits. Otherwise it raises an alert, and the message goes without a coupon.
func (e *Engine) withdrawCoupon(ctx context.Context, store shop.StoreID, offer couponRow, cause error) error {
	_, err := e.config.Pool.Exec(ctx, `DELETE FROM coupons WHERE store_id = $1 AND cart_id = $2 AND code = $3`, store, offer.cart, offer.Code)
	switch {
	case err != nil:
		return err
	case throttledFor(cause) > 0:
		return cause
	default:
		return alert.Raise(ctx, e.config.Pool, alert.Condition{Store: store, Kind: alert.CouponsFailing},
			sayCouponsFailing(shop.Explain(cause)), e.config.Now())
	}
}
