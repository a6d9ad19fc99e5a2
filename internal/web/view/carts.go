package view

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/internal/message/catalog"
	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/internal/message/links"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// CartLists is the part of [cartview.Views] that lists and counts carts. One cart's record is read with [Reader.Cart].
type CartLists interface {
	Carts(ctx context.Context, store shop.StoreID, query cartview.Query) ([]cartview.Summary, error)
	Find(ctx context.Context, store shop.StoreID, text string) ([]cartview.Summary, error)
	Lookup(ctx context.Context, store shop.StoreID, ids []shop.CartID) ([]cartview.Summary, error)
	Review(ctx context.Context, store shop.StoreID) (cartview.Review, error)
	Totals(ctx context.Context, store shop.StoreID) (cartview.Totals, error)
	Backfill(ctx context.Context, store shop.Store, document policy.Document) (int, error)
}

// Cart is everything that is recorded about a cart, except what its messages said.
type Cart struct {
	cartview.Record
	workflow.Options
	Items   []shop.Item // as they were last read from the store
	Stock   []ProductStock
	Clicks  []links.Click
	Replies []conversation.Reply
}

// Cart returns a cart's record. A viewer does not get the text of replies, the checkout URL,
// or the snapshots of the cart, which hold that URL too.
func (r Reader) Cart(ctx context.Context, caller access.Caller, store shop.StoreID, id shop.CartID) (cart Cart, err error) {
	if cart.Record, err = r.config.Carts.Record(ctx, store, id); err != nil {
		return Cart{}, err
	}
	if cart.Options, err = r.config.Engine.Options(ctx, store, id); err != nil {
		return Cart{}, err
	}
	if cart.Clicks, err = links.Clicks(ctx, r.config.Pool, store, id); err != nil {
		return Cart{}, err
	}
	if cart.Replies, err = r.config.Conversations.Replies(ctx, store, id); err != nil {
		return Cart{}, err
	}
	cart.Items, cart.Stock = latestItems(cart.Reads), latestStock(cart.Changes)
	if !caller.SeesAddresses() {
		cart.CheckoutURL, cart.Bill.PageURL = "", ""
		for i := range cart.Reads {
			cart.Reads[i].Snapshot = nil
		}
		for i := range cart.Replies {
			cart.Replies[i].Text = ""
		}
	}
	return cart, nil
}

func latestItems(reads []cartview.Read) (items []shop.Item) {
	for _, read := range reads {
		var snapshot struct{ Cart *shop.Cart }
		if json.Unmarshal(read.Snapshot, &snapshot) == nil && snapshot.Cart != nil {
			items = snapshot.Cart.Items
		}
	}
	return items
}

// Contents returns what each of a cart's messages said, by its attempt. No link in them works, and a viewer gets masked addresses.
func (r Reader) Contents(ctx context.Context, caller access.Caller, store shop.StoreID, cart Cart) (map[int]message.Shown, error) {
	contents, err := r.config.Carts.Contents(ctx, store, cart.Record)
	shown := map[int]message.Shown{}
	for attempt, content := range contents {
		shown[attempt] = message.Show(content, caller.SeesAddresses())
	}
	return shown, err
}

// NameItems fills in the names that items lack, from the catalog of the store's products.
func (r Reader) NameItems(ctx context.Context, store shop.StoreID, items []shop.Item) error {
	names, err := catalog.ProductNames(ctx, r.config.Pool, store, shop.Cart{Items: items}.Products())
	for i, item := range items {
		items[i].Name = cmp.Or(item.Name, names[string(item.Product)])
	}
	return err
}
