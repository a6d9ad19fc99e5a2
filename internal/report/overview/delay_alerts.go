package overview

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/shop"
)

const delayCheckEvery = 5 * time.Minute

var (
	sayQuotaSpent    = shop.NewSentence("quota_spent", "Carts have waited for the store's quota for half an hour or more.")
	sayRemindersLate = shop.NewSentence("reminders_late", "Carts that are due have waited in the queue for half an hour or more.")
)

// WatchDelays keeps the alerts for stores whose carts wait long for quota or in the queue, until the context ends.
func (o Overviews) WatchDelays(ctx context.Context) {
	var lastCheck time.Time
	queue.Chore{
		Name: "delays", Logger: o.Logger, Now: o.Now, Poll: o.Poll, Every: delayCheckEvery,
		Do: func(ctx context.Context) (more bool, err error) {
			now := o.Now()
			if err = o.checkDelays(ctx, lastCheck); err == nil {
				lastCheck = now
			}
			return false, err
		},
	}.Run(ctx)
}

func (o Overviews) checkDelays(ctx context.Context, lastCheck time.Time) error {
	delays, err := o.CartViews.Delays(ctx)
	if err != nil {
		return err
	}
	alerted, err := alert.StoresWith(ctx, o.Pool, alert.QuotaSpent, alert.RemindersLate)
	for _, store := range sliceutil.SortedSet(slices.AppendSeq(alerted, maps.Keys(delays))) {
		err = errors.Join(err, o.setDelayAlerts(ctx, store, delays[store], lastCheck))
	}
	return err
}

func (o Overviews) setDelayAlerts(ctx context.Context, id shop.StoreID, delay cartview.Delay, lastCheck time.Time) error {
	store, err := o.Stores.Get(ctx, id)
	if errors.Is(err, shop.ErrNotFound) { // it has just been deleted
		return nil
	}
	if err != nil {
		return err
	}
	var spent, late shop.Explanation
	if sending := store.Mode == shop.Live && !store.Paused && store.Hold == "" && store.Connection == shop.Connected; !sending {
		delay = cartview.Delay{}
	}
	if delay.Quota {
		spent = sayQuotaSpent
	}
	if delay.Queue {
		late = sayRemindersLate
	}
	err = alert.Set(ctx, o.Pool, alert.Condition{Store: id, Kind: alert.QuotaSpent}, spent, o.Now())
	if delay.Queue && o.Now().Sub(lastCheck) > cartview.LongDelay { // Awda has been down, and has until the next check to catch up
		return err
	}
	return errors.Join(err, alert.Set(ctx, o.Pool, alert.Condition{Store: id, Kind: alert.RemindersLate}, late, o.Now()))
}
