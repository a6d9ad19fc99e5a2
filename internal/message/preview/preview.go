package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/internal/message/catalog"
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
	known catalog.Known
}

// Preview renders every message of a policy: plain and, if it has such wording, with a coupon.
func (s Service) Preview(ctx context.Context, store shop.Store, sample Sample) ([]Preview, error) {
	cart, known, err := s.cartFor(ctx, store, sample)
	if err != nil {
		return nil, err
	}
	if sample.Language != "" {
		known.Languages = map[shop.CustomerID]shop.Language{cart.Person.Customer: sample.Language}
	}
	var previews []Preview
	for i, step := range sample.Document.Steps {
		for _, wording := range step.Messages {
			coupons := []shop.Coupon{{}}
			if _, worded := wording.Couponed(); worded && !step.Coupon.IsZero() {
				coupons = append(coupons, step.Coupon.Issue(sampleCode, s.Now(), store.Zone))
			}
			for _, coupon := range coupons {
				preview := Preview{Step: i + 1, Channel: wording.Channel, Couponed: coupon.Code != ""}
				preview.draft = workflow.Draft{Cart: cart, Wording: wording, Coupon: coupon, ReplyTo: sample.Document.ReplyTo}
				preview.Message, preview.known = s.Composer.Sample(store, preview.draft, known), known
				if wording.Channel == shop.SMS {
					preview.Size = message.Segments(preview.Message.Text)
				}
				previews = append(previews, preview)
			}
		}
	}
	return previews, nil
}

func (s Service) cartFor(ctx context.Context, store shop.Store, sample Sample) (cart shop.Cart, known catalog.Known, err error) {
	if sample.Cart == "" {
		known.Products = madeUpProducts(s.Composer.PublicURL)
		return madeUpCart(cmp.Or(sample.Language, store.Language), cmp.Or(store.Currency, shop.HomeCurrency)), known, nil
	}
	// A cart's record holds no name, so only the store can say how it would be greeted.
	cart, err = s.Reader.Cart(ctx, store.ID, sample.Cart, shop.ForVerification)
	if _, throttled := errors.AsType[*shop.ThrottledError](err); throttled || errors.Is(err, shop.ErrNotFound) {
		return cart, known, fmt.Errorf("cart: %w", err)
	}
	if err != nil {
		return cart, known, fmt.Errorf("%w: %w", workflow.ErrUnread, err)
	}
	if err := s.Engine.RefuseErased(ctx, store.ID, cart); err != nil {
		return shop.Cart{}, known, fmt.Errorf("cart: %w", err)
	}
	err = db.Snapshot(ctx, s.Pool, func(tx pgx.Tx) (err error) {
		known, err = s.Composer.Details.Lookup(ctx, tx, store.ID, []shop.Cart{cart})
		return err
	})
	return cart, known, err
}

func madeUpCart(language shop.Language, currency string) shop.Cart {
	in := func(arabic, english string) string {
		return policy.Localized{Arabic: arabic, English: english}.In(language)
	}
	costing := func(amount string) shop.Money { return shop.Money{Amount: amount, Currency: currency} }
	return shop.Cart{
		Person: shop.Person{Name: in("سارة", "Sara")}, Total: costing(madeUpTotal),
		Items: []shop.Item{
			{Product: madeUpCoffee, Name: in("قهوة سعودية بالهيل", "Saudi coffee with cardamom"), Quantity: 2, Total: costing("130")},
			{Product: madeUpDates, Name: in("تمر سكري فاخر", "Premium Sukkari dates"), Quantity: 1, Total: costing("119")},
		},
	}
}
