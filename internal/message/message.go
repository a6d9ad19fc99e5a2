// Package message renders reminders: it fills a policy's wording in for one cart, as an SMS, an email or a WhatsApp template.
package message

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/message/links"
	"github.com/awda/awda/internal/message/picture"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Composer renders messages, each with two links of its own.
type Composer struct {
	PublicURL string // without a trailing slash
	Pool      *pgxpool.Pool
	Pictures  *picture.Uploads
	Hasher    shop.Hasher
	Sealer    shop.Sealer

	// UtilityTemplates names the templates that WhatsApp bills as utility.
	UtilityTemplates func(ctx context.Context, q db.Querier, store shop.Store) ([]string, error)
}

// Compose renders the drafts and stores their links in the transaction.
func (c Composer) Compose(ctx context.Context, tx pgx.Tx, store shop.Store, drafts []workflow.Draft) ([]providers.Message, error) {
	filled, pairs := make([]Draft, len(drafts)), make([]links.Pair, len(drafts))
	for i, draft := range drafts {
		cart, stop := links.NewToken(), links.NewToken()
		filled[i] = c.draft(store, draft, cart, stop)
		pairs[i] = links.Pair{
			Cart: draft.Cart.ID, Attempt: draft.Attempt, CartToken: cart, StopToken: stop, Channel: draft.Wording.Channel, UTM: draft.UTM,
		}
	}
	if err := c.addPictures(ctx, tx, store, filled); err != nil {
		return nil, err
	}
	messages := sliceutil.Map(filled, Render)
	for i, m := range messages {
		if pairs[i].Language, pairs[i].To = m.Language, m.To; pairs[i].Channel == shop.SMS {
			messages[i].Segments = Segments(m.Text).Segments
		}
	}
	if err := c.markUtility(ctx, tx, store, drafts, messages); err != nil {
		return nil, err
	}
	return messages, c.table().Save(ctx, tx, store.ID, c.origin(store), pairs)
}

// markUtility notes Meta's category on the reminders to pay, since Meta may have overruled the one that Awda asked for.
func (c Composer) markUtility(
	ctx context.Context, tx pgx.Tx, store shop.Store, drafts []workflow.Draft, messages []providers.Message,
) error {
	if !slices.ContainsFunc(drafts, func(d workflow.Draft) bool {
		return d.Cart.ID.Kind() == shop.UnpaidOrder && d.Wording.Channel == shop.WhatsApp
	}) {
		return nil
	}
	utility, err := c.UtilityTemplates(ctx, tx, store)
	for i, m := range messages {
		messages[i].Template.Utility = slices.Contains(utility, m.Template.Name)
	}
	return err
}

// Addressee returns the address that a message was rendered for, or "" if it never was.
func (c Composer) Addressee(ctx context.Context, tx pgx.Tx, store shop.StoreID, cart shop.CartID, attempt int) (shop.Address, error) {
	return c.table().Addressee(ctx, tx, store, cart, attempt)
}

func (c Composer) table() links.Table { return links.Table{Hasher: c.Hasher, Sealer: c.Sealer} }

// Sample renders a draft as Compose would, with links of the same length that lead
// to a page which says that it was a test. A WhatsApp message is as it will be once Meta has approved its templates.
func (c Composer) Sample(store shop.Store, draft workflow.Draft) providers.Message {
	d := c.draft(store, draft, links.SampleToken, links.SampleToken)
	d.Extras.Assumed, d.Extras.Picture = true, providers.Picture{URL: d.pictureURL()}
	return Render(d)
}

// CartLinkBases lists what a WhatsApp template's button may lead to, before its token: the installation's own host, and
// then the store's link host if it has one.
func (c Composer) CartLinkBases(store shop.Store) []string {
	return slices.Compact([]string{c.PublicURL + links.CartRoute, c.origin(store) + links.CartRoute})
}

func (c Composer) origin(store shop.Store) string { return cmp.Or(store.LinkURL, c.PublicURL) }

func (c Composer) draft(store shop.Store, draft workflow.Draft, cart, stop links.Token) Draft {
	origin := c.origin(store)
	return Draft{
		Wording: draft.Wording, Cart: draft.Cart, Coupon: draft.Coupon, ReplyTo: draft.ReplyTo,
		Language: draft.Language, Products: draft.Products, Drop: draft.Drop,
		Store: Storefront{
			Name: store.Name, LogoURL: store.LogoURL, Color: store.Colour, Currency: store.Currency, Language: store.Language, Zone: store.Zone,
		},
		Links: URLs{
			Cart: origin + links.CartRoute + string(cart), CartToken: string(cart),
			Unsubscribe: origin + links.UnsubscribeRoute + string(stop),
		},
		Extras: Extras{LinkURL: store.LinkURL, Approved: store.Templates, Refused: draft.Refused},
	}
}
