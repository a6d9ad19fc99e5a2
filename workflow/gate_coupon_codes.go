package workflow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

const (
	// codeFreshFor is how long one read of a merchant's code serves all of a store's carts.
	codeFreshFor = 5 * time.Minute

	// Someone who is editing a policy may be mending the code in the store too, and is waiting for the page.
	codeShownFor  = 15 * time.Second
	codeShownWait = 3 * time.Second
)

var sayCodeFault = map[policy.NoCoupon]func(code string) shop.Explanation{
	policy.CodeMissing:    shop.NewSentence1[string]("code_missing", "The store has no coupon $coupon."),
	policy.CodeInactive:   shop.NewSentence1[string]("code_inactive", "The coupon $coupon is switched off."),
	policy.CodeNotStarted: shop.NewSentence1[string]("code_not_started", "The coupon $coupon has yet to start."),
	policy.CodeExpired:    shop.NewSentence1[string]("code_expired", "The coupon $coupon has expired, or will within the hour."),
	policy.CodeUsedUp:     shop.NewSentence1[string]("code_used_up", "The coupon $coupon has reached its limit of uses."),
}

// ownCodes holds what stores last said of their merchants' codes. The zero value is ready for use.
type ownCodes struct {
	mu      sync.Mutex
	reads   map[storeCode]codeRead
	pending singleflight.Group
}

type storeCode struct {
	store shop.StoreID
	code  string
}

type codeRead struct {
	listed shop.ListedCoupon // zero if the store has no such code
	err    error
	at     time.Time
}

func (c *ownCodes) get(key storeCode) codeRead {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reads[key]
}

func (c *ownCodes) put(key storeCode, read codeRead) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reads == nil {
		c.reads = map[storeCode]codeRead{}
	}
	maps.DeleteFunc(c.reads, func(_ storeCode, old codeRead) bool { return read.at.Sub(old.at) > codeFreshFor })
	c.reads[key] = read
}

// readCode returns the last read of a code if it will serve, and otherwise asks the store. Callers who ask at the same
// time share one call.
func (e *Engine) readCode(ctx context.Context, key storeCode, purpose shop.Purpose, serves func(codeRead) bool) codeRead {
	shared, _, _ := e.codes.pending.Do(fmt.Sprint(key, purpose), func() (any, error) {
		if last := e.codes.get(key); serves(last) {
			return last, nil
		}
		read := codeRead{at: e.config.Now()}
		if read.listed, read.err = e.config.Coupons.ReadCoupon(ctx, key.store, key.code, purpose); errors.Is(read.err, shop.ErrNotFound) {
			read.err = nil
		}
		e.codes.put(key, read)
		return read, nil
	})
	read, _ := shared.(codeRead)
	return read
}

// OwnCode returns what a store says of a merchant's code, for a preview or a warning. It returns the zero value if the
// store has no such code.
func (e *Engine) OwnCode(ctx context.Context, store shop.StoreID, code string) (shop.ListedCoupon, error) {
	ctx, cancel := context.WithTimeout(ctx, codeShownWait)
	defer cancel()
	read := e.readCode(ctx, storeCode{store, code}, shop.ForVerification, func(last codeRead) bool {
		return e.config.Now().Sub(last.at) <= codeShownFor
	})
	return read.listed, read.err
}

// confirmCode offers a merchant's code if the store says that it still works. An alert stays open while it does not.
func (e *Engine) confirmCode(ctx context.Context, store shop.StoreID, offer couponRow) (couponResult, error) {
	read := e.readCode(ctx, storeCode{store, offer.Code}, shop.ForGate, func(last codeRead) bool {
		return last.err == nil && e.config.Now().Sub(last.at) <= codeFreshFor
	})
	now, unusable := e.config.Now(), alert.Condition{Store: store, Kind: alert.CodeUnusable, Subject: offer.Code}
	fault := policy.FaultOfCode(read.listed, now)
	if read.err == nil && fault == "" {
		return couponResult{coupon: read.listed.Coupon}, e.recordCoupon(ctx, store, offer, read.listed.ID, unusable)
	}
	// A shopper who was not shown the code has not had her coupon for the period.
	if err := e.forgetCoupon(ctx, store, offer); err != nil {
		return couponResult{}, err
	}
	switch {
	case read.err == nil:
		return couponResult{withheld: fault}, alert.Raise(ctx, e.config.Pool, unusable, sayCodeFault[fault](offer.Code), now)
	case throttledFor(read.err) > 0:
		return couponResult{}, read.err
	default:
		detail := sayCouponsFailing(shop.Explain(read.err))
		return couponResult{withheld: policy.CouponInDoubt}, alert.Raise(ctx, e.config.Pool, unusable, detail, now)
	}
}

// resolveDroppedCodes closes the alerts about codes that a policy no longer offers, since no read would.
func resolveDroppedCodes(ctx context.Context, q db.Querier, store shop.StoreID, document *policy.Document, now time.Time) error {
	codes, err := alert.OpenSubjects(ctx, q, store, alert.CodeUnusable)
	for _, code := range codes {
		if err == nil && !document.OffersCode(code) {
			err = alert.Resolve(ctx, q, alert.Condition{Store: store, Kind: alert.CodeUnusable, Subject: code}, now)
		}
	}
	return err
}
