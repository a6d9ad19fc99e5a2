package tenant

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

const actorGuard = "guard"

// PauseReasons holds the detail of each alert that pausing a store raises.
type PauseReasons map[alert.Kind]shop.Explanation

// PauseIf pauses a store's sending if judge returns any reasons, and raises an alert for each. It calls judge
// under the store's lock, so that it cannot pause again on figures from before someone resumed the store.
func (s *Stores) PauseIf(ctx context.Context, id shop.StoreID, judge func(pgx.Tx) (PauseReasons, error)) error {
	return db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		if err := lock(ctx, tx, id); err != nil {
			return err
		}
		before, err := s.Store(ctx, tx, id)
		if err != nil || before.Paused {
			return err
		}
		reasons, err := judge(tx)
		if err != nil || len(reasons) == 0 {
			return err
		}
		for kind, detail := range reasons {
			if err := alert.Raise(ctx, tx, alert.Condition{Store: id, Kind: kind}, detail, s.config.Now()); err != nil {
				return err
			}
		}
		if _, err := tx.Exec(ctx, `UPDATE stores SET paused = true WHERE id = $1`, id); err != nil {
			return err
		}
		after := before
		after.Paused = true
		return s.logSwitches(ctx, tx, before, after, actorGuard)
	})
}

// resolveGuardAlerts closes the guard's alerts about the whole store, once someone has resumed it. Those about a channel stay.
func (s *Stores) resolveGuardAlerts(ctx context.Context, tx pgx.Tx, id shop.StoreID) error {
	return errors.Join(sliceutil.Map(alert.GuardKinds(), func(kind alert.Kind) error {
		return alert.Resolve(ctx, tx, alert.Condition{Store: id, Kind: kind}, s.config.Now())
	})...)
}
