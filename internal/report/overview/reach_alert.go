package overview

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/report/schedule"
	"github.com/awda/awda/shop"
)

var obstacleDetails = map[Obstacle]shop.Explanation{
	NoChannel:  shop.NewSentence("reach_no_channel", "No channel that a step uses is connected."),
	NoTemplate: shop.NewSentence("reach_no_template", "WhatsApp is the only channel, and no step has an approved text."),
	NoRollout:  shop.NewSentence("reach_no_rollout", "The rollout is 0%."),
	AllHeldOut: shop.NewSentence("reach_all_held_out", "The holdout is 100%."),
}

// Apply raises or resolves the alert for a store that can reach nobody, if one of some events has changed the store.
// It runs in the inbox's transaction.
func (o Overviews) Apply(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) error {
	if !slices.ContainsFunc(events, changesStore) {
		return nil
	}
	return o.checkReach(ctx, tx, store)
}

func changesStore(event inbox.Event) bool {
	switch event := event.Data.(type) {
	case shop.StoreChanged:
		return event.After == ""
	case shop.Authorized, shop.Uninstalled:
		return true
	default:
		return false
	}
}

// ReachTask checks every store now and then. That finds the ones that have had no change since the alert was introduced.
func (o Overviews) ReachTask() schedule.Task {
	const every = 7 * 24 * time.Hour
	return schedule.Task{
		Name: "reach checks", AfterInstall: 24 * time.Hour,
		Pool: o.Pool, Stores: o.Stores, Now: o.Now, Poll: o.Poll, Lease: o.Lease, Logger: o.Logger,
		Do: func(ctx context.Context, store shop.Store) (time.Time, error) {
			return o.Now().Add(every), db.Tx(ctx, o.Pool, func(tx pgx.Tx) error {
				// The lock puts the check wholly before or after any change, whose own check then has the last word.
				if err := o.Stores.Lock(ctx, tx, store.ID); err != nil {
					return err
				}
				return o.checkReach(ctx, tx, store.ID)
			})
		},
	}
}

func (o Overviews) checkReach(ctx context.Context, tx pgx.Tx, id shop.StoreID) error {
	store, err := o.Stores.Store(ctx, tx, id)
	if errors.Is(err, shop.ErrNotFound) { // it was uninstalled before it was ever authorised
		return nil
	}
	if err != nil {
		return err
	}
	var obstacle Obstacle
	if store.Mode == shop.Live && store.Connection != shop.Disconnected {
		current, err := o.Policies.Current(ctx, tx, id)
		if err != nil {
			return err
		}
		obstacle = unableToReach(store, current)
	}
	return alert.Set(ctx, tx, alert.Condition{Store: id, Kind: alert.NobodyReachable}, obstacleDetails[obstacle], o.Now())
}
