package overview

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/shop"
)

// The alert opens when the quota has held a reminder for longer than tooLate, and stays open until it holds none for caughtUp.
const (
	tooLate  = 15 * time.Minute
	caughtUp = time.Minute
)

var (
	sayLateBy = shop.NewSentence1[int]("quota_late_by",
		"Reminders are running up to $count minutes late because of the store's quota.")
	sayLateFor = shop.NewSentence2[int, time.Time]("quota_late_for", "They have been late for $count minutes, since $time.")
)

// checkQuotas looks only at the stores that have been short of quota lately, or still have the alert.
func (o Overviews) checkQuotas(ctx context.Context) error {
	short, err := spell.StoresShortOfQuota(ctx, o.Pool, o.Now().Add(-tooLate))
	if err != nil {
		return err
	}
	alerted, err := alert.StoresWith(ctx, o.Pool, alert.QuotaSpent)
	for _, store := range sliceutil.SortedSet(append(short, alerted...)) {
		err = errors.Join(err, db.Tx(ctx, o.Pool, func(tx pgx.Tx) error { return o.checkQuota(ctx, tx, store) }))
	}
	return err
}

func (o Overviews) checkQuota(ctx context.Context, tx pgx.Tx, id shop.StoreID) error {
	store, err := o.Stores.Store(ctx, tx, id)
	if errors.Is(err, shop.ErrNotFound) { // it has just been deleted
		return nil
	}
	if err != nil {
		return err
	}
	late, err := o.quotaLateness(ctx, tx, store)
	if err != nil {
		return err
	}
	condition := alert.Condition{Store: id, Kind: alert.QuotaSpent}
	said, err := alert.OpenDetail(ctx, tx, condition)
	if err != nil {
		return err
	}
	return alert.Set(ctx, tx, condition, sayLateness(late, said, o.Now()), o.Now())
}

func (o Overviews) quotaLateness(ctx context.Context, tx pgx.Tx, store shop.Store) (none cartview.Lateness, err error) {
	if !sending(store) {
		return none, nil
	}
	current, err := o.Policies.Current(ctx, tx, store.ID)
	if err != nil {
		return none, err
	}
	channels := slices.Collect(maps.Keys(store.Accounts))
	return o.CartViews.QuotaLateness(ctx, tx, store.ID, func(due time.Time) time.Time {
		return current.Document.FirstOpening(channels, store.Zone, due, o.Now())
	})
}

// sayLateness returns the alert's detail, given what it has said so far, or zero if there should be no alert. The reminders
// that were late first may have gone by now, so only the alert itself still knows when the lateness began.
func sayLateness(late cartview.Lateness, said shop.Explanation, now time.Time) shop.Explanation {
	if late.Held < caughtUp || said.IsZero() && late.Held <= tooLate {
		return shop.Explanation{}
	}
	since := late.Since
	for _, sentence := range said.Sentences {
		if began, err := time.Parse(time.RFC3339, sentence.Args["time"]); err == nil && began.Before(since) {
			since = began
		}
	}
	return shop.JoinExplanations(" ", sayLateBy(int(late.Held.Minutes())), sayLateFor(int(now.Sub(since).Minutes()), since))
}
