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
	cart, err := e.lastReads.Do(ctx, claim.Store, claim.Cart)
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

// loadLastReads returns each of some carts as it was last read, or a blank one.
func (e *Engine) loadLastReads(ctx context.Context, store shop.StoreID, ids []shop.CartID) ([]shop.Cart, error) {
	snapshots, err := db.Collect(ctx, e.config.Pool, pgx.RowTo[Snapshot], db.ForEach("$2", `
		SELECT (
			SELECT snapshot FROM cart_reads WHERE store_id = $1 AND cart_id = wanted
				AND number = (SELECT snapshot_read FROM carts WHERE store_id = $1 AND id = wanted))`), store, sliceutil.Strings(ids))
	return sliceutil.Map(snapshots, func(s Snapshot) shop.Cart { return s.Cart }), err
}

// hasRefreshed reports whether a request asked for all the details that the cart, as just read, and the current policy need.
func (u *unit) hasRefreshed(c *cart, asked shop.Subjects) bool {
	needed := u.policy.Document.Needs().Subjects(c.snapshot.Cart)
	return len(sliceutil.Without(needed.Products, asked.Products))+len(sliceutil.Without(needed.Customers, asked.Customers)) == 0 &&
		(asked.Ancestors || !needed.Ancestors)
}
