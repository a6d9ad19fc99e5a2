// Package catalog fetches and caches the details that improve a message: products' names and images, and customers'
// language and notification setting. No send ever waits for them.
package catalog

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// A message names one product and shows a few, so no more are asked about.
const productsPerCart = 5

type kind string

const (
	product  kind = "product"
	customer kind = "customer"
)

// subject is a product or a customer.
type subject struct {
	Kind kind
	ID   string
}

func subjectsOf(carts []shop.Cart) (kinds, ids []string) {
	for _, cart := range carts {
		if id := cart.Person.Customer; id != "" {
			kinds, ids = append(kinds, string(customer)), append(ids, string(id))
		}
		for _, item := range cart.Items[:min(len(cart.Items), productsPerCart)] {
			kinds, ids = append(kinds, string(product)), append(ids, string(item.Product))
		}
	}
	return kinds, ids
}

// Cache is what the stores have said so far.
type Cache struct{ Now func() time.Time }

// Want queues a fetch of whatever is unknown or stale about the carts.
func (c Cache) Want(ctx context.Context, tx pgx.Tx, store shop.StoreID, carts []shop.Cart) error {
	kinds, ids := subjectsOf(carts)
	// The filter keeps a popular product's row from being locked by every cart.
	_, err := tx.Exec(ctx, `
		INSERT INTO details (store_id, kind, id, due_at)
		SELECT DISTINCT $1, kind, id, $4::timestamptz FROM unnest($2::text[], $3::text[]) AS t (kind, id)
		WHERE NOT coalesce((
			SELECT due_at IS NOT NULL OR fresh_until > $4 FROM details d WHERE store_id = $1 AND d.kind = t.kind AND d.id = t.id), false)
		ORDER BY kind, id
		ON CONFLICT (store_id, kind, id) DO UPDATE SET due_at = coalesce(details.due_at, $4)`, store, kinds, ids, c.Now())
	if err != nil {
		return fmt.Errorf("queue details: %w", err)
	}
	return nil
}

// Known is what the cache holds for some carts, stale or not.
type Known struct {
	Products  map[shop.ProductID]shop.Product
	Languages map[shop.CustomerID]shop.Language
}

// Languages returns the languages that the cache has for some customers.
func (c Cache) Languages(
	ctx context.Context, tx pgx.Tx, store shop.StoreID, customers []shop.CustomerID,
) (map[shop.CustomerID]shop.Language, error) {
	carts := sliceutil.Map(customers, func(id shop.CustomerID) shop.Cart { return shop.Cart{Person: shop.Person{Customer: id}} })
	known, err := c.Lookup(ctx, tx, store, carts)
	return known.Languages, err
}

// Lookup returns what the cache has for the carts. It never calls a store.
func (Cache) Lookup(ctx context.Context, tx pgx.Tx, store shop.StoreID, carts []shop.Cart) (Known, error) {
	type row struct {
		subject
		shop.Product
		Language shop.Language
	}
	kinds, ids := subjectsOf(carts)
	rows, err := db.Collect(ctx, tx, pgx.RowToStructByPos[row], `
		SELECT d.* FROM unnest($2::text[], $3::text[]) AS t (kind, id), LATERAL (
			SELECT kind, id, name, image_url, language FROM details WHERE store_id = $1 AND kind = t.kind AND id = t.id LIMIT 1) d`,
		store, kinds, ids)
	if err != nil {
		return Known{}, fmt.Errorf("look details up: %w", err)
	}
	known := Known{Products: map[shop.ProductID]shop.Product{}, Languages: map[shop.CustomerID]shop.Language{}}
	for _, r := range rows {
		if r.Kind == product {
			known.Products[shop.ProductID(r.ID)] = r.Product
		} else {
			known.Languages[shop.CustomerID(r.ID)] = r.Language
		}
	}
	return known, nil
}
