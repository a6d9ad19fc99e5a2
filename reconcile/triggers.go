package reconcile

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/robfig/cron/v3"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// Trigger says what started a sweep.
type Trigger string

// The triggers.
const (
	Authorized Trigger = "authorized"
	Scheduled  Trigger = "scheduled"
	Requested  Trigger = "requested"
	Searched   Trigger = "searched"
)

// Request starts a sweep of a store now or, if one is under way, after it. It
// returns shop.ErrNotFound for an unknown store.
func (r *Reconciler) Request(ctx context.Context, store shop.StoreID) error {
	return db.Found(r.config.Pool.Exec(ctx,
		`UPDATE sweep_states SET requested_by = $2, requested_for = $3 WHERE store_id = $1`, store, Requested, r.config.Now()))
}

// Apply takes note of a store's events, in the inbox's transaction and after the
// workflow. An authorization starts a sweep and a check of the subscriptions, and
// a cart's event shows that webhooks arrive.
func (r *Reconciler) Apply(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) error {
	now := r.config.Now()
	if containsEvent[shop.Authorized](events) {
		_, err := tx.Exec(ctx, `
			WITH checks AS (
				INSERT INTO subscription_checks (store_id, due_at) VALUES ($1, $2) ON CONFLICT (store_id) DO UPDATE SET due_at = $2
			)
			INSERT INTO sweep_states (store_id, enrolled_at, next_tick_at, requested_for, requested_by) VALUES ($1, $2, $2, $2, $3)
			ON CONFLICT (store_id) DO UPDATE SET requested_for = $2, requested_by = $3`, store, now, Authorized)
		if err != nil {
			return fmt.Errorf("enrol the store: %w", err)
		}
	}
	if !containsEvent[shop.CartSeen](events) {
		return nil
	}
	// Asking first is cheaper, since stores that share a transaction share the query.
	silent, err := db.One(ctx, tx, pgx.RowTo[bool],
		`SELECT EXISTS (SELECT FROM sweep_states WHERE store_id = $1 AND silent_sweeps > 0)`, store)
	if err != nil || !silent {
		return err
	}
	if _, err := tx.Exec(ctx, `UPDATE sweep_states SET silent_sweeps = 0 WHERE store_id = $1`, store); err != nil {
		return err
	}
	return alert.Resolve(ctx, tx, alert.Condition{Store: store, Kind: alert.WebhooksSilent}, now)
}

func containsEvent[Kind shop.Event](events []inbox.Event) bool {
	return slices.ContainsFunc(events, func(event inbox.Event) bool { _, ok := event.Data.(Kind); return ok })
}

// RunSchedule asks for sweeps and subscription checks on the cron schedule, until the context ends.
func (r *Reconciler) RunSchedule(ctx context.Context) {
	r.request(ctx, `UPDATE subscription_checks SET due_at = $1`, r.config.Now()) // the public URL may have changed

	ticker := cron.New(cron.WithLogger(cron.DiscardLogger))
	ticker.Schedule(r.config.Schedule, cron.FuncJob(func() { r.tick(ctx) }))
	ticker.Start()
	<-ctx.Done()
	<-ticker.Stop().Done()
}

// tick schedules a sweep of each store. It spreads them over the time until the next tick, so that they do not all
// start together. Every process ticks, but only the first to reach a store schedules it.
func (r *Reconciler) tick(ctx context.Context) {
	interval := time.Until(r.config.Schedule.Next(time.Now()))
	r.request(ctx, `
		WITH ticked AS (
			UPDATE sweep_states SET next_tick_at = $1::timestamptz + 0.9 * $2::interval,
				requested_by = coalesce(requested_by, $3),
				requested_for = coalesce(requested_for, $1::timestamptz + (hashtext(store_id) & 1023) / 1024.0 * $2::interval)
			WHERE next_tick_at <= $1
			RETURNING store_id, requested_for
		)
		UPDATE subscription_checks c SET due_at = coalesce(due_at, requested_for) FROM ticked WHERE c.store_id = ticked.store_id`,
		r.config.Now(), interval, Scheduled)
}

// request runs a statement over every store. If it fails, the next tick makes up for it.
func (r *Reconciler) request(ctx context.Context, sql string, args ...any) {
	err := db.Tx(ctx, r.config.Pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, sql, args...)
		return err
	})
	if err != nil && ctx.Err() == nil {
		r.config.Logger.Error("cannot schedule reconciliation", "error", err)
	}
}
