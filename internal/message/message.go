// Package message renders reminders, and serves the links in them.
package message

import (
	"cmp"
	"context"
	"fmt"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/message/catalog"
	"github.com/awda/awda/policy"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Composer renders messages, each with two links of its own.
type Composer struct {
	PublicURL string // without a trailing slash
	Details   catalog.Cache
	Hasher    shop.Hasher
	Sealer    shop.Sealer
}

// Compose renders the drafts and stores their links in the transaction.
func (c Composer) Compose(ctx context.Context, tx pgx.Tx, store shop.Store, drafts []workflow.Draft) ([]providers.Message, error) {
	known, err := c.Details.Lookup(ctx, tx, store.ID, sliceutil.Map(drafts, func(d workflow.Draft) shop.Cart { return d.Cart }))
	if err != nil {
		return nil, err
	}
	messages := make([]providers.Message, len(drafts))
	cartTokens, stopTokens := make([]string, len(drafts)), make([]string, len(drafts))
	for i, draft := range drafts {
		cart, stop := newToken(), newToken()
		cartTokens[i], stopTokens[i] = cart.stored(c.Hasher), stop.stored(c.Hasher)
		if messages[i] = c.render(store, draft, known, cart, stop); draft.Wording.Channel == shop.SMS {
			messages[i].Segments = Segments(messages[i].Text).Segments
		}
	}
	_, err = tx.Exec(ctx, `
		INSERT INTO links (store_id, host, cart_id, attempt, cart_token, stop_token, channel, language, sealed_address, utm)
		SELECT $1, lower(split_part($10, '/', 3)), *
		FROM unnest($2::text[], $3::int[], $4::text[], $5::text[], $6::text[], $7::text[], $8::bytea[], $9::json[])`, store.ID,
		sliceutil.Map(drafts, func(d workflow.Draft) string { return string(d.Cart.ID) }),
		sliceutil.Map(drafts, func(d workflow.Draft) int { return d.Attempt }),
		cartTokens, stopTokens,
		sliceutil.Map(drafts, func(d workflow.Draft) string { return string(d.Wording.Channel) }),
		sliceutil.Map(messages, func(m providers.Message) string { return string(m.Language) }),
		sliceutil.Map(messages, func(m providers.Message) []byte { return c.Sealer.Seal(store.ID, []byte(m.To)) }),
		sliceutil.Map(drafts, func(d workflow.Draft) policy.UTM { return d.UTM }), c.origin(store))
	if err != nil {
		return nil, fmt.Errorf("store links: %w", err)
	}
	return messages, nil
}

// Sample renders a draft as Compose would, with links of the same length that lead
// to a page which says that it was a test.
func (c Composer) Sample(store shop.Store, draft workflow.Draft, known catalog.Known) providers.Message {
	return c.render(store, draft, known, sampleToken, sampleToken)
}

// CartLinkBase is what a WhatsApp template's button must lead to, before its token.
func (c Composer) CartLinkBase() string { return c.PublicURL + cartRoute }

func (c Composer) origin(store shop.Store) string { return cmp.Or(store.LinkURL, c.PublicURL) }

func (c Composer) render(store shop.Store, draft workflow.Draft, known catalog.Known, cart, stop token) providers.Message {
	origin := c.origin(store)
	return Render(Draft{
		Wording: draft.Wording, Cart: draft.Cart, Coupon: draft.Coupon,
		Language: known.Languages[draft.Cart.Person.Customer], Products: known.Products,
		Store: Storefront{
			Name: store.Name, LogoURL: store.LogoURL, Color: store.Colour, Currency: store.Currency, Language: store.Language, Zone: store.Zone,
		},
		Links: URLs{Cart: origin + cartRoute + string(cart), CartToken: string(cart), Unsubscribe: origin + unsubscribeRoute + string(stop)},
	})
}
