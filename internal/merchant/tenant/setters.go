package tenant

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// Lock locks a store against other changes until the transaction ends.
func (*Stores) Lock(ctx context.Context, tx pgx.Tx, store shop.StoreID) error {
	return lock(ctx, tx, store)
}

// SetTemplates records which of the templates that Awda submitted an account may send.
func (s *Stores) SetTemplates(ctx context.Context, tx pgx.Tx, store shop.StoreID, account shop.AccountID, approved []string) error {
	tag, err := tx.Exec(ctx, `
		UPDATE accounts SET approved_templates = $3 WHERE store_id = $1 AND id = $2 AND replaced_at IS NULL AND approved_templates <> $3`,
		store, account, sliceutil.Strings(approved))
	if err != nil || tag.RowsAffected() == 0 {
		return err
	}
	return s.announce(ctx, tx, store, "templates")
}

// SetLinkURL gives a store's links an origin of their own, or with "" the installation's.
func (s *Stores) SetLinkURL(ctx context.Context, tx pgx.Tx, store shop.StoreID, origin, actor string) error {
	tag, err := tx.Exec(ctx, `UPDATE stores SET link_url = $2 WHERE id = $1 AND link_url <> $2`, store, origin)
	if err != nil || tag.RowsAffected() == 0 {
		return err
	}
	if err := s.announce(ctx, tx, store, "link_url"); err != nil { // WhatsApp's buttons follow it
		return err
	}
	return s.logChange(ctx, tx, store, actor, "link_url", origin)
}
