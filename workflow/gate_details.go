package workflow

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// refreshDetails has the products of a claim's cart read again if they are stale, and its shopper too if the policy goes
// by groups. It returns what it asked for.
func (e *Engine) refreshDetails(ctx context.Context, claim outbox.Claim, needs policy.Needs) (shop.Subjects, error) {
	cart, err := e.lastReads.Do(ctx, struct{}{}, claim)
	if err != nil {
		return shop.Subjects{}, err
	}
	// Stock is read where the quota allows, since a message can go without it. What a condition goes by must be known.
	wanted := needs.Subjects(cart)
	products := shop.Subjects{Products: wanted.Products, Ancestors: wanted.Ancestors}
	if err := e.config.Catalog.Refresh(ctx, claim.Store, products, needs.Categories.Purpose()); err != nil {
		return shop.Subjects{}, err
	}
	return wanted, e.config.Catalog.Refresh(ctx, claim.Store, shop.Subjects{Customers: wanted.Customers}, needs.Groups.Purpose())
}

// loadLastReads returns the cart of each of some claims as it was last read, or a blank one.
func (e *Engine) loadLastReads(ctx context.Context, _ struct{}, claims []outbox.Claim) ([]shop.Cart, error) {
	snapshots, err := db.Lookup(ctx, e.config.Pool, pgx.RowTo[Snapshot], `
		SELECT (
			SELECT snapshot FROM cart_reads WHERE store_id = t.store AND cart_id = t.cart
				AND number = (SELECT snapshot_read FROM carts WHERE store_id = t.store AND id = t.cart))
		FROM unnest($1::text[], $2::text[]) AS t (store, cart)`,
		sliceutil.Map(claims, func(c outbox.Claim) string { return string(c.Store) }),
		sliceutil.Map(claims, func(c outbox.Claim) string { return string(c.Cart) }))
	return sliceutil.Map(snapshots, func(s Snapshot) shop.Cart { return s.Cart }), err
}

// hasRefreshed reports whether a request asked for all the details that the cart, as just read, and the current policy need.
func (u *unit) hasRefreshed(c *cart, asked shop.Subjects) bool {
	needed := u.policy.Document.Needs().Subjects(c.snapshot.Cart)
	return len(sliceutil.Without(needed.Products, asked.Products))+len(sliceutil.Without(needed.Customers, asked.Customers)) == 0 &&
		(asked.Ancestors || !needed.Ancestors)
}
