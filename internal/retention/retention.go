// Package retention deletes what is past keeping, and exports or erases what is
// kept about one shopper. Opt-outs and the days' and months' totals outlast both.
package retention

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/integration/outgoing"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

const (
	day          = 24 * time.Hour
	giveUpAfter  = 90 * day // without a working token
	purgeAfter   = 30 * day // an uninstall
	rowsPerBatch = 1000
	pollsPerLook = 40
)

// Keeper prunes each store once a day.
type Keeper struct {
	Pool      *pgxpool.Pool
	LongWork  *longwork.Queue
	Stores    *tenant.Stores
	Engine    *workflow.Engine
	CartViews cartview.Views
	Replies   conversation.Replies
	Consents  *consent.Ledger
	Inbox     *inbox.Inbox
	Reports   *report.Reports
	Hooks     *outgoing.Hooks
	Hasher    shop.Hasher

	KeepEvents, KeepCarts time.Duration

	Now    func() time.Time
	Poll   time.Duration
	Logger *slog.Logger
}

// Run works until the context ends. What one day leaves undone, the next does.
func (k Keeper) Run(ctx context.Context) {
	for ctx.Err() == nil {
		store, err := db.One(ctx, k.Pool, pgx.RowTo[shop.StoreID], `
			UPDATE stores SET pruned_at = $1 WHERE id = (
				SELECT id FROM stores WHERE coalesce(pruned_at, first_installed_at) < $2 LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
			RETURNING id`, k.Now(), k.Now().Add(-day))
		if err == nil {
			err = k.prune(ctx, store)
		}
		if err != nil && !errors.Is(err, shop.ErrNotFound) && ctx.Err() == nil {
			k.Logger.Error("cannot prune", "store", store, "error", err)
		}
		if err != nil {
			queue.Sleep(ctx, pollsPerLook*k.Poll)
		}
	}
}

// An order that is known only by its cancellation has no true placed_at.
const oldOrder = `store_id = $1 AND placed_at < $2 AND as_of < $2`

// aged lists rows by age that belong to no cart. Each condition takes the store and a time.
var aged = []struct {
	table, condition string
	withCarts        bool // it is kept as long as they are; otherwise as long as events
}{
	{"findings", `store_id = $1 AND repaired_at < $2`, false},
	{"sweeps", `store_id = $1 AND ended_at < $2`, false},
	{"cart_counts", `store_id = $1 AND minute < $2::timestamptz - interval '8 days'`, false}, // floods look back a week
	{"details", `store_id = $1 AND due_at IS NULL AND fresh_until < $2`, false},
	{"inbox_repeats", `store_id = $1 AND at < $2`, true},
	{"recipient_ids", `store_id = $1 AND seen_at < $2`, true},
	{"recipient_stops", `store_id = $1 AND at < $2`, true},
	{"complaints", `store_id = $1 AND at < $2`, true},
	{"alerts", `store_id = $1 AND resolved_at < $2`, true},
	{"event_log", `store_id = $1 AND at < $2`, true},
	{"order_people", `store_id = $1 AND order_id IN (SELECT id FROM orders WHERE ` + oldOrder + `)`, true},
	{"orders", oldOrder, true},
}

const pastBacktests = `store_id = $1 AND (SELECT heard_at FROM carts WHERE store_id = $1 AND id = cart_id) < $2`

func (k Keeper) prune(ctx context.Context, id shop.StoreID) error {
	now := k.Now()
	if err := k.Stores.GiveUp(ctx, id, now.Add(-giveUpAfter)); err != nil {
		return err
	}
	store, err := k.Stores.Get(ctx, id)
	if err != nil {
		return err
	}
	if store.Connection == shop.Disconnected && store.UninstalledAt.Before(now.Add(-purgeAfter)) {
		return k.purge(ctx, id)
	}
	current, err := k.Stores.Policy(ctx, id, tenant.Current)
	if err != nil {
		return err
	}
	// A cart that the policy could still remind of, or count toward a cap, must not be forgotten.
	rules := &current.Document
	keepCarts := max(k.KeepCarts, rules.Memory(), time.Duration(rules.MaxCartAge), time.Duration(rules.CouponPeriod))
	events, carts := now.Add(-k.KeepEvents), now.Add(-keepCarts)
	steps := []batch{
		func() (int64, error) { return k.Inbox.Forget(ctx, id, events, rowsPerBatch) },
		func() (int64, error) { return k.forgetContents(ctx, id, events) },
		k.oldRows(ctx, id, "past_activity", pastBacktests, now.Add(-report.BacktestSpan)),
		func() (int64, error) { return 0, k.Reports.KeepTotals(ctx, store, carts) },
		k.closedCarts(ctx, id, carts),
	}
	for _, rows := range aged {
		before := events
		if rows.withCarts {
			before = carts
		}
		steps = append(steps, k.oldRows(ctx, id, rows.table, rows.condition, before))
	}
	return finish(steps...)
}

// A batch deletes a few rows, and returns how many.
type batch func() (int64, error)

func finish(steps ...batch) error {
	for _, step := range steps {
		for deleted := int64(1); deleted > 0; {
			var err error
			if deleted, err = step(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k Keeper) closedCarts(ctx context.Context, store shop.StoreID, before time.Time) batch {
	return func() (int64, error) {
		forgotten, err := k.Engine.ForgetClosed(ctx, store, before)
		return int64(forgotten), err
	}
}

// oldRows deletes in a transaction, whose settings keep the planner off other stores' rows.
func (k Keeper) oldRows(ctx context.Context, store shop.StoreID, table, condition string, before time.Time) batch {
	return func() (deleted int64, err error) {
		err = db.Tx(ctx, k.Pool, func(tx pgx.Tx) (err error) {
			deleted, err = deleteSome(ctx, tx, table, condition, store, before)
			return err
		})
		return deleted, err
	}
}

func deleteSome(ctx context.Context, q db.Querier, table, condition string, args ...any) (int64, error) {
	tag, err := q.Exec(ctx, fmt.Sprintf(`DELETE FROM %[1]s WHERE ctid = ANY(ARRAY(SELECT ctid FROM %[1]s WHERE %[2]s LIMIT %[3]d))`,
		table, condition, rowsPerBatch), args...)
	return tag.RowsAffected(), err
}

// forgetContents leaves a message that an operator has yet to decide.
func (k Keeper) forgetContents(ctx context.Context, store shop.StoreID, before time.Time) (int64, error) {
	tag, err := k.Pool.Exec(ctx, `
		UPDATE outbox SET sealed_content = NULL WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM outbox o
			WHERE store_id = $1 AND created_at < $2 AND coalesce(permitted_at < $2, true) AND sealed_content IS NOT NULL
				AND (SELECT state FROM carts WHERE store_id = $1 AND id = o.cart_id) <> 'review_required'
			LIMIT $3 FOR UPDATE SKIP LOCKED))`, store, before, rowsPerBatch)
	return tag.RowsAffected(), err
}
