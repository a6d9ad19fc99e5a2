package preview

import (
	"context"
	"slices"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// sampleCoupon returns a step's coupon as a shopper would get it. A merchant's own code has the store's terms, unless the
// store cannot be asked or lacks the code, which Warnings reports.
func (s Service) sampleCoupon(ctx context.Context, store shop.Store, step policy.Step) shop.Coupon {
	coupon := step.Offer(store.Currency).Issue(sampleCode, s.Now(), store.Zone)
	if coupon.Own && policy.IsCode(coupon.Code) { // the editor previews what is half typed
		if listed, _ := s.Engine.OwnCode(ctx, store.ID, coupon.Code); listed.Code != "" {
			return listed.Coupon
		}
	}
	return coupon
}

// Warnings lists what is probably a mistake in a valid document, including what the store says of the merchant's own codes.
func (s Service) Warnings(ctx context.Context, store shop.Store, document *policy.Document) []shop.FieldError {
	var failure error // a store that has failed once is not waited for again
	read := func(code string) (listed shop.ListedCoupon, err error) {
		if failure == nil {
			listed, failure = s.Engine.OwnCode(ctx, store.ID, code)
		}
		return listed, failure
	}
	return slices.Concat(document.Warnings(store, s.Now()), document.CodeWarnings(read, s.Now()))
}
