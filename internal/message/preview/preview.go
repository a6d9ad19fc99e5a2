package preview

import (
	"cmp"
	"context"

	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// sampleCode is as long as a real one.
const sampleCode = "SAMPLE2345"

const madeUpTotal = "249"

// Sample says what messages are rendered for.
type Sample struct {
	Document policy.Document
	Kind     shop.Kind     // an abandoned cart if empty; an unpaid order is always a made-up one
	Cart     shop.CartID   // read from the store; empty for a made-up one
	Language shop.Language // in place of the shopper's; may be empty
}

// Preview is one message as it would be sent, with links of the real length.
type Preview struct {
	Step     int // from 1
	Channel  shop.Channel
	Couponed bool
	Message  providers.Message
	Size     message.SMSSize // of an SMS

	// What it was made from, for a test that sends it.
	draft workflow.Draft
}

// Preview renders every message of a policy: plain and, if it has such wording, with a coupon.
func (s Service) Preview(ctx context.Context, store shop.Store, sample Sample) ([]Preview, error) {
	facts, details, err := s.cartFor(ctx, store, sample)
	if err != nil {
		return nil, err
	}
	var previews []Preview
	for i, step := range sample.Document.For(sample.Kind).Steps {
		draft := workflow.NewDraft(&facts, details, step.When)
		if draft.Language = cmp.Or(sample.Language, draft.Language); draft.Drop == (policy.PriceDrop{}) {
			draft.Drop = madeUpDrop(cmp.Or(store.Currency, shop.HomeCurrency))
		}
		for _, wording := range step.Messages {
			coupons := []shop.Coupon{{}}
			if _, worded := wording.Couponed(); worded && !step.Coupon.IsZero() {
				coupons = append(coupons, s.sampleCoupon(ctx, store, step))
			}
			for _, coupon := range coupons {
				preview := Preview{Step: i + 1, Channel: wording.Channel, Couponed: coupon.Code != ""}
				draft.Wording, draft.Coupon, draft.ReplyTo = wording, coupon, sample.Document.ReplyTo
				preview.draft, preview.Message = draft, s.Composer.Sample(store, draft)
				if wording.Channel == shop.SMS {
					preview.Size = message.Segments(preview.Message.Text)
				}
				previews = append(previews, preview)
			}
		}
	}
	return previews, nil
}
