package reconcile

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/backoff"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/shop"
)

// check is a leased check of one store's subscriptions.
type check struct {
	DueAt    time.Time
	Failures int
}

func (r *Reconciler) subscriptionQueue() queue.Queue {
	return queue.Jobs[shop.StoreID, check]{
		Name: "subscriptions", Backlog: `SELECT due_at, NULL FROM subscription_checks`,
		Logger: r.config.Logger, Poll: r.config.Poll, PerLane: 1,
		Due: db.DueStores(r.config.Pool, r.config.Now, `SELECT store_id FROM subscription_checks WHERE `+unleasedAndDue),
		Claim: func(ctx context.Context, store shop.StoreID, _ int) ([]check, error) {
			return db.Collect(ctx, r.config.Pool, pgx.RowToStructByPos[check], `
				UPDATE subscription_checks SET lease_until = clock_timestamp() + $3::interval
				WHERE `+unleasedAndDue+` AND store_id = $2 RETURNING due_at, failures`, r.config.Now(), store, r.config.Lease)
		},
		Do: r.runCheck,
	}
}

func (r *Reconciler) runCheck(ctx context.Context, store shop.StoreID, c check) error {
	current, err := r.config.Stores.Get(ctx, store)
	if err == nil && current.Connection == shop.Connected {
		_, err = r.RepairSubscriptions(ctx, store)
	}
	var again time.Time
	if throttled, ok := errors.AsType[*shop.ThrottledError](err); ok {
		again = r.config.Now().Add(throttled.Wait)
	} else if err != nil {
		r.config.Logger.Warn("cannot check subscriptions", "store", store, "error", err)
		c.Failures++
		again = r.config.Now().Add(backoff.Delay(r.config.RetryBase, c.Failures))
	} else {
		c.Failures = 0
	}
	// A check that was asked for meanwhile stays due.
	_, err = r.config.Pool.Exec(ctx, `
		UPDATE subscription_checks SET lease_until = NULL, failures = $4, due_at = CASE due_at WHEN $2 THEN $3 ELSE due_at END
		WHERE store_id = $1`, store, c.DueAt, db.Time(again), c.Failures)
	return err
}

// LastSubscriptions returns the store's latest recorded check, or shop.ErrNotFound.
func (r *Reconciler) LastSubscriptions(ctx context.Context, store shop.StoreID) (Subscriptions, error) {
	return db.One(ctx, r.config.Pool, func(row pgx.CollectableRow) (outcome Subscriptions, err error) {
		err = row.Scan(&outcome)
		return outcome, err
	}, `SELECT report FROM subscription_checks WHERE store_id = $1 AND report IS NOT NULL`, store)
}

func (r *Reconciler) saveSubscriptions(ctx context.Context, store shop.StoreID, outcome Subscriptions) error {
	var noScope shop.Explanation
	if outcome.NoScope {
		noScope = sayNoWebhookScope
	}
	for _, e := range outcome.Events {
		if e.Mended {
			r.config.Logger.Info("subscription mended", "store", store, "event", e.Event, "was", e.Found)
		}
	}
	return db.Tx(ctx, r.config.Pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `UPDATE subscription_checks SET report = $2 WHERE store_id = $1`, store, outcome); err != nil {
			return err
		}
		if err := alert.Set(ctx, tx, alert.Condition{Store: store, Kind: alert.NoWebhookScope}, noScope, outcome.CheckedAt); err != nil {
			return err
		}
		return alert.Set(ctx, tx, alert.Condition{Store: store, Kind: alert.SubscriptionDrift}, outcome.Drift(), outcome.CheckedAt)
	})
}
