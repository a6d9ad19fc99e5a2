package access

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// ErrLastOwner refuses a change that would leave a store with no owner who can sign in.
var ErrLastOwner = errors.New("this is the only owner among the store's staff; make another of the staff an owner first")

// These are conditions on a row of members. Only staff count as a store's lasting owners,
// because the platform can always sign them in again. A guest's session ends, an
// invitation may never be used, and a key can be lost.
const (
	noOtherOwner = `NOT EXISTS (
		SELECT FROM members other WHERE other.store_id = members.store_id AND other.id <> members.id
			AND other.kind = 'staff' AND other.role = 'owner' AND other.revoked_at IS NULL)`
	isLastOwner = `(kind = 'staff' AND role = 'owner' AND revoked_at IS NULL AND ` + noOtherOwner + `)`
)

// changeTeam makes the changes to one store's roles take turns. Otherwise two owners
// could be removed at once, each on the grounds that the other remains.
func (s *Service) changeTeam(ctx context.Context, store shop.StoreID, change func(pgx.Tx) error) error {
	return db.Tx(ctx, s.Pool, func(tx pgx.Tx) error {
		if err := db.LockStore(ctx, tx, store, "team"); err != nil {
			return err
		}
		return change(tx)
	})
}

func refuseLastOwner(ctx context.Context, tx pgx.Tx, store shop.StoreID, id MemberID) error {
	last, err := db.One(ctx, tx, pgx.RowTo[bool], `SELECT `+isLastOwner+` FROM members WHERE store_id = $1 AND id = $2`, store, id)
	if last {
		return ErrLastOwner
	}
	return err
}

// promoteInstaller makes the installer an owner. It fails with ErrUnknown if someone has
// decided otherwise since the app was last uninstalled, unless the store has no owner.
func (s *Service) promoteInstaller(ctx context.Context, store shop.StoreID, id MemberID, name string) (owner Caller, err error) {
	err = s.changeTeam(ctx, store, func(tx pgx.Tx) error {
		owner, err = queryCaller(ctx, tx, `
			UPDATE members SET role = 'owner', revoked_at = NULL, decided_at = NULL, sealed_name = $3
			WHERE store_id = $1 AND id = $2
				AND (decided_at IS NULL OR decided_at < (SELECT uninstall_heard_at FROM stores WHERE id = $1) OR `+noOtherOwner+`)
			RETURNING `+callerColumns, store, id, s.Sealer.Seal(store, []byte(name)))
		return err
	})
	return owner, err
}
