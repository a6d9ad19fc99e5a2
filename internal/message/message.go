// Package message renders reminders, and serves the links in them.
package message

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/workflow"
	"github.com/awda/awda/workflow/shop"
)

// Composer renders messages, each with two links of its own.
type Composer struct {
	PublicURL string // without a trailing slash
	Hasher    shop.Hasher
	Sealer    shop.Sealer
}

// Compose renders the drafts and stores their links in the transaction.
func (c Composer) Compose(ctx context.Context, tx pgx.Tx, store shop.Store, drafts []workflow.Draft) ([]providers.Message, error) {
	messages := make([]providers.Message, len(drafts))
	cartTokens, stopTokens := make([]string, len(drafts)), make([]string, len(drafts))
	for i, draft := range drafts {
		cart, stop := newToken(), newToken()
		cartTokens[i], stopTokens[i] = cart.stored(c.Hasher), stop.stored(c.Hasher)
		messages[i] = Render(Draft{
			Wording: draft.Wording,
			Store:   Storefront{Name: store.Name, Language: store.Language, Zone: store.Zone},
			Cart:    draft.Cart,
			Links: URLs{
				Cart: c.PublicURL + cartRoute + string(cart), CartToken: string(cart),
				Unsubscribe: c.PublicURL + unsubscribeRoute + string(stop),
			},
		})
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO links (store_id, cart_id, attempt, cart_token, stop_token, channel, language, sealed_address)
		SELECT $1, * FROM unnest($2::text[], $3::int[], $4::text[], $5::text[], $6::text[], $7::text[], $8::bytea[])`, store.ID,
		db.Column(drafts, func(d workflow.Draft) string { return string(d.Cart.ID) }),
		db.Column(drafts, func(d workflow.Draft) int { return d.Attempt }),
		cartTokens, stopTokens,
		db.Column(drafts, func(d workflow.Draft) string { return string(d.Wording.Channel) }),
		db.Column(messages, func(m providers.Message) string { return string(m.Language) }),
		db.Column(messages, func(m providers.Message) []byte { return c.Sealer.Seal(store.ID, []byte(m.To)) }))
	if err != nil {
		return nil, fmt.Errorf("store links: %w", err)
	}
	return messages, nil
}
