package message

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/message/links"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Answer is what someone at the store has written to a shopper, and what is to go with it.
type Answer struct {
	Cart    shop.CartID
	Channel shop.Channel
	To      shop.Address
	Text    string
	Link    bool        // add the cart's link
	Coupon  shop.Coupon // zero for none
}

// ComposeAnswer renders an answer, and stores its link in the transaction. The text goes as it was typed, with no
// placeholders filled. The link belongs to no reminder, so a visit counts as no reminder's click.
func (c Composer) ComposeAnswer(ctx context.Context, tx pgx.Tx, store shop.Store, a Answer) (providers.Message, error) {
	language, err := links.LastLanguage(ctx, tx, store.ID, a.Cart)
	if err != nil {
		return providers.Message{}, err
	}
	language = cmp.Or(language, store.Language)
	parts := []string{a.Text}
	if a.Coupon.Code != "" {
		parts = append(parts, couponInText(store, a.Coupon, language))
	}
	if a.Link {
		pair := links.Pair{
			Cart: a.Cart, CartToken: links.NewToken(), StopToken: links.NewToken(), Channel: a.Channel, Language: language, To: a.To,
		}
		if err := c.table().Save(ctx, tx, store.ID, c.origin(store), []links.Pair{pair}); err != nil {
			return providers.Message{}, err
		}
		parts = append(parts, c.origin(store)+links.CartRoute+string(pair.CartToken))
	}
	text := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
	m := providers.Message{To: a.To, Language: language, StoreName: store.Name, Text: text, Answer: true}
	if a.Channel == shop.SMS {
		m.Segments = Segments(text).Segments
	}
	return m, nil
}

// couponInText states a coupon as an email's voucher does: what it gives, its code, its terms and its life.
func couponInText(store shop.Store, coupon shop.Coupon, language shop.Language) string {
	v := rendering{
		Draft: Draft{Coupon: coupon, Store: Storefront{Currency: store.Currency}}, language: language,
		values: policy.Values{CouponExpiry: formatExpiry(coupon.ExpiresAt.In(cmp.Or(store.Zone, time.UTC)), language)},
	}.voucher()
	return strings.TrimSpace(v.Offer + "\n" + v.Code + "\n" + strings.Join(v.SmallPrint, phrasesIn(language).BetweenTerms))
}
