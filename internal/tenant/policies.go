package tenant

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/workflow/shop"
)

// Publish makes a document the store's current policy, and returns its version.
func (s *Stores) Publish(ctx context.Context, store shop.StoreID, document policy.Document, actor string) (version int, err error) {
	err = db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		if err := lock(ctx, tx, store); err != nil {
			return err
		}
		if version, err = s.config.Policies.Publish(ctx, tx, store, document, actor, s.config.Now()); err != nil {
			return err
		}
		return s.announce(ctx, tx, store, "policy")
	})
	return version, err
}

// Policies returns up to limit of the store's versions, counting down from a number.
func (s *Stores) Policies(ctx context.Context, store shop.StoreID, from, limit int) (versions []policy.Version, err error) {
	err = db.Snapshot(ctx, s.config.Pool, func(tx pgx.Tx) error {
		versions, err = s.config.Policies.List(ctx, tx, store, from, limit)
		return err
	})
	return versions, err
}
