package catalog

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/shop"
)

var unreadable = map[Kind]shop.Explanation{
	Product: shop.NewSentence("categories_unreadable",
		"The policy goes by categories, but Salla does not tell Awda a product's categories. Reminders that depend on them are waiting."),
	customer: shop.NewSentence("groups_unreadable",
		"The policy goes by customer groups, but Salla does not tell Awda a customer's groups. Reminders that depend on them are waiting."),
}

// alertIfUnreadable tells the merchant when reminders wait for a fact that asking again will not bring. Only such facts
// are read with the gate's own priority.
func (c *Catalog) alertIfUnreadable(ctx context.Context, tx pgx.Tx, l lane, r reading) error {
	if l.Purpose != shop.ForGate || r.Kind == list || r.err != nil && !errors.Is(r.err, shop.ErrNoScope) {
		return nil
	}
	var detail shop.Explanation
	if r.belongsTo() == nil {
		detail = unreadable[r.Kind]
	}
	return alert.Set(ctx, tx, unreadableCondition(l.Store, r.Kind), detail, r.at)
}

func (c *Catalog) resolveAlerts(ctx context.Context, tx pgx.Tx, store shop.StoreID) error {
	if err := alert.Resolve(ctx, tx, unreadableCondition(store, Product), c.config.Now()); err != nil {
		return err
	}
	return alert.Resolve(ctx, tx, unreadableCondition(store, customer), c.config.Now())
}

func unreadableCondition(store shop.StoreID, kind Kind) alert.Condition {
	return alert.Condition{Store: store, Kind: alert.DetailsUnreadable, Subject: string(kind)}
}
