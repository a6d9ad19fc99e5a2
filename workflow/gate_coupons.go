package workflow

import (
	"cmp"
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
	// ReadCoupon returns shop.ErrNotFound too.
	ReadCoupon(ctx context.Context, store shop.StoreID, code string, purpose shop.Purpose) (shop.ListedCoupon, error)
	RemoveCoupon(ctx context.Context, store shop.StoreID, id shop.CouponID) error
}

// couponRow records that a cart was offered a coupon. The row of a merchant's own code has no time for its removal, so
// Awda never deletes that coupon from the store.
type couponRow struct {
	shop.Coupon
	cart      shop.CartID
	remoteID  shop.CouponID // empty until the store is known to have it
	createdAt time.Time
	isNew     bool            // this process has just saved it, so it alone may ask the store to create it
	withheld  policy.NoCoupon // if it is set, there is no row and no coupon
}

// couponResult is a message's coupon, or why it has none although its step does.
type couponResult struct {
	coupon   shop.Coupon
	withheld policy.NoCoupon
}

// couponKind is how the history names the coupon.
func (r couponResult) couponKind() shop.DiscountKind {
	if r.coupon.Own {
		return shop.OwnCode
	}
	return r.coupon.Discount.Kind
}

const couponColumns = `cart_id, code, kind, percent, amount, coalesce(terms, '{}'), coalesce(remote_id, ''), created_at, expires_at`

func scanCoupon(row pgx.CollectableRow) (c couponRow, err error) {
	err = row.Scan(&c.cart, &c.Code, &c.Discount.Kind, &c.Discount.Percent, &c.Discount.Amount, &c.Terms, &c.remoteID,
		db.ScanTime(&c.createdAt), db.ScanTime(&c.ExpiresAt))
	return c, err
}

// offersCoupon reports whether a message is to carry a coupon. The message must have been planned under the current
// policy.
func (u *unit) offersCoupon(c *cart, m *outbox.Message) bool {
	_, worded := u.wording(m).Couponed()
	return worded && c.arm == policy.Reminded && !u.document(c).Steps[m.Step-1].Coupon.IsZero()
}

// offerCoupon returns the coupon for a cart's next message: its earlier one if that has the step's terms and still lasts,
// or else a new one, which it saves. It returns none if it would give the cart nothing, or if the person has had a coupon
// within the policy's period. The person's lock keeps two of their carts from each getting one.
func (u *unit) offerCoupon(ctx context.Context, tx pgx.Tx, c *cart, facts *policy.Facts, step policy.Step) (couponRow, error) {
	if step.Coupon.Misses(facts) {
		return couponRow{withheld: policy.NotCovered}, nil
	}
	carts := sliceutil.Map(append(u.siblingCarts(c), c), func(c *cart) string { return string(c.id) })
	earlier, err := db.Collect(ctx, tx, scanCoupon,
		db.ForEach("$2", `SELECT `+couponColumns+` FROM coupons WHERE store_id = $1 AND cart_id = wanted`), u.store.ID, carts)
	if err != nil {
		return couponRow{}, fmt.Errorf("load coupons: %w", err)
	}
	offer, hadOne := step.Offer(u.store.Currency), false
	for _, row := range earlier {
		if row.cart == c.id && offer.Reuses(row.Coupon, u.now) {
			row.Own = offer.OwnCode != ""
			return row, nil
		}
		hadOne = hadOne || !u.policy.Document.AllowsAnotherCoupon(row.createdAt, u.now)
	}
	if hadOne {
		return couponRow{withheld: policy.WithinCouponPeriod}, nil
	}
	row := couponRow{cart: c.id, createdAt: u.now, isNew: true, Coupon: offer.Issue(rand.Text()[:couponCodeLength], u.now, u.store.Zone)}
	var removeAt time.Time
	if !row.Own {
		removeAt = row.ExpiresAt.Add(removalDelay)
	}
	_, err = tx.Exec(ctx, `
		INSERT INTO coupons (store_id, cart_id, code, kind, percent, amount, terms, status, created_at, expires_at, due_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, 'requested', $8, $9, $10)`, u.store.ID, c.id, row.Code,
		row.Discount.Kind, row.Discount.Percent, row.Discount.Amount, row.Terms, u.now, cmp.Or(row.ExpiresAt, u.now), db.Time(removeAt))
	return row, err
}

// obtainCoupon makes sure that the store has a coupon, and returns none if that cannot be confirmed. It asks the store
// to create a code only once. If that answer is lost, later attempts only search for the code.
func (e *Engine) obtainCoupon(ctx context.Context, store shop.StoreID, offer couponRow) (couponResult, error) {
	var (
		id  shop.CouponID
		err error
	)
	switch {
	case offer.withheld != "":
		return couponResult{withheld: offer.withheld}, nil
	case offer.Own:
		return e.confirmCode(ctx, store, offer)
	case offer.remoteID != "":
		return couponResult{coupon: offer.Coupon}, nil
	case offer.isNew:
		id, err = e.config.Coupons.MakeCoupon(ctx, store, offer.Coupon)
		if throttledFor(err) > 0 || errors.Is(err, shop.ErrCouponRefused) {
			return couponResult{withheld: policy.CouponRefused}, e.withdrawCoupon(ctx, store, offer, err)
		}
	}
	if id == "" {
		id, err = e.config.Coupons.FindCoupon(ctx, store, offer.Code, shop.ForGate)
	}
	switch {
	case throttledFor(err) > 0:
		return couponResult{}, err
	case err != nil:
		e.config.Logger.Warn("a coupon is in doubt, so the reminder offers none", "store", store, "cart", offer.cart, "error", err)
		return couponResult{withheld: policy.CouponInDoubt}, nil
	}
	return couponResult{coupon: offer.Coupon}, e.recordCoupon(ctx, store, offer, id, alert.Condition{Store: store, Kind: alert.CouponsFailing})
}

// recordCoupon notes that the store has a coupon, and closes the alert that said otherwise.
func (e *Engine) recordCoupon(ctx context.Context, store shop.StoreID, offer couponRow, id shop.CouponID, mended alert.Condition) error {
	return db.Tx(ctx, e.config.Pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE coupons SET status = 'made', remote_id = $4 WHERE store_id = $1 AND cart_id = $2 AND code = $3`,
			store, offer.cart, offer.Code, id)
		return errors.Join(err, alert.Resolve(ctx, tx, mended, e.config.Now()))
	})
}

// forgetCoupon deletes the row of a coupon, unless the store has confirmed it and so a message may have shown it.
func (e *Engine) forgetCoupon(ctx context.Context, store shop.StoreID, offer couponRow) error {
	_, err := e.config.Pool.Exec(ctx,
		`DELETE FROM coupons WHERE store_id = $1 AND cart_id = $2 AND code = $3 AND remote_id IS NULL`, store, offer.cart, offer.Code)
	return err
}

// withdrawCoupon deletes a coupon that the store certainly did not create. If the cause was a lack of quota, it
// returns that error so that the message waits. Otherwise it raises an alert, and the message goes without a coupon.
func (e *Engine) withdrawCoupon(ctx context.Context, store shop.StoreID, offer couponRow, cause error) error {
	switch err := e.forgetCoupon(ctx, store, offer); {
	case err != nil:
		return err
	case throttledFor(cause) > 0:
		return cause
	default:
		return alert.Raise(ctx, e.config.Pool, alert.Condition{Store: store, Kind: alert.CouponsFailing},
			sayCouponsFailing(shop.Explain(cause)), e.config.Now())
	}
}
