package overview

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/shop"
)

const delayCheckEvery = 5 * time.Minute

var sayRemindersLate = shop.NewSentence("reminders_late", "Carts that are due have waited in the queue for half an hour or more.")

// WatchDelays keeps the alerts for stores whose carts wait long for quota or in the queue, until the context ends.
func (o Overviews) WatchDelays(ctx context.Context) {
	var lastCheck time.Time
	queue.Chore{
		Name: "delays", Logger: o.Logger, Now: o.Now, Poll: o.Poll, Every: delayCheckEvery,
		Do: func(ctx context.Context) (more bool, err error) {
			now := o.Now()
			if err = errors.Join(o.checkQuotas(ctx), o.checkQueues(ctx, lastCheck)); err == nil {
				lastCheck = now
			}
			return false, err
		},
	}.Run(ctx)
}

func (o Overviews) checkQueues(ctx context.Context, lastCheck time.Time) error {
	long, err := o.CartViews.LongQueues(ctx)
	if err != nil {
		return err
	}
	alerted, err := alert.StoresWith(ctx, o.Pool, alert.RemindersLate)
	for _, store := range sliceutil.SortedSet(append(alerted, long...)) {
		err = errors.Join(err, o.setQueueAlert(ctx, store, slices.Contains(long, store), lastCheck))
	}
	return err
}

func (o Overviews) setQueueAlert(ctx context.Context, id shop.StoreID, long bool, lastCheck time.Time) error {
	store, err := o.Stores.Get(ctx, id)
	condition := alert.Condition{Store: id, Kind: alert.RemindersLate}
	switch {
	case errors.Is(err, shop.ErrNotFound): // it has just been deleted
		return nil
	case err != nil:
		return err
	case !long || !sending(store):
		return alert.Resolve(ctx, o.Pool, condition, o.Now())
	case o.Now().Sub(lastCheck) > cartview.LongDelay: // Awda has been down, and has until the next check to catch up
		return nil
	default:
		return alert.Raise(ctx, o.Pool, condition, sayRemindersLate, o.Now())
	}
}

func sending(store shop.Store) bool {
	return store.Mode == shop.Live && !store.Paused && store.Hold == "" && store.Connection == shop.Connected
}
