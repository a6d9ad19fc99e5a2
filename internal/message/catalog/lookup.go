package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// record is what the table holds of a subject.
type record struct {
	subject
	Name, ImageURL string
	Language       shop.Language
	History        shop.ProductHistory
	BelongsTo      []string
	Asked, InDoubt bool
}

func (r record) customer() shop.KnownCustomer {
	return shop.KnownCustomer{Language: r.Language, Groups: idsOf[shop.GroupID](r.BelongsTo), Asked: r.Asked}
}

func records(ctx context.Context, q db.Querier, store shop.StoreID, subjects []subject) ([]record, error) {
	kinds, ids := columnsOf(subjects)
	return db.Collect(ctx, q, pgx.RowToStructByPos[record], `
		SELECT d.* FROM `+subjectsSQL+`, LATERAL (
			SELECT kind, id, name, image_url, language, history, belongs_to, asked, in_doubt FROM details
			WHERE store_id = $1 AND kind = t.kind AND id = t.id LIMIT 1) d`, store, kinds, ids)
}

// Lookup returns what is known of some subjects, fresh or not. It never calls a store.
func (*Catalog) Lookup(ctx context.Context, tx pgx.Tx, store shop.StoreID, s shop.Subjects) (shop.Details, error) {
	rows, err := records(ctx, tx, store, append(subjectsOf(Product, s.Products), subjectsOf(customer, s.Customers)...))
	if err == nil && s.Ancestors {
		err = addAncestors(ctx, tx, store, rows)
	}
	if err != nil {
		return shop.Details{}, fmt.Errorf("look details up: %w", err)
	}
	details := shop.Details{Products: map[shop.ProductID]shop.KnownProduct{}, Customers: map[shop.CustomerID]shop.KnownCustomer{}}
	for _, r := range rows {
		if r.Kind == customer {
			details.Customers[shop.CustomerID(r.ID)] = r.customer()
			continue
		}
		latest := r.History.Latest()
		details.Products[shop.ProductID(r.ID)] = shop.KnownProduct{History: r.History, Asked: r.Asked, InDoubt: r.InDoubt, Product: shop.Product{
			Name: r.Name, ImageURL: r.ImageURL, Stock: latest.Stock, Price: latest.Price, Categories: idsOf[shop.CategoryID](r.BelongsTo),
		}}
	}
	return details, nil
}

// addAncestors adds to each product's categories those above them, as far as the store's list of categories is known.
func addAncestors(ctx context.Context, q db.Querier, store shop.StoreID, rows []record) error {
	var categories []string
	for _, r := range rows {
		if r.Kind == Product {
			categories = append(categories, r.BelongsTo...)
		}
	}
	type link struct{ Category, Ancestor string }
	links, err := db.Collect(ctx, q, pgx.RowToStructByPos[link], `
		WITH RECURSIVE above (category, ancestor) AS (
			SELECT id, id COLLATE "C" FROM unnest($3::text[]) id
			UNION
			SELECT category, unnest(d.belongs_to) COLLATE "C" FROM above, LATERAL (
				SELECT belongs_to FROM details WHERE store_id = $1 AND kind = $2 AND id = ancestor LIMIT 1) d)
		SELECT category, ancestor FROM above WHERE category <> ancestor`, store, Category, sliceutil.SortedSet(categories))
	for i, r := range rows {
		for _, l := range links {
			if r.Kind == Product && slices.Contains(r.BelongsTo, l.Category) && !slices.Contains(rows[i].BelongsTo, l.Ancestor) {
				rows[i].BelongsTo = append(rows[i].BelongsTo, l.Ancestor)
			}
		}
	}
	return err
}

// idsOf converts a list of ids, and keeps an unknown list apart from an empty one.
func idsOf[To, From ~string](ids []From) []To {
	if ids == nil {
		return nil
	}
	converted := make([]To, len(ids))
	for i, id := range ids {
		converted[i] = To(id)
	}
	return converted
}
