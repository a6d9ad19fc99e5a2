package tenant

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// wipeSecrets wipes an uninstalled store's secrets with its providers. The rows
// stay, for the messages that name them.
func (s *Stores) wipeSecrets(ctx context.Context, tx pgx.Tx, store shop.StoreID) error {
	for _, forget := range s.config.OnUninstall {
		if err := forget(ctx, tx, store); err != nil {
			return err
		}
	}
	for _, channel := range shop.Channels() {
		if err := s.endAccountSpells(ctx, tx, store, channel); err != nil {
			return err
		}
	}
	ids, err := db.Collect(ctx, tx, pgx.RowTo[shop.AccountID],
		`UPDATE accounts SET sealed_settings = $2, replaced_at = coalesce(replaced_at, $3) WHERE store_id = $1 RETURNING id`,
		store, s.config.Sealer.Seal(store, []byte(`{}`)), s.config.Now())
	db.AfterCommit(tx, func() {
		for _, id := range ids {
			s.accounts.Delete(accountKey{store, id})
		}
	})
	return err
}

// UninstallIfAbandoned treats a store as uninstalled if it has needed to reauthorize since before a time.
func (s *Stores) UninstallIfAbandoned(ctx context.Context, store shop.StoreID, before time.Time) error {
	return db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		if err := lock(ctx, tx, store); err != nil {
			return err
		}
		lost, err := db.One(ctx, tx, pgx.RowTo[bool], `
			SELECT connection = 'reauthorize' AND (SELECT max(at) FROM store_log WHERE store_id = $1 AND setting = 'connection') < $2
			FROM stores WHERE id = $1`, store, before)
		if err != nil || !lost {
			return err
		}
		if err := s.Apply(ctx, tx, store, []inbox.Event{{Data: shop.Uninstalled{At: s.config.Now()}}}); err != nil {
			return err
		}
		return s.announce(ctx, tx, store, "connection")
	})
}
