package tenant

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/shop"
)

// The obstacles whose spells this package records.

func hostPause() spell.Obstacle {
	return spell.Obstacle{Cause: shop.WaitHostPause, Holds: spell.Sending}
}

func storeHeld(store shop.StoreID, cause shop.WaitCause) spell.Obstacle {
	return spell.Obstacle{Store: store, Cause: cause, Holds: spell.Sending}
}

func channelHeld(store shop.StoreID, channel shop.Channel, cause shop.WaitCause) spell.Obstacle {
	return spell.Obstacle{Store: store, Cause: cause, Holds: spell.On(channel)}
}

func tokenRefused(store shop.StoreID) spell.Obstacle {
	return spell.Obstacle{Store: store, Cause: shop.WaitToken, Holds: spell.Everything}
}

// recordPause begins or ends the spell of a store's own pause, which is the guard's if the guard has just made it.
func (s *Stores) recordPause(ctx context.Context, tx pgx.Tx, store shop.Store, actor string) error {
	now, byGuard := s.config.Now(), actor == actorGuard
	if err := spell.Set(ctx, tx, storeHeld(store.ID, shop.WaitGuard), store.Paused && byGuard, now); err != nil {
		return err
	}
	return spell.Set(ctx, tx, storeHeld(store.ID, shop.WaitPause), store.Paused && !byGuard, now)
}

// endAccountSpells ends what a channel's account had caused, now that the account is gone.
func (s *Stores) endAccountSpells(ctx context.Context, tx pgx.Tx, store shop.StoreID, channel shop.Channel) error {
	if err := spell.End(ctx, tx, channelHeld(store, channel, shop.WaitChannel), s.config.Now()); err != nil {
		return err
	}
	return spell.End(ctx, tx, channelHeld(store, channel, shop.WaitChannelLimit), s.config.Now())
}
